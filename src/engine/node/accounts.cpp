// The part of NodeGraph that turns meters into costs and bills.

#include <algorithm>
#include <cmath>

#include "engine/node/node_graph.h"
#include "runtime/source_input.h"

namespace weir {

void NodeGraph::set_urgency(Part& part) {
  std::optional<int64_t> tightest;
  for (const auto& [tail, user] : part.users) {
    if (const std::optional<int64_t> own = user.second->query->spec.latency_ms)
      tightest = std::min(*own, tightest.value_or(*own));
  }
  part.segment->set_urgency(tightest);
}

// A large node is sampled less often, so that this stays a small part of one core.
void NodeGraph::tend_accounts() {
  constexpr int64_t kRestPerWork = 500;
  constexpr int64_t kLongestRest = 5;
  if (!has_passed(sampled_ns_, sample_interval_ns_)) return;
  sample();
  move_work();
  const int64_t usual_ns = settings_.sample_interval_ms * kNanosPerMilli;
  sample_interval_ns_ = std::clamp(kRestPerWork * (scheduler_.clock().steady_ns() - now_ns_),
                                   usual_ns, kLongestRest * usual_ns);
  has_passed(sampled_ns_, sample_interval_ns_);
}

void NodeGraph::sample() {
  const int64_t last_ns = std::exchange(sampled_ns_, now_ns_);
  const double interval = in_seconds(now_ns_ - last_ns);
  double on_workers = 0;
  double metered = 0;
  for (auto& [id, part] : parts_) {
    on_workers += part.segment->sample(interval, now_ns_);
    metered += part.segment->cores;
  }
  for (auto& [name, query] : queries_) {
    if (!query.live) continue;
    on_workers += query.live->tail->sample(interval, now_ns_);
    metered += query.live->tail->cores;
  }
  busy_seconds_ += on_workers * interval;
  const CpuUse use = settings_.cpu_use ? settings_.cpu_use()
                                       : CpuUse{metered, static_cast<double>(scheduler_.workers())};
  const double weight = samples_++ == 0 ? 1 : kWeightOfNews;
  cpu_.own += weight * (use.own - cpu_.own);
  cpu_.spare += weight * (use.spare - cpu_.spare);
  io_cores_ += weight * (std::max(metered - on_workers, 0.0) - io_cores_);

  // What no meter has seen is billed in proportion, so that the bills add up to the process's CPU.
  const double markup = metered > 0 ? cpu_.own / metered : 0;
  saved_cores_ = 0;
  for (auto& [name, query] : queries_) {
    if (!query.live) continue;
    query.cores = query.cores_alone = markup * query.live->tail->cores;
    for (const PartId id : query.live->composition.parts) {
      const Part& part = parts_.at(id);
      query.cores += markup * part.segment->cores / static_cast<double>(part.users.size());
      query.cores_alone += markup * part.segment->cores;
    }
    saved_cores_ += query.cores_alone - query.cores;
    if (cpu_.own > 0) query.cpu_seconds += query.cores / cpu_.own * use.own * interval;
    add_to_timeline(query, interval);
    query.recent.look(query.logbook->latencies, now_ns_);
  }
}

void NodeGraph::add_to_timeline(Query& query, double seconds) const {
  std::vector<std::shared_ptr<const SourceView>> sources;
  const auto add_sources = [&](const Segment& segment) {
    if (!segment.is_open()) return;
    for (const JobOperator& step : segment.job().operators()) {
      if (step.source) sources.push_back(step.source->view());
    }
  };
  add_sources(*query.live->tail);
  for (const PartId id : query.live->composition.parts) add_sources(*parts_.at(id).segment);
  const RowCounts counts = counts_of(*query.live);
  const Timestamp now = scheduler_.clock().now();
  query.timeline.add(now, seconds, {counts.read, counts.written}, query.cores, lag_ms(sources, now),
                     query.logbook->latencies);
}

Workload NodeGraph::workload(std::map<PartId, size_t>& indices, const Query* without,
                             const std::set<PartId>* kept) const {
  Workload load{scheduler_.workers(), cpu_.spare - io_cores_};
  for (const auto& [id, part] : parts_) {
    const bool is_freed =
        !(kept && kept->contains(id)) && std::ranges::all_of(part.users, [&](const auto& user) {
          return user.second.first == without;
        });
    if (is_freed || part.segment->work.workers.empty()) continue;
    indices[id] = load.works.size();
    load.works.push_back(part.segment->work);
  }
  std::vector<const Query*> clients;
  for (const auto& [name, query] : queries_) {
    const Version* version = query.next ? query.next.get() : query.live.get();
    if (!version || &query == without || (!version->tail && version->reservation.empty())) continue;
    clients.push_back(&query);
    Client& client = load.clients.emplace_back(Client{name});
    if (const auto target = version->query->spec.latency_ms)
      client.target = static_cast<double>(*target) / 1e3;
    for (const PartId id : version->composition.parts) {
      if (indices.contains(id)) client.works.push_back(indices[id]);
    }
    for (const Work& work :
         version->tail ? std::vector{version->tail->work} : version->reservation) {
      client.works.push_back(load.works.size());
      load.works.push_back(work);
    }
  }
  const Projection model(load);
  for (size_t i = 0; i < clients.size(); ++i) {
    if (!load.clients[i].target) continue;
    const double measured =
        millis_at(clients[i]->recent.among(clients[i]->logbook->latencies), 0.99).value_or(0) / 1e3;
    load.clients[i].excess = std::max(0.0, measured - model.p99_of(load.clients[i]));
  }
  return load;
}

void NodeGraph::add_counts(RowCounts& counts, const Segment& segment) {
  if (!segment.is_open()) return;
  for (const JobOperator& step : segment.job().operators()) {
    if (step.role == JobOperator::Role::Source) counts.read += step.meter.rows_in.get();
    if (step.role == JobOperator::Role::Sink) counts.written += step.meter.rows_out.get();
    counts.late += step.meter.late_rows.get();
    counts.bad += step.meter.bad_rows.get();
  }
}

RowCounts NodeGraph::counts_of(const Version& version) const {
  RowCounts counts = version.earlier;
  add_counts(counts, *version.tail);
  for (const PartId id : version.composition.parts) {
    add_counts(counts, *parts_.at(id).segment);
    counts.add(parts_.at(id).earlier);
  }
  return counts;
}

}  // namespace weir
