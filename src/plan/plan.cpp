#include "plan/plan.h"

#include <algorithm>
#include <unordered_set>

namespace weir {
namespace {

void visit(const PlanPtr& node, std::unordered_set<const PlanNode*>& seen,
           std::vector<PlanPtr>& order) {
  if (!seen.insert(node.get()).second) return;
  for (const PlanPtr& input : node->inputs) visit(input, seen, order);
  order.push_back(node);
}

bool retracts(const JoinNode& join, const PlanNode& node) {
  if (std::holds_alternative<TemporalJoin>(join.timing)) return node.inputs[0]->updates;
  if (!std::holds_alternative<RegularJoin>(join.timing)) return false;
  const bool pads = join.kind != JoinKind::Inner && join.kind != JoinKind::Semi;
  return pads || node.inputs[0]->updates || node.inputs[1]->updates;
}

bool retracts(const PlanNode& node) {
  const bool inherits = std::ranges::any_of(node.inputs, &PlanNode::updates);
  if (const auto* scan = std::get_if<ScanNode>(&node.step)) {
    return scan->table->provider->updates() || scan->table->provider->reads_upserts();
  }
  if (const auto* join = std::get_if<JoinNode>(&node.step)) return retracts(*join, node);
  if (const auto* rank = std::get_if<RankNode>(&node.step)) {
    return !rank->window && (inherits || !rank->order.empty() || rank->later_wins);
  }
  if (const auto* aggregate = std::get_if<AggregateNode>(&node.step)) {
    return inherits || !aggregate->aggregates.empty() || aggregate->renews_results;
  }
  if (const auto* unique = std::get_if<DeduplicateNode>(&node.step)) return unique->keeps_last;
  return inherits && !std::holds_alternative<WindowAggregateNode>(node.step) &&
         !std::holds_alternative<ElementNode>(node.step);
}

}  // namespace

PlanPtr share(PlanNode node) {
  node.updates = retracts(node);
  return std::make_shared<const PlanNode>(std::move(node));
}

std::vector<PlanPtr> Plan::nodes() const {
  std::unordered_set<const PlanNode*> seen;
  std::vector<PlanPtr> order;
  for (const PlanPtr& sink : sinks) visit(sink, seen, order);
  return order;
}

}  // namespace weir
