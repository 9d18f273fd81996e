#include "plan/references.h"

namespace weir {
namespace {

class Walk {
 public:
  explicit Walk(const ReferenceVisitor& visitor) : visitor_(visitor) {}

  void operator()(ScanNode&) const {}
  void operator()(ValuesNode&) const {}
  void operator()(UnionNode&) const {}
  void operator()(LimitNode&) const {}
  void operator()(StampNode&) const {}
  void operator()(DeadLettersNode&) const {}
  void operator()(ElementNode&) const {}
  void operator()(OutletNode&) const {}
  void operator()(SinkNode&) const {}
  void operator()(CalcNode& calc) const { all(calc.filter, calc.outputs); }
  void operator()(ExpandNode& expand) const { all(expand.projections); }
  void operator()(WindowAssignNode& assign) const { all(assign.time_column, assign.session_keys); }
  void operator()(WindowAggregateNode& aggregate) const {
    all(aggregate.time_column, aggregate.keys, aggregate.aggregates);
  }
  void operator()(AggregateNode& aggregate) const { all(aggregate.keys, aggregate.aggregates); }
  void operator()(RankNode& rank) const { all(rank.keys, rank.order, rank.window); }
  void operator()(DeduplicateNode& unique) const { all(unique.keys, unique.time_column); }
  void operator()(TimeSortNode& sort) const { all(sort.time_column, sort.ties); }
  void operator()(OverNode& over) const { all(over.keys, over.time_column, over.aggregates); }
  void operator()(UnnestNode& unnest) const { all(unnest.collection_column, unnest.passed); }
  void operator()(LookupJoinNode& lookup) const { all(lookup.keys); }
  void operator()(MaterializeNode& materialize) const { all(materialize.keys); }
  void operator()(JoinNode& join) const {
    all(join.keys, join.condition, join.outputs);
    std::visit([this](auto& timing) { this->one(timing); }, join.timing);
  }

 private:
  void all(auto&... items) const { (one(items), ...); }
  void pair(size_t& left, size_t& right) const {
    visitor_.column(left, 0);
    visitor_.column(right, 1);
  }

  void one(size_t& column) const { visitor_.column(column, 0); }
  void one(ExprPtr& expr) const {
    if (expr) visitor_.expr(expr);
  }
  void one(SortKey& key) const { one(key.column); }
  void one(RankNode::Window& window) const { one(window.end_column); }
  void one(AggregateCall& call) const { all(call.aggregate.arguments, call.filter_column); }
  void one(JoinKey& key) const { pair(key.left, key.right); }
  void one(LookupJoinNode::Key& key) const { one(key.input); }
  void one(RegularJoin&) const {}
  void one(IntervalJoin& join) const { pair(join.left_time, join.right_time); }
  void one(WindowJoin& join) const { pair(join.left_end, join.right_end); }
  void one(TemporalJoin& join) const { pair(join.left_time, join.right_time); }
  template <typename T>
  void one(std::optional<T>& item) const {
    if (item) one(*item);
  }
  template <typename T>
  void one(std::vector<T>& items) const {
    for (T& item : items) one(item);
  }

  const ReferenceVisitor& visitor_;
};

}  // namespace

void visit_references(PlanNode& node, const ReferenceVisitor& visitor) {
  std::visit(Walk(visitor), node.step);
}

std::vector<ExprPtr> expressions_of(const PlanNode& node) {
  std::vector<ExprPtr> found;
  if (const auto* scan = std::get_if<ScanNode>(&node.step)) {
    found = scan->outputs;
    if (scan->watermark && scan->watermark->value) found.push_back(scan->watermark->value);
  } else if (const auto* values = std::get_if<ValuesNode>(&node.step)) {
    for (const auto& row : values->rows) found.insert(found.end(), row.begin(), row.end());
  } else if (const auto* lookup = std::get_if<LookupJoinNode>(&node.step)) {
    if (lookup->condition) found.push_back(lookup->condition);
  } else {
    PlanNode copy{.step = node.step};
    visit_references(copy, {[](size_t&, size_t) {}, [&](ExprPtr& expr) { found.push_back(expr); }});
  }
  return found;
}

bool makes_sessions(const PlanNode& node) {
  const auto* aggregate = std::get_if<WindowAggregateNode>(&node.step);
  const auto* assign = std::get_if<WindowAssignNode>(&node.step);
  return (aggregate && aggregate->window.kind == WindowKind::Session) ||
         (assign && assign->window.kind == WindowKind::Session);
}

bool waits_for_watermark(const PlanNode& node) {
  if (is_a<JoinNode>(node)) return !join_with<RegularJoin>(node);
  if (const auto* rank = std::get_if<RankNode>(&node.step)) return rank->window.has_value();
  if (const auto* over = std::get_if<OverNode>(&node.step)) return over->time_column.has_value();
  if (const auto* unique = std::get_if<DeduplicateNode>(&node.step)) {
    return unique->time_column && !unique->keeps_last;
  }
  return is_a<WindowAggregateNode, TimeSortNode>(node) || makes_sessions(node);
}

bool passes_columns_on(const PlanNode& node) {
  return is_a<UnionNode, WindowAssignNode, RankNode, DeduplicateNode, LimitNode, TimeSortNode,
              OverNode, StampNode, LookupJoinNode, MaterializeNode, SinkNode>(node);
}

}  // namespace weir
