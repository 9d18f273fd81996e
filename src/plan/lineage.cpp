#include "plan/lineage.h"

#include <algorithm>

#include "plan/projection.h"
#include "plan/references.h"

namespace weir {
namespace {

Lineage common_outputs(const ExpandNode& expand) {
  Lineage common = expand.projections[0];
  for (size_t i = 0; i < common.size(); ++i) {
    const auto agrees = [&](const auto& outputs) { return same_expr(*outputs[i], *common[i]); };
    if (!std::ranges::all_of(expand.projections, agrees)) common[i] = nullptr;
  }
  return common;
}

// The input columns with which the output of a step starts, if it picks some.
const std::vector<size_t>* leading_columns(const PlanNode& node) {
  if (const auto* aggregate = std::get_if<AggregateNode>(&node.step)) return &aggregate->keys;
  if (const auto* window = std::get_if<WindowAggregateNode>(&node.step)) return &window->keys;
  const auto* unnest = std::get_if<UnnestNode>(&node.step);
  return unnest ? &unnest->passed : nullptr;
}

// For a step that passes rows on, but lets those of one key affect each other.
const std::vector<size_t>* partition_of(const PlanNode& node) {
  if (const auto* rank = std::get_if<RankNode>(&node.step)) return &rank->keys;
  if (const auto* unique = std::get_if<DeduplicateNode>(&node.step)) return &unique->keys;
  if (const auto* over = std::get_if<OverNode>(&node.step)) return &over->keys;
  if (const auto* shown = std::get_if<MaterializeNode>(&node.step)) return &shown->keys;
  const auto* assign = std::get_if<WindowAssignNode>(&node.step);
  return assign && assign->window.kind == WindowKind::Session ? &assign->session_keys : nullptr;
}

Lineage only(Lineage lineage, const std::vector<size_t>& input_columns) {
  for (ExprPtr& value : lineage) {
    if (value && std::ranges::count(input_columns, value->column) == 0) value = nullptr;
  }
  return lineage;
}

}  // namespace

Lineage lineage_of(const PlanNode& node, size_t port) {
  if (const auto* calc = std::get_if<CalcNode>(&node.step)) return calc->outputs;
  if (const auto* expand = std::get_if<ExpandNode>(&node.step)) return common_outputs(*expand);
  const std::vector<ExprPtr> input = column_references(node.inputs[port]->schema);
  Lineage lineage(node.schema.size());
  if (is_a<ElementNode, OutletNode>(node)) return lineage;
  if (const auto* join = std::get_if<JoinNode>(&node.step)) {
    const size_t first = port * node.inputs[0]->schema.size();
    for (size_t i = 0; i < lineage.size(); ++i) {
      const size_t column = join->outputs[i];
      if (column >= first && column < first + input.size()) lineage[i] = input[column - first];
    }
  } else if (const std::vector<size_t>* leading = leading_columns(node)) {
    for (size_t i = 0; i < leading->size(); ++i) lineage[i] = input[(*leading)[i]];
  } else {
    WEIR_ASSERT(passes_columns_on(node));
    std::ranges::copy(input, lineage.begin());
  }
  return lineage;
}

std::optional<Lineage> filter_lineage(const PlanNode& node, size_t port) {
  if (is_a<LimitNode, ElementNode, OutletNode>(node)) return std::nullopt;
  const auto* join = std::get_if<JoinNode>(&node.step);
  if (join && keeps_unmatched(join->kind, 1 - port)) return std::nullopt;
  Lineage lineage = lineage_of(node, port);
  if (const auto* partition = partition_of(node)) return only(std::move(lineage), *partition);
  if (port == 0 || !join_with<TemporalJoin>(node)) return lineage;
  // A version that fails a filter must still end the one before it.
  std::vector<size_t> keys;
  keys.reserve(join->keys.size());
  for (const JoinKey& key : join->keys) keys.push_back(key.right);
  return only(std::move(lineage), keys);
}

Lineage invert(std::span<const ExprPtr> lineage, size_t width) {
  Lineage inverse(width);
  for (size_t i = lineage.size(); i-- > 0;) {
    if (!lineage[i] || lineage[i]->kind != Expr::Kind::Column) continue;
    inverse[lineage[i]->column] = make_column(i, lineage[i]->type);
  }
  return inverse;
}

bool keeps_unmatched(JoinKind kind, size_t port) {
  if (kind == JoinKind::Full) return true;
  return port == 0 ? kind == JoinKind::Left || kind == JoinKind::Anti : kind == JoinKind::Right;
}

Lineage across_keys(const PlanNode& join, size_t port) {
  const Schema& own = join.inputs[port]->schema;
  Lineage partners(own.size());
  for (const JoinKey& key : std::get<JoinNode>(join.step).keys) {
    const size_t column = port == 0 ? key.left : key.right;
    partners[column] = make_column(port == 0 ? key.right : key.left, own[column].type);
  }
  return partners;
}

}  // namespace weir
