// The part of NodeGraph that says how it is doing.

#include <algorithm>
#include <cmath>

#include "engine/node/node_graph.h"

namespace weir {
namespace {

// A shared step was made from the SQL of its first query.
void point_at_own_script(const Version& version, std::vector<Step>& shared) {
  std::map<PartId, Span> spans;
  for (const PlanPtr& node : version.query->nodes) {
    const Composition& composition = version.composition;
    if (const auto view = composition.views.find(node.get()); view != composition.views.end())
      spans.emplace(view->second.part, node->span);
    if (const auto slices = composition.slices.find(node.get()); slices != composition.slices.end())
      spans.emplace(slices->second, node->span);
  }
  for (Step& step : shared) step.span = spans[step.part];
}

}  // namespace

// The steps of the graph at one moment. Those of a part are worked out once.
class NodeGraph::Picture {
 public:
  explicit Picture(const NodeGraph& graph) : graph_(graph) {
    for (const auto& [id, part] : graph.parts_) ids_[part.hub.get()] = id;
  }

  const std::vector<Step>& steps_of(PartId id) {
    const auto [entry, is_new] = parts_.try_emplace(id);
    const Part& part = graph_.parts_.at(id);
    if (is_new) entry->second = steps_of(*part.segment, id, part.users.size());
    return entry->second;
  }

  std::vector<Step> steps_of(const Segment& tail) const { return steps_of(tail, tail.id(), 1); }

 private:
  std::vector<Step> steps_of(const Segment& segment, PartId id, size_t queries) const {
    if (!segment.is_open()) return {};
    std::vector<Step> steps = segment.gauges.steps_of(segment.job(), id, [&](const PlanNode* node) {
      const PartId input = ids_.at(segment.seams().inlets.at(node)->hub());
      const Segment& feeder = *graph_.parts_.at(input).segment;
      return feeder.is_open() ? last_step_of(feeder.job(), input) : "";
    });
    for (Step& step : steps) {
      std::erase(step.inputs, "");
      step.workers = segment.work.workers;
      step.queries = queries;
    }
    return steps;
  }

  const NodeGraph& graph_;
  std::map<const Hub*, PartId> ids_;
  std::map<PartId, std::vector<Step>> parts_;
};

std::map<std::string, double> NodeGraph::projections() const {
  std::map<PartId, size_t> indices;
  const Workload load = workload(indices);
  const Projection model(load);
  std::map<std::string, double> all;
  for (const Client& client : load.clients) all[client.name] = model.p99_of(client);
  return all;
}

QueryStatus NodeGraph::status_of(const Query& query,
                                 const std::map<std::string, double>& projections,
                                 Picture& picture) const {
  const QueryRecord& record = query.record;
  QueryStatus status{record.spec, record.state, record.error, query.has_run};
  status.rows = query.last_counts;
  if (record.checkpoint) {
    status.joining = record.checkpoint->joining;
    status.position = record.checkpoint->position;
    status.checkpoint = record.checkpoint->manifest.id.number;
    status.checkpoint_time = record.checkpoint->manifest.time;
  }
  const Latencies::Counts counts = query.recent.among(query.logbook->latencies);
  status.results = query.logbook->latencies.results.get();
  status.results_over_target = query.logbook->latencies.over_target.get();
  status.p50_ms = millis_at(counts, 0.5);
  status.p99_ms = millis_at(counts, 0.99);
  status.cpu_seconds = query.cpu_seconds;
  status.cores = query.cores;
  status.cores_alone = query.cores_alone;
  if (const std::lock_guard lock(query.logbook->mutex); true)
    status.warnings.assign(query.logbook->warnings.begin(), query.logbook->warnings.end());
  status.now_ns = scheduler_.clock().steady_ns();
  if (!query.live) {
    status.steps = query.last_steps;
    if (query.next && !query.leaving.expired() && status.now_ns > *query.left_ns + kPatienceNs) {
      status.diagnosis = {
          true, "Its sink has not taken the last rows that it was given, so it cannot go on.",
          "Look at what it writes to."};
    }
    return status;
  }

  const Version& version = *query.live;
  status.is_cut_off = version.company == Company::None;
  status.joining = version.joining;
  status.skips_windows = !version.tail->seams().gates.empty();
  status.rows = counts_of(version);
  const auto projected = projections.find(record.spec.name);
  if (projected != projections.end() && std::isfinite(projected->second))
    status.projected_p99_ms = 1e3 * projected->second;
  for (const PartId id : version.composition.parts)
    std::ranges::copy(picture.steps_of(id), std::back_inserter(status.steps));
  point_at_own_script(version, status.steps);
  std::ranges::move(picture.steps_of(*version.tail), std::back_inserter(status.steps));
  for (const Step& step : status.steps) status.state_bytes += step.state_bytes;
  if (record.state == QueryState::Running) status.diagnosis = diagnose(status.steps, status.now_ns);
  return status;
}

void NodeGraph::remember_steps(Query& query) const {
  Picture picture(*this);
  query.last_steps = status_of(query, {}, picture).steps;
  for (Step& step : query.last_steps) {
    step.rates = {};
    step.state_bytes = 0;
    step.queries = 1;
  }
}

std::vector<QueryStatus> NodeGraph::statuses() const {
  const std::map<std::string, double> projected = projections();
  Picture picture(*this);
  std::vector<QueryStatus> all;
  all.reserve(queries_.size());
  for (const auto& [name, query] : queries_)
    all.emplace_back(status_of(query, projected, picture)).steps.clear();
  return all;
}

QueryStatus NodeGraph::status_in_full(const Query& query) const {
  Picture picture(*this);
  QueryStatus status = status_of(query, projections(), picture);
  status.points = query.timeline.points();
  status.checkpoints = query.timeline.checkpoints();
  return status;
}

std::vector<GraphStep> NodeGraph::graph() const {
  Picture picture(*this);
  std::vector<GraphStep> graph;
  for (const auto& [id, part] : parts_) {
    std::set<std::string> names;
    for (const auto& [tail, user] : part.users) names.insert(user.first->record.spec.name);
    for (const Step& step : picture.steps_of(id))
      graph.push_back({step, {names.begin(), names.end()}});
  }
  for (const auto& [name, query] : queries_) {
    if (!query.live) continue;
    for (Step& step : picture.steps_of(*query.live->tail))
      graph.push_back({std::move(step), {name}});
  }
  return graph;
}

NodeStatus NodeGraph::status() const {
  std::map<PartId, size_t> indices;
  const Workload load = workload(indices);
  const Projection model(load);
  NodeStatus status{{},
                    cpu_.spare,
                    cpu_.own,
                    saved_cores_,
                    busy_seconds_,
                    parts_.size(),
                    parts_.size() + leavers_.size() + trials_.size(),
                    memory_.used.get(),
                    memory_.limit_bytes,
                    epoch_,
                    false,
                    trouble_};
  for (size_t worker = 0; worker < load.workers; ++worker)
    status.worker_loads.push_back(model.load_of(worker));
  for (const auto& [name, query] : queries_)
    status.jobs += (query.live != nullptr) + (query.next && query.next->tail);
  return status;
}

}  // namespace weir
