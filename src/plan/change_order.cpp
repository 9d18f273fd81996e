#include "plan/change_order.h"

#include <algorithm>
#include <numeric>

#include "plan/column_numbers.h"
#include "plan/conjuncts.h"
#include "plan/optimize.h"
#include "plan/projection.h"
#include "plan/references.h"
#include "plan/rewrite.h"
#include "plan/row_identity.h"

namespace weir {
namespace {

using Columns = std::vector<size_t>;

bool covers(std::span<const size_t> columns, std::span<const size_t> key) {
  return std::ranges::all_of(key,
                             [&](size_t part) { return std::ranges::count(columns, part) > 0; });
}

// Whether different values stay different.
bool is_faithful_cast(const Expr& expr) {
  if (!is_call(expr, "CAST")) return false;
  const Type& from = expr.arguments[0]->type;
  if (from.is_integer() && expr.type == Type::string()) return true;
  if (&without_widening(expr) == &expr) return false;
  return (from.is_integer() && expr.type.is_integer()) || expr.type.kind() == TypeKind::Varchar ||
         (from.is_timestamp() && from.kind() == expr.type.kind());
}

// The inputs that can be told from these outputs.
Columns sources_of(std::span<const size_t> columns, std::span<const ExprPtr> outputs) {
  Columns sources;
  for (const size_t column : columns) {
    const Expr* value = outputs[column].get();
    while (is_faithful_cast(*value)) value = value->arguments[0].get();
    if (value->kind == Expr::Kind::Column) sources.push_back(value->column);
  }
  return sources;
}

bool is_unique_by(const PlanNode& node, std::span<const size_t> columns) {
  if (const auto* calc = std::get_if<CalcNode>(&node.step)) {
    return is_unique_by(*node.inputs[0], sources_of(columns, calc->outputs));
  }
  return std::ranges::any_of(unique_keys(node),
                             [&](const Columns& key) { return covers(columns, key); });
}

std::optional<Columns> find_ordered_key(const PlanNode& node) {
  for (Columns& key : unique_keys(node)) {
    if (changes_in_order_by(node, key)) return std::move(key);
  }
  return std::nullopt;
}

bool needs_materializing(const PlanNode& node) {
  const auto& sink = std::get<SinkNode>(node.step);
  const std::span<const size_t> key = ordering_key(node);
  if (!node.updates || key.empty() || sink.materialize == SinkNode::Materialize::Never)
    return false;
  if (sink.materialize == SinkNode::Materialize::Always) return true;
  if (changes_in_order_by(*node.inputs[0], key)) return false;
  // A changelog can hold several rows of a key, and must not lose any.
  return sink.table->provider->writes_upserts() || is_unique_by(*node.inputs[0], key);
}

}  // namespace

// A key that is merely unique is not enough: a join or a ranking may add the new row of such a key
// first, or on another instance.
bool changes_in_order_by(const PlanNode& node, std::span<const size_t> columns) {
  if (const auto* calc = std::get_if<CalcNode>(&node.step)) {
    return changes_in_order_by(*node.inputs[0], sources_of(columns, calc->outputs));
  }
  if (const auto* scan = std::get_if<ScanNode>(&node.step)) {
    Columns stored = sources_of(columns, scan->outputs);
    for (size_t& column : stored) column = scan->read[column];
    const Columns& key = scan->table->definition.primary_key;
    return !key.empty() && covers(stored, key);
  }
  if (const auto* aggregate = std::get_if<AggregateNode>(&node.step)) {
    return covers(columns, first_columns(aggregate->keys.size()));
  }
  if (const auto* window = std::get_if<WindowAggregateNode>(&node.step)) {
    return covers(columns, first_columns(window->keys.size()));
  }
  if (is_a<LookupJoinNode>(node)) {
    const std::optional<Columns> key =
        node.updates ? find_ordered_key(*node.inputs[0]) : std::nullopt;
    return key && covers(columns, *key) && is_unique_by(node, *key);
  }
  if (const auto* rank = std::get_if<RankNode>(&node.step)) {
    const bool has_place =
        rank->first == rank->last ||
        (rank->emits_number && std::ranges::count(columns, node.schema.size() - 1) > 0);
    return has_place && covers(columns, rank->keys);
  }
  const auto* unique = std::get_if<DeduplicateNode>(&node.step);
  const auto* shown = std::get_if<MaterializeNode>(&node.step);
  return (unique && covers(columns, unique->keys)) || (shown && covers(columns, shown->keys));
}

std::vector<size_t> recall_key(const PlanNode& lookup) {
  const PlanNode& input = *lookup.inputs[0];
  return find_ordered_key(input).value_or(first_columns(input.schema.size()));
}

std::span<const size_t> ordering_key(const PlanNode& sink) {
  const std::shared_ptr<const Table>& table = std::get<SinkNode>(sink.step).table;
  if (!table || !(sink.updates || table->provider->writes_upserts())) return {};
  return table->definition.primary_key;
}

Plan materialize_upserts(const Plan& plan) {
  return rewrite_plan(plan, [](const PlanNode& original, PlanNode copy) {
    if (is_a<SinkNode>(original) && needs_materializing(original)) {
      const std::span<const size_t> key = ordering_key(original);
      const MaterializeNode step{{key.begin(), key.end()},
                                 std::get<SinkNode>(copy.step).materialized_ttl_ms};
      copy.inputs = {share({step, copy.inputs, copy.schema, copy.span})};
    }
    return share(std::move(copy));
  });
}

}  // namespace weir
