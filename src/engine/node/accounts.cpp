// The part of NodeGraph that turns meters into costs and bills.

#include <algorithm>
#include <cmath>

#include "engine/node/node_graph.h"
#include "plan/references.h"
#include "runtime/source_input.h"

namespace weir {
namespace {

constexpr double kWeightOfNews = 0.3;
constexpr int64_t kGenerationNs = 10'000 * kNanosPerMilli;  // Latencies are of the last one or two.
constexpr int64_t kSlackWithoutTargetMs = 2'000;

double seconds(int64_t nanos) { return static_cast<double>(nanos) / 1e9; }

Segment::Sample read_meters(Segment& segment, bool& has_sources) {
  const Crew& crew = segment.crew();
  Segment::Sample sample{crew.step_ns.get(), crew.chore_ns.get(), crew.steps.get()};
  bool is_after_window = segment.follows_window;
  for (const JobOperator& step : segment.job().operators()) {
    const Meter& meter = step.meter;
    sample.io_ns += meter.io_cpu_ns.get();
    sample.pauses += meter.pauses.get();
    sample.burst_ns += is_after_window                ? meter.cpu_ns() - meter.io_cpu_ns.get()
                       : meter.firing_ticks.get() > 0 ? meter.firing_ns()
                                                      : 0;
    is_after_window |= meter.windows_fired.get() > 0;
    has_sources |= step.role == JobOperator::Role::Source;
  }
  return sample;
}

// Returns the cores that it has used on workers.
double update_cost(Segment& segment, double interval, int64_t now_ns) {
  if (!segment.is_running()) return 0;
  segment.gauges.sample(segment.job(), now_ns, static_cast<int64_t>(interval * 1e9));
  bool has_sources = false;
  const Segment::Sample now = read_meters(segment, has_sources);
  const Segment::Sample last = std::exchange(segment.last_sample, now);
  const double load = seconds(now.step_ns - last.step_ns) / interval;
  const double roaming = seconds(now.chore_ns - last.chore_ns) / interval;
  Cost& cost = segment.work.cost;
  // Its first second is not whole, and has its start in it.
  const double weight = segment.work.samples++ == 0 ? 0
                        : cost.total_load() == 0    ? 1
                                                    : kWeightOfNews;
  const auto smooth = [&](double& figure, double news) { figure += weight * (news - figure); };
  smooth(cost.load, load);
  smooth(cost.roaming_load, roaming);
  if (now.steps > last.steps)
    smooth(cost.step,
           seconds(now.step_ns - last.step_ns) / static_cast<double>(now.steps - last.steps));
  segment.cores += (segment.work.samples <= 2 ? 1 : kWeightOfNews) *
                   (load + roaming + seconds(now.io_ns - last.io_ns) / interval - segment.cores);
  if (cost.period > 0 && weight > 0) {
    // A p99 goes by the longer bursts. Most samples have none if windows fire less often.
    const double firings = interval / cost.period;
    const double burst = seconds(now.burst_ns - last.burst_ns) / std::max(1.0, firings);
    const double rising = firings < 0.5 || cost.burst == 0 ? 1 : 0.5;
    cost.burst +=
        (burst > cost.burst ? rising : 0.2 * std::min(1.0, firings)) * (burst - cost.burst);
  }
  if (has_sources && weight > 0) {
    const JobOperator& first = segment.job().operators()[0];
    const auto* scan = std::get_if<ScanNode>(&first.node->step);
    const bool is_live = scan && scan->table->provider->is_live();
    // A live stream's backlog is no reason to take its load lightly, unless it is of another time.
    constexpr int64_t kLongAgoNs = 5'000 * kNanosPerMilli;
    cost.is_elastic = now.pauses == last.pauses && now.steps > last.steps + 10 &&
                      (!is_live || now_ns - first.meter.last_born_ns > kLongAgoNs);
  }
  return load + roaming;
}

}  // namespace

Latencies::Counts Query::recent_latencies() const {
  Latencies::Counts counts = logbook->latencies.counts();
  if (earlier_counts)
    std::ranges::transform(counts, (*earlier_counts)[0], counts.begin(), std::minus());
  return counts;
}

void NodeGraph::set_urgency(Segment& segment, std::optional<int64_t> latency_ms) {
  // A row passes a few jobs, each of which may use its slack.
  segment.crew().slack_ns = latency_ms.value_or(kSlackWithoutTargetMs) * kNanosPerMilli / 4;
  segment.work.target =
      latency_ms ? std::optional(static_cast<double>(*latency_ms) / 1e3) : std::nullopt;
}

void NodeGraph::set_urgency(Part& part) {
  std::optional<int64_t> tightest;
  for (const auto& [tail, user] : part.users) {
    if (const std::optional<int64_t> own = user.second->query->spec.latency_ms)
      tightest = std::min(*own, tightest.value_or(*own));
  }
  set_urgency(*part.segment, tightest);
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
  const double interval = seconds(now_ns_ - last_ns);
  double on_workers = 0;
  double metered = 0;
  for (auto& [id, part] : parts_) {
    on_workers += update_cost(*part.segment, interval, now_ns_);
    metered += part.segment->cores;
  }
  for (auto& [name, query] : queries_) {
    if (!query.live) continue;
    on_workers += update_cost(*query.live->tail, interval, now_ns_);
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
  const bool turns_generation = now_ns_ / kGenerationNs != last_ns / kGenerationNs;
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
    if (!turns_generation || query.logbook->latencies.results.get() == 0) continue;
    if (!query.earlier_counts)
      query.earlier_counts = std::make_unique<std::array<Latencies::Counts, 2>>();
    (*query.earlier_counts)[0] =
        std::exchange((*query.earlier_counts)[1], query.logbook->latencies.counts());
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
    const double measured = millis_at(clients[i]->recent_latencies(), 0.99).value_or(0) / 1e3;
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
