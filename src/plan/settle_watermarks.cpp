#include <algorithm>
#include <set>
#include <unordered_map>

#include "plan/app_parts.h"
#include "plan/lineage.h"
#include "plan/optimize.h"
#include "plan/references.h"
#include "plan/rewrite.h"

namespace weir {
namespace {

// What the nodes downstream of one ask of its watermark. Each level includes those before it.
enum class Need {
  None,
  Present,  // It may be looked at, but no result depends on when it moves.
  Closing,  // Only a row that is behind the watermark can tell where it is.
  Session,  // Which sessions merge depends on when rows arrive, also those that a node releases.
  Exact,
};

bool reads_watermark(const PlanNode& node) {
  return std::ranges::any_of(expressions_of(node), [](const ExprPtr& expr) {
    return !is_deterministic(*expr) && calls_function(*expr, "CURRENT_WATERMARK");
  });
}

Need need_of_inputs(const PlanNode& node, Need downstream) {
  if (is_a<StampNode>(node)) return Need::None;
  if (reads_watermark(node)) return Need::Exact;
  // Nothing is known of the times that an element gives its events and timers.
  if (const auto* part = std::get_if<ElementNode>(&node.step)) {
    return has_timers(*part) || downstream > Need::Present ? Need::Exact : Need::Present;
  }
  if (waits_for_watermark(node)) {
    if (downstream >= Need::Session) return Need::Exact;
    return makes_sessions(node) ? Need::Session : Need::Closing;
  }
  return is_a<WindowAssignNode>(node) ? std::max(downstream, Need::Closing) : downstream;
}

struct Demand {
  Need watermark = Need::None;
  bool every_change = false;
  std::set<size_t> times;       // The columns that a later node holds against the watermark.
  std::set<size_t> held_times;  // Those of them whose rows first wait for a window to close.
};

// The column of that input which the node holds against the watermark.
std::optional<size_t> event_time_of(const PlanNode& node, size_t port) {
  if (const JoinNode* join = join_with<IntervalJoin>(node)) {
    const auto& bounds = std::get<IntervalJoin>(join->timing);
    return port == 0 ? bounds.left_time : bounds.right_time;
  }
  if (const JoinNode* join = join_with<TemporalJoin>(node); join && port == 0) {
    return std::get<TemporalJoin>(join->timing).left_time;
  }
  return std::visit(
      [](const auto& step) -> std::optional<size_t> {
        if constexpr (requires { step.time_column; }) return step.time_column;
        return std::nullopt;
      },
      node.step);
}

// Those of `columns` that the node copies from that input, as columns of the input.
std::set<size_t> trace(const std::set<size_t>& columns, const PlanNode& node, size_t port) {
  std::set<size_t> sources;
  if (columns.empty()) return sources;
  const Lineage lineage = lineage_of(node, port);
  for (const size_t column : columns) {
    const ExprPtr& value = lineage[column];
    if (value && value->kind == Expr::Kind::Column) sources.insert(value->column);
  }
  return sources;
}

bool holds_rows_by_window(const PlanNode& node) {
  const auto* rank = std::get_if<RankNode>(&node.step);
  return (rank && rank->window) || join_with<WindowJoin>(node);
}

// An update is judged there by its time, so one that was collapsed away would be missed.
bool goes_by_time_of_changes(const PlanNode& node) {
  return is_a<WindowAggregateNode>(node) || join_with<TemporalJoin>(node);
}

}  // namespace

Plan settle_watermarks(const Plan& plan) {
  std::unordered_map<const PlanNode*, Demand> demands;
  const std::vector<PlanPtr> nodes = plan.nodes();
  for (size_t i = nodes.size(); i-- > 0;) {
    const PlanNode& node = *nodes[i];
    const Demand downstream = demands[&node];
    Need need = need_of_inputs(node, downstream.watermark);
    for (size_t port = 0; port < node.inputs.size(); ++port) {
      Demand& demand = demands[node.inputs[port].get()];
      std::set<size_t> held =
          trace(holds_rows_by_window(node) ? downstream.times : downstream.held_times, node, port);
      // A row's own time can fall behind the watermark while the row waits in its window.
      if (is_a<WindowAssignNode>(node) && !held.empty()) need = Need::Exact;
      demand.held_times.merge(held);
      demand.times.merge(trace(downstream.times, node, port));
      if (const std::optional<size_t> time = event_time_of(node, port)) demand.times.insert(*time);
      demand.watermark = std::max(demand.watermark, need);
      demand.every_change |= downstream.every_change || goes_by_time_of_changes(node);
    }
  }
  return rewrite_plan(plan, [&](const PlanNode& original, PlanNode copy) {
    const Demand demand = demands.at(&original);
    if (auto* scan = std::get_if<ScanNode>(&copy.step)) {
      if (demand.watermark == Need::None && scan->watermark) scan->watermark->value = nullptr;
      scan->exact_watermarks = demand.watermark == Need::Exact;
    } else if (auto* part = std::get_if<ElementNode>(&copy.step)) {
      part->exact_watermarks = demand.watermark > Need::Present;
    } else if (auto* unique = std::get_if<DeduplicateNode>(&copy.step)) {
      unique->emits_every_change = unique->keeps_last && demand.every_change;
    }
    return share(std::move(copy));
  });
}

}  // namespace weir
