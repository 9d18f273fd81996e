#include "plan/signatures.h"

#include <algorithm>

#include "base/hash.h"
#include "data/value_codec.h"
#include "expr/kernel.h"
#include "plan/conjuncts.h"

namespace weir {
namespace {

template <typename T>
std::vector<T> sorted(std::vector<T> items) {
  std::ranges::sort(items);
  return items;
}

// Writes values so that no two lists of them give the same text. Each struct is taken apart by a
// structured binding, so that a new field cannot be forgotten here.
class Writer {
 public:
  explicit Writer(Signatures& signatures) : signatures_(signatures) {}

  std::string operator()(const auto&... items) && {
    all(items...);
    return std::move(text_);
  }

 private:
  void all(const auto&... items) { (one(items), ...); }

  template <typename T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void one(T number) {
    text_ += std::to_string(static_cast<int64_t>(number));
    text_ += ' ';
  }
  void one(std::string_view text) {
    one(text.size());
    text_ += text;
  }
  template <typename T>
  void one(const std::optional<T>& item) {
    one(item.has_value());
    if (item) one(*item);
  }
  template <typename T>
  void one(const std::vector<T>& items) {
    one(items.size());
    for (const T& item : items) one(item);
  }
  template <typename... Ts>
  void one(const std::variant<Ts...>& item) {
    one(item.index());
    std::visit([this](const auto& held) { this->one(held); }, item);
  }
  template <typename T>
  void one(const std::shared_ptr<T>& object) {
    const Signatures::Namer& namer = signatures_.namer();
    namer ? one(namer(object.get())) : one(reinterpret_cast<uintptr_t>(object.get()));
  }

  void one(const ExprPtr& expr) { one(signatures_.of(expr)); }
  void one(const AggregateCall& call) { one(signatures_.of(call)); }
  void one(const Type& type) { one(type.to_string()); }
  void one(const Field& field) { one(field.type); }
  void one(const TimeZone& zone) { one(zone.name()); }
  void one(const SortKey& key) { all(key.column, key.descending, key.nulls_first); }
  void one(const JoinKey& key) { all(key.left, key.right, key.nulls_match); }
  void one(const LookupJoinNode::Key& key) { all(key.input, key.stored); }
  void one(const ScanNode::Watermark& rule) { all(rule.time_column, rule.value); }
  void one(const RankNode::Window& window) { all(window.end_column, window.zone); }
  void one(const OverNode::Frame& frame) { all(frame.unit, frame.preceding); }
  void one(const WindowSpec& window) {
    const auto& [kind, size_ms, step_ms, offset_ms, on_instants, zone] = window;
    all(kind, size_ms, step_ms, offset_ms, on_instants, zone);
  }

  void one(const RegularJoin& timing) {
    const auto& [left_ttl_ms, right_ttl_ms] = timing;
    all(left_ttl_ms, right_ttl_ms);
  }
  void one(const IntervalJoin& timing) {
    const auto& [left_time, right_time, least_ms, most_ms] = timing;
    all(left_time, right_time, least_ms, most_ms);
  }
  void one(const WindowJoin& timing) {
    const auto& [left_end, right_end, zone] = timing;
    all(left_end, right_end, zone);
  }
  void one(const TemporalJoin& timing) {
    const auto& [left_time, right_time] = timing;
    all(left_time, right_time);
  }
  void one(const JoinNode& step) {
    auto [kind, keys, condition, timing, outputs] = step;
    std::ranges::sort(keys, {}, [](const JoinKey& key) { return std::pair(key.left, key.right); });
    all(kind, keys, condition, timing, outputs);
  }

  void one(const ScanNode& step) {
    const auto& [table, read, outputs, watermark, idle_timeout_ms, exact_watermarks,
                 dead_letter_table] = step;
    all(table, read, outputs, watermark, idle_timeout_ms, std::string_view(dead_letter_table));
  }
  void one(const DeadLettersNode&) {}
  void one(const ValuesNode& step) { one(step.rows); }
  void one(const CalcNode& step) { all(step.filter, step.outputs); }
  void one(const UnionNode&) {}
  void one(const ExpandNode& step) { one(step.projections); }
  void one(const WindowAssignNode& step) {
    const auto& [window, time_column, session_keys] = step;
    all(window, time_column, sorted(session_keys));
  }
  void one(const WindowAggregateNode& step) {
    const auto& [window, time_column, keys, aggregates] = step;
    all(window, time_column, keys, aggregates);
  }
  void one(const AggregateNode& step) {
    const auto& [keys, aggregates, ttl_ms, renews_results] = step;
    all(keys, aggregates, ttl_ms);
  }
  void one(const RankNode& step) {
    const auto& [keys, order, later_wins, first, last, emits_number, window, ttl_ms] = step;
    all(sorted(keys), order, later_wins, first, last, emits_number, window, ttl_ms);
  }
  // The flags, like a scan's exact_watermarks, are settled later from all the readers.
  void one(const DeduplicateNode& step) {
    const auto& [keys, time_column, keeps_last, emits_every_change, ttl_ms, renews_results] = step;
    all(sorted(keys), time_column, keeps_last, ttl_ms);
  }
  void one(const LimitNode& step) {
    const auto& [offset, count] = step;
    all(offset, count);
  }
  void one(const TimeSortNode& step) {
    const auto& [time_column, ties] = step;
    all(time_column, ties);
  }
  void one(const OverNode& step) {
    const auto& [keys, time_column, frame, aggregates, ttl_ms] = step;
    all(sorted(keys), time_column, frame, aggregates, ttl_ms);
  }
  void one(const UnnestNode& step) {
    const auto& [collection_column, passed, with_ordinality, keeps_empty] = step;
    all(collection_column, passed, with_ordinality, keeps_empty);
  }
  void one(const StampNode& step) { one(step.tick_ms); }
  void one(const LookupJoinNode& step) {
    const auto& [table, keys, read, condition, keeps_unmatched, ttl_ms] = step;
    all(table, keys, read, condition, keeps_unmatched, ttl_ms);
  }
  void one(const MaterializeNode& step) {
    const auto& [keys, ttl_ms] = step;
    all(keys, ttl_ms);
  }
  void one(const ElementNode& step) {
    const auto& [graph, members, exact_watermarks] = step;
    all(graph, members);
  }
  void one(const OutletNode& step) {
    const auto& [member, output, read, sheds] = step;
    all(member, output, read, sheds);
  }
  void one(const SinkNode& step) {
    const auto& [table, drops_null_rows, materialize, materialized_ttl_ms] = step;
    all(table, drops_null_rows, materialize, materialized_ttl_ms);
  }

  Signatures& signatures_;
  std::string text_;
};

// The order of conditions matters if one may guard another.
bool commutes(const Expr& call) {
  const std::string& name = call.function;
  if (name == "AND" || name == "OR") return !can_fail(call);
  return name == "+" || name == "*" || name == "=" || name == "<>" || name == "IS DISTINCT FROM";
}

}  // namespace

size_t Signatures::of(const ExprPtr& expr) {
  if (!expr) return 0;
  if (!is_deterministic(*expr)) return ++last_;
  if (const auto found = by_address_.find(expr); found != by_address_.end()) return found->second;
  std::string spelling = spell(*expr);
  const size_t signature =
      namer_ ? stable_hash(spelling)
             : by_spelling_.try_emplace(std::move(spelling), ++last_).first->second;
  by_address_.emplace(expr, signature);
  return signature;
}

std::string Signatures::spell(const Expr& expr) {
  if (expr.kind == Expr::Kind::Column) return Writer(*this)(expr.kind, expr.type, expr.column);
  if (expr.kind == Expr::Kind::Literal) {
    std::string value;
    encode_value(value, *expr.value, 0);
    return Writer(*this)(expr.kind, expr.type, value);
  }
  std::vector<size_t> operands;
  operands.reserve(expr.arguments.size());
  for (const ExprPtr& argument : expr.arguments) operands.push_back(of(argument));
  std::string_view name = expr.function;
  if (name == ">" || name == ">=") {
    name = *mirrored_comparison(name);
    std::ranges::reverse(operands);
  } else if (name == "IN" || commutes(expr)) {
    std::sort(operands.begin() + (name == "IN" ? 1 : 0), operands.end());
  }
  return Writer(*this)(expr.kind, expr.type, name, expr.bound->zone, operands);
}

std::string Signatures::of(const AggregateCall& call) {
  const auto& [aggregate, distinct, filter_column] = call;
  const auto& [name, type, arguments, parameters, function] = aggregate;
  return Writer(*this)(name, type, arguments, parameters, distinct, filter_column);
}

std::string Signatures::of(const PlanNode& node) {
  const bool inputs_commute = !namer_ && std::holds_alternative<UnionNode>(node.step);
  return Writer(*this)(node.step, inputs_commute ? sorted(node.inputs) : node.inputs, node.schema);
}

}  // namespace weir
