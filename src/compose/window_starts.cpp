#include "compose/window_starts.h"

#include <algorithm>
#include <optional>
#include <set>

#include "plan/lineage.h"
#include "plan/projection.h"
#include "plan/references.h"

namespace weir {
namespace {

using Starts = std::map<const PlanNode*, WindowStart>;

// Whether it makes each window's rows from that window's alone.
bool goes_window_by_window(const PlanNode& node) {
  const auto* rank = std::get_if<RankNode>(&node.step);
  return is_a<CalcNode, UnnestNode>(node) || (rank && rank->window) || join_with<WindowJoin>(node);
}

std::optional<WindowStart> carried_start(const PlanNode& node, const Starts& starts) {
  for (size_t port = 0; port < node.inputs.size(); ++port) {
    const auto own = starts.find(node.inputs[port].get());
    const auto* join = std::get_if<JoinNode>(&node.step);
    if (own == starts.end() || (join && keeps_unmatched(join->kind, 1 - port))) continue;
    const ExprPtr copy =
        invert(lineage_of(node, port), node.inputs[port]->schema.size())[own->second.column];
    if (copy) return WindowStart{copy->column, own->second.zone};
  }
  return std::nullopt;
}

}  // namespace

const WindowSpec* window_made_by(const PlanNode& node) {
  if (const auto* aggregate = std::get_if<WindowAggregateNode>(&node.step))
    return &aggregate->window;
  const auto* assign = std::get_if<WindowAssignNode>(&node.step);
  return assign ? &assign->window : nullptr;
}

Starts find_window_starts(const Plan& plan) {
  Starts starts;
  std::set<PlanPtr> live;
  for (const PlanPtr& node : plan.nodes()) {
    const auto* scan = std::get_if<ScanNode>(&node->step);
    const auto live_inputs = std::ranges::count_if(
        node->inputs, [&](const PlanPtr& input) { return live.contains(input); });
    // A union with a table that is read from its beginning has windows that no live row is in.
    const bool is_live = scan                     ? scan->table->provider->is_live()
                         : is_a<UnionNode>(*node) ? live_inputs == std::ssize(node->inputs)
                                                  : live_inputs > 0;
    if (!is_live || is_a<StampNode>(*node)) continue;
    live.insert(node);
    const WindowSpec* window = window_made_by(*node);
    if (window ? window->kind == WindowKind::Attached : goes_window_by_window(*node)) {
      if (const std::optional<WindowStart> start = carried_start(*node, starts))
        starts[node.get()] = *start;
    } else if (window && window->kind != WindowKind::Session) {
      starts[node.get()] = {node->schema.size() - kWindowColumns,
                            window->on_instants ? window->zone : TimeZone()};
    }
  }
  return starts;
}

}  // namespace weir
