// The part of Board that says how the cluster and its queries are doing.

#include <algorithm>

#include "cluster/board.h"
#include "cluster/step_sums.h"

namespace weir {

std::vector<Step> Board::steps_of(const RunRecord& record) const {
  const auto account = accounts_.find(record.serial);
  if (account == accounts_.end()) return {};
  const std::map<NodeId, const RunFigures*> running = figures_of(record);
  std::vector<Step> steps;
  std::vector<int64_t> definitions;
  for (const auto& [node, figures] : account->second.figures) {
    std::vector<Step> own = figures.steps;
    if (!running.contains(node)) bring_to_rest(own);
    if (steps.empty()) definitions = figures.definitions;
    merge_steps(steps, own);
  }
  const QuerySpec& spec = record.charter.spec;
  std::map<int64_t, std::shared_ptr<const Script>> scripts;
  for (size_t i = 0; i < steps.size(); ++i) {
    const int64_t index = definitions[i];
    if (index < 0 || index > std::ssize(spec.preamble)) continue;
    std::shared_ptr<const Script>& script = scripts[index];
    if (!script) {
      script = std::make_shared<Script>(index == std::ssize(spec.preamble)
                                            ? spec.script
                                            : Script{"the catalog", spec.preamble[index]});
    }
    // They may be those of the script that this one has replaced.
    if (steps[i].span.end <= script->text.size()) steps[i].span.script = script;
  }
  return steps;
}

QueryStatus Board::status_of(const RunRecord& record, bool is_in_full) const {
  QueryStatus status{record.charter.spec, record.state, record.error, record.has_run};
  if (is_active(record.state) && (!record.has_run || !context_.view->member(record.leader)))
    status.state = record.has_run ? QueryState::Recovering : QueryState::Running;
  status.generation = record.generation;
  status.is_cut_off = !record.charter.borrowings.empty() && record.has_run &&
                      record.state == QueryState::Running && record.generation > 1;
  if (record.checkpoint) {
    status.checkpoint = record.checkpoint->number;
    status.checkpoint_time = record.checkpoint->time;
    status.joining.highest_time = record.checkpoint->windows_after;
    status.skips_windows = status.joining.highest_time != kNoWatermark;
  }
  status.now_ns = context_.site.scheduler.clock().steady_ns();
  if (record.needs_leader() && context_.view->takers(record.charter.components).empty()) {
    status.diagnosis = {
        true, "No node that could run it is up.",
        record.charter.components.empty() ? "Start one." : "Start one with the same plugins."};
  }
  const auto found = accounts_.find(record.serial);
  if (found == accounts_.end()) return status;
  const Account& account = found->second;
  const Latencies::Counts counts = account.recent.among(account.latencies);
  status.results = account.latencies.results.get();
  status.results_over_target = account.latencies.over_target.get();
  status.p50_ms = millis_at(counts, 0.5);
  status.p99_ms = millis_at(counts, 0.99);
  status.cpu_seconds = account.cpu_seconds;
  for (const auto& [node, figures] : account.figures) {
    for (const std::string& warning : figures.warnings) {
      if (std::ranges::count(status.warnings, warning) == 0) status.warnings.push_back(warning);
    }
  }
  for (const auto& [node, figures] : figures_of(record)) {
    if (figures->slots.empty() && node != record.leader) continue;
    Placement& share = status.placement.emplace_back(
        Placement{context_.view->member(node)->address, node == record.leader});
    for (const SlotFigures& slot : figures->slots) {
      share.key_groups += slot.key_groups;
      share.readers += slot.key_groups == 0;
      share.state_bytes += slot.state_bytes;
    }
    status.cores_alone = status.cores += share.cores = figures->cores;
    const auto [workers, load] = load_of(node);
    if (load < workers && figures->turn > 0) {
      status.projected_p99_ms =
          std::max(1e3 * figures->turn / (1 - load / workers), status.projected_p99_ms.value_or(0));
    }
  }
  std::ranges::sort(status.placement, {}, &Placement::node);
  status.steps = steps_of(record);
  for (const Step& step : status.steps) {
    if (step.role == JobOperator::Role::Source) status.rows.read += step.rows_in;
    if (step.role == JobOperator::Role::Sink) status.rows.written += step.rows_out;
    status.rows.late += step.late_rows;
    status.rows.bad += step.bad_rows;
    status.state_bytes += step.state_bytes;
  }
  if (status.state == QueryState::Running && !status.steps.empty() && !status.diagnosis.is_trouble)
    status.diagnosis = diagnose(status.steps, status.now_ns);
  if (!is_in_full) return status;
  status.points = account.timeline.points();
  status.checkpoints = account.timeline.checkpoints();
  return status;
}

MemberStatus Board::status_of(const MemberRecord& member) const {
  const bool works = has_work(member.id);
  MemberStatus status{member.address, member.url,
                      !context_.reaches(member.id) ? "unreachable"
                      : member.is_draining         ? (works ? "draining" : "drained")
                                                   : (works ? "working" : "standby"),
                      member.id == context_.view->coordinator(), member.workers};
  for (const auto& [hash, name] : member.components) status.plugins.push_back(name);
  for (const auto& [name, serial] : context_.view->serials) {
    const auto running = figures_of(*context_.view->query(serial));
    if (running.contains(member.id) && !running.at(member.id)->slots.empty())
      status.queries.push_back(name);
  }
  if (!reports_.contains(member.id) || !context_.reaches(member.id)) return status;
  const NodeReport& report = reports_.at(member.id);
  status.cores = report.cores;
  status.state_bytes = report.state_bytes;
  for (const auto& [node, link] : report.links) {
    if (const MemberRecord* other = context_.view->member(node))
      status.links.push_back(
          {other->address, 1e3 * link.delay, link.capacity / 1e6, link.traffic / 1e6});
  }
  std::ranges::sort(status.links, {}, &MemberStatus::Link::node);
  return status;
}

NodeStatus Board::status() const {
  const ClusterView& view = *context_.view;
  NodeStatus status{.cluster = ClusterStatus{context_.site.store.name}};
  std::map<std::string, const MemberRecord*> by_name;
  for (const auto& [id, listed] : view.members)
    by_name[listed.record->address] = listed.record.get();
  for (const auto& [name, member] : by_name) {
    status.cluster->members.push_back(status_of(*member));
    if (!reports_.contains(member->id) || !context_.reaches(member->id)) continue;
    const NodeReport& report = reports_.at(member->id);
    std::ranges::copy(report.worker_loads, std::back_inserter(status.worker_loads));
    status.spare_cores += report.spare_cores;
    status.cores += report.cores;
    status.busy_seconds += report.busy_seconds;
    status.jobs += report.jobs;
    status.state_bytes += report.state_bytes;
    status.memory_bytes += std::min(report.memory_bytes, INT64_MAX - status.memory_bytes);
  }
  for (const auto& [serial, listed] : view.queries) {
    const RunRecord& record = *listed.record;
    if (record.checkpoint)
      status.checkpoint = std::max(status.checkpoint, record.checkpoint->number);
    std::set<std::string> lent;
    for (const Grant& grant : record.layout.grants) lent.insert(grant.stream);
    status.shared_parts += is_active(record.state) ? lent.size() : 0;
  }
  return status;
}

}  // namespace weir
