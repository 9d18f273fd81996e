#include "cluster/board.h"

#include <algorithm>

#include "cluster/step_sums.h"

namespace weir {

void Board::hear(NodeId from, NodeReport report) {
  const MemberRecord* member = context_.view->member(from);
  for (RunFigures& figures : std::exchange(report.runs, {})) {
    Account& account = accounts_[figures.run.serial];
    account.cpu_seconds += figures.cpu_seconds;
    account.latencies.over_target.add(figures.over_target);
    for (const auto& [bucket, count] : figures.latencies)
      account.latencies.add_to_bucket(bucket, count);
    if (figures.run.generation < account.generation) continue;
    if (std::exchange(account.generation, figures.run.generation) != account.generation)
      account.figures.clear();
    shift_times(figures.steps, context_.now_ns - report.now_ns);
    for (Step& step : figures.steps) {
      if (member && !std::exchange(step.workers, {}).empty()) step.nodes = {member->address};
    }
    account.figures[from] = std::move(figures);
  }
  reports_[from] = std::move(report);
}

void Board::tend() {
  if (std::exchange(tended_view_, context_.view) == context_.view) return;
  const ClusterView& view = *context_.view;
  for (const auto& [node, listed] : view.members) joined_ns_.try_emplace(node, context_.now_ns);
  std::erase_if(joined_ns_, [&](const auto& entry) { return !view.member(entry.first); });
  std::erase_if(reports_, [&](const auto& entry) {
    return !view.member(entry.first) && !context_.reaches(entry.first);
  });
  // A report may come before its record.
  for (auto at = accounts_.begin(); at != accounts_.end();) {
    const bool is_gone =
        !view.query(at->first) && std::exchange(at->second.stage_since_ns, -1) != 0;
    at = is_gone ? accounts_.erase(at) : std::next(at);
  }
  for (const auto& [serial, listed] : view.queries) {
    const RunRecord& record = *listed.record;
    Account& account = accounts_[serial];
    const std::pair stage(record.generation, record.state);
    if (std::exchange(account.stage, stage) != stage) account.stage_since_ns = context_.now_ns;
    const std::optional<CheckpointRef>& last = record.checkpoint;
    if (last && std::exchange(account.checkpoint, last->number) != last->number)
      account.timeline.add(
          {last->number, last->time, last->bytes, 1e3 * in_seconds(last->duration_ns)});
  }
}

void Board::sample(double interval) {
  const Timestamp now = context_.site.scheduler.clock().now();
  const Timestamp reported = now - context_.site.settings.sample_interval_ms;
  for (const auto& [serial, listed] : context_.view->queries) {
    Account& account = accounts_[serial];
    account.recent.look(account.latencies, context_.now_ns);
    if (!is_active(listed.record->state)) continue;
    const QueryStatus status = status_of(*listed.record, false);
    std::vector<std::shared_ptr<const SourceView>> sources;
    for (const Step& step : status.steps) {
      if (step.source) sources.push_back(step.source);
    }
    account.timeline.add(now, interval, {status.rows.read, status.rows.written}, status.cores,
                         lag_ms(sources, reported), account.latencies);
  }
}

bool Board::are_linked(NodeId a, NodeId b) const {
  if (a == b) return true;
  if (a == context_.self || b == context_.self) return context_.reaches(a == context_.self ? b : a);
  const auto sees = [&](NodeId from, NodeId to) {
    return reports_.contains(from) && reports_.at(from).links.contains(to);
  };
  return sees(a, b) && sees(b, a);
}

bool Board::awaits_newcomer() {
  constexpr int64_t kPatienceNs = 500 * kNanosPerMilli;
  const int64_t own_ns = joined_ns_.contains(context_.self) ? joined_ns_.at(context_.self) : 0;
  return std::ranges::any_of(joined_ns_, [&](const auto& member) {
    return std::ranges::any_of(joined_ns_, [&](const auto& other) {
      return !are_linked(member.first, other.first) &&
             !context_.has_passed(std::max(member.second, own_ns), kPatienceNs);
    });
  });
}

Shedder::Load Board::load_of(NodeId node) const {
  Shedder::Load load{static_cast<double>(context_.view->member(node)->workers)};
  if (!reports_.contains(node)) return load;
  for (const double worker : reports_.at(node).worker_loads) load.load += worker;
  return load;
}

std::vector<Hand> Board::hands_of(const std::set<NodeId>& nodes, uint64_t salt) const {
  constexpr double kSteps = 10;  // Loads within one are a tie.
  std::vector<Hand> hands;
  hands.reserve(nodes.size());
  for (const NodeId node : nodes) hands.push_back({node, context_.view->member(node)->workers});
  std::ranges::sort(hands, {}, [&](const Hand& hand) {
    const Shedder::Load load = load_of(hand.node);
    return std::pair(static_cast<int>(kSteps * load.load / load.workers), mix(hand.node ^ salt));
  });
  return hands;
}

std::map<NodeId, const RunFigures*> Board::figures_of(const RunRecord& record) const {
  std::map<NodeId, const RunFigures*> running;
  const auto account = accounts_.find(record.serial);
  if (account == accounts_.end() || account->second.generation != record.generation) return {};
  for (const auto& [node, figures] : account->second.figures) {
    if (context_.view->member(node)) running[node] = &figures;
  }
  return running;
}

std::optional<double> Board::p99_of(int64_t serial) const {
  const auto account = accounts_.find(serial);
  if (account == accounts_.end()) return std::nullopt;
  const auto millis = millis_at(account->second.recent.among(account->second.latencies), 0.99);
  return millis ? std::optional(*millis / 1e3) : std::nullopt;
}

// A backlog gets the CPU that is left, so it is no load.
ProbedSite Board::site() const {
  constexpr double kIdleLoad = 1e-3;  // So that idle queries are spread too.
  const NodeId self = context_.self;
  const auto workers = static_cast<double>(context_.site.scheduler.workers());
  ProbedSite site{self, context_.view->name_of(self), workers, 0, context_.mesh.links()};
  if (reports_.contains(self)) site.load = std::max(workers - reports_.at(self).spare_cores, 0.0);
  for (const auto& [hash, name] : context_.site.components.names) site.offers.insert(hash);
  for (const auto& [serial, listed] : context_.view->queries) {
    const RunRecord& record = *listed.record;
    if (!is_active(record.state)) continue;
    const QuerySpec& spec = record.charter.spec;
    Tenant& tenant =
        site.tenants[serial] = {spec.name, record.leader, 0, 0, p99_of(serial).value_or(0)};
    if (spec.latency_ms) tenant.target = static_cast<double>(*spec.latency_ms) / 1e3;
    for (const auto& [stream, offer] : record.layout.offers) {
      if (record.leader == self) site.offers.insert(stream);
    }
    const std::map<NodeId, const RunFigures*> running = figures_of(record);
    if (!running.contains(self)) continue;
    const auto has_backlog = [](const auto& entry) {
      return std::ranges::any_of(entry.second->slots, &SlotFigures::has_backlog);
    };
    tenant.turn = running.at(self)->turn;
    site.load += running.at(self)->slots.empty() ? 0 : kIdleLoad;
    if (std::ranges::any_of(running, has_backlog)) continue;
    for (const SlotFigures& slot : running.at(self)->slots) tenant.load += slot.load;
    site.load += tenant.load;
  }
  return site;
}

int64_t Board::age_ns_of(const RunRecord& record) const {
  const auto account = accounts_.find(record.serial);
  if (account == accounts_.end() ||
      account->second.stage != std::pair(record.generation, record.state))
    return 0;
  return context_.site.scheduler.clock().steady_ns() - account->second.stage_since_ns;
}

bool Board::has_work(NodeId node) const {
  return std::ranges::any_of(context_.view->queries, [&](const auto& entry) {
    const RunRecord& record = *entry.second.record;
    const auto running = figures_of(record);
    return record.leader == node || (record.leader != 0 && record.layout.nodes().contains(node)) ||
           (running.contains(node) && !running.at(node)->slots.empty());
  });
}

}  // namespace weir
