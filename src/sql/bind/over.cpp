#include "sql/bind/over.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "expr/aggregates/ranks.h"
#include "sql/bind/conditions.h"
#include "sql/bind/origin.h"
#include "sql/bind/over_frames.h"
#include "sql/bind/over_values.h"
#include "sql/limits.h"
#include "sql/refusal.h"

namespace weir {
namespace {

bool same_sort(const SortValue& a, const SortValue& b) {
  return a.descending == b.descending && a.nulls_first == b.nulls_first &&
         a.is_clock == b.is_clock && same_expr(*a.value, *b.value);
}

void extend(ast::OverWindow& window, const ast::OverWindow& base) {
  const auto take = [&](auto& part, const auto& inherited, bool clashes, std::string_view name) {
    if (clashes) {
      throw SqlError(window.span, fmt::format("this window cannot change the {} of {}", name,
                                              quote(window.base->text)));
    }
    part = inherited;
  };
  if (!base.partition_by.empty()) {
    take(window.partition_by, base.partition_by, !window.partition_by.empty(), "PARTITION BY");
  }
  if (!base.order_by.empty()) {
    take(window.order_by, base.order_by, !window.order_by.empty(), "ORDER BY");
  }
  if (base.frame) take(window.frame, base.frame, window.frame.has_value(), "frame");
  window.base = base.base;
}

}  // namespace

OverWindows::OverWindows(std::span<const ast::NamedWindow> named, const Environment& environment)
    : named_(named), environment_(environment) {
  std::vector<ast::Name> names;
  for (const ast::NamedWindow& window : named) {
    names.push_back(window.name);
    check_nesting(static_cast<int>(names.size()), window.name.span);
  }
  check_distinct(names, "window");
}

ExprPtr OverWindows::bind_call(const ast::Expression& expression, const ExpressionBinder& binder) {
  const auto& call = std::get<ast::Call>(expression.form);
  const std::string& name = call.function.text;
  std::optional<Aggregation::Call> aggregate;
  if (environment_.is_aggregate(name)) aggregate = binder.bind_aggregate_call(expression);

  const ast::OverWindow written = spell_out(*call.over);
  Window window{.partition = binder.bind(written.partition_by), .span = expression.span};
  for (const ast::SortKey& key : written.order_by) {
    window.order.emplace_back(key, binder.bind(*key.value));
  }
  if (written.frame) {
    window.frame = bind_frame(*written.frame, binder);
    if (!aggregate || name == "LAG") {
      throw SqlError(written.frame->start.span, fmt::format("{} takes no frame", name),
                     "leave out ROWS or RANGE");
    }
  }
  if (!aggregate) return bind_ranking(expression, std::move(window));
  Call bound{.aggregate = std::move(aggregate)};
  if (name == "LAG" && !call.distinct && !call.filter) {
    bound.lag_arguments = binder.bind(expression.operands);
  }
  return add_call(std::move(window), std::move(bound), expression.span);
}

std::vector<ExprPtr*> OverWindows::expressions() {
  std::vector<ExprPtr*> all;
  for (Window& window : windows_) {
    for (ExprPtr& key : window.partition) all.push_back(&key);
    for (SortValue& entry : window.order) all.push_back(&entry.value);
  }
  for (Call& call : calls_) {
    if (call.aggregate) call.aggregate->list_expressions(all);
    for (ExprPtr& argument : call.lag_arguments) all.push_back(&argument);
  }
  return all;
}

Relation OverWindows::plan(const Relation& input, std::span<const ExprPtr> keys) {
  if (calls_.empty()) return input;
  Extension extension(input);
  std::vector<Ordering> orderings;
  for (Window& window : windows_) {
    window.partition.insert(window.partition.end(), keys.begin(), keys.end());
    orderings.emplace_back(window.partition, window.order, extension, environment_.ttl_ms(),
                           window.span);
  }
  Relation rows = extension.plan(windows_[0].span);
  for (size_t window = 0; window < windows_.size(); ++window) {
    rows = plan_aggregates(std::move(rows), window, orderings[window]);
  }
  // These come last, where a filter can still make a top-N of them.
  for (Call& call : calls_) {
    if (call.aggregate) continue;
    call.column = rows.columns.size();
    rows = number_rows(rows, orderings[call.window]);
    check_nesting(++rows.depth, windows_[call.window].span);
  }
  return rows;
}

Relation OverWindows::plan_aggregates(Relation rows, size_t window, const Ordering& written) {
  const auto is_own = [&](const Call& call) { return call.aggregate && call.window == window; };
  if (std::ranges::none_of(calls_, is_own)) return rows;
  check_nesting(++rows.depth, written.span);
  const OverNode::Frame& frame = windows_[window].frame;
  const Ordering ordering = settle_order(rows, written);
  const bool by_value = ordering.leading_time(rows) == TimeAttribute::None;
  std::vector<Call*> together;
  for (Call& call : calls_) {
    if (!is_own(call)) continue;
    if (by_value && !call.lag_arguments.empty()) {
      call.column = rows.columns.size();
      rows = lag_over_values(rows, ordering, call.lag_arguments, environment_.context());
    } else {
      together.push_back(&call);
    }
  }
  if (together.empty()) return rows;
  Extension extension(rows);
  std::vector<AggregateCall> aggregates;
  aggregates.reserve(together.size());
  for (const Call* call : together) aggregates.push_back(plan_call(*call->aggregate, extension));
  for (size_t i = 0; i < together.size(); ++i) together[i]->column = extension.width() + i;
  rows = extension.plan(ordering.span);
  return by_value ? aggregate_over_values(rows, ordering, frame, aggregates, environment_)
                  : aggregate_over_time(rows, ordering, frame, aggregates);
}

ExprPtr OverWindows::resolve(const ExprPtr& expr) const {
  return weir::resolve(expr, Origin::Over, [&](const Expr& call) {
    return make_column(calls_[index_of(call)].column, call.type, call.span);
  });
}

// A window can build only on one that is named before it.
ast::OverWindow OverWindows::spell_out(const ast::OverWindow& written) const {
  ast::OverWindow window = written;
  for (std::span<const ast::NamedWindow> visible = named_; window.base;) {
    const ast::Name name = *window.base;
    std::vector<std::string> known;
    for (const ast::NamedWindow& named : visible) known.push_back(named.name.text);
    const size_t index = std::ranges::find(known, name.text) - known.begin();
    if (index == known.size()) {
      throw SqlError(name.span, fmt::format("there is no window {}", quote(name.text)),
                     suggest_name(name.text, known, "windows"));
    }
    extend(window, visible[index].window);
    visible = visible.first(index);
  }
  return window;
}

ExprPtr OverWindows::bind_ranking(const ast::Expression& expression, Window window) {
  const std::string& name = std::get<ast::Call>(expression.form).function.text;
  const Span& span = expression.span;
  if (!expression.operands.empty()) throw SqlError(span, fmt::format("{} takes no argument", name));
  if (window.order.empty()) throw SqlError(span, fmt::format("{} needs an ORDER BY", name));
  if (name == "ROW_NUMBER") return add_call(std::move(window), {}, span);
  Aggregation::Call rank{bind_rank(name == "DENSE_RANK", window.order[0].value)};
  window.frame.unit = OverNode::Frame::Unit::Rows;
  return add_call(std::move(window), {.aggregate = std::move(rank)}, span);
}

ExprPtr OverWindows::add_call(Window window, Call call, const Span& span) {
  const std::optional<Aggregation::Call>& aggregate = call.aggregate;
  const auto is_window = [&](const Window& other) {
    return same_exprs(other.partition, window.partition) &&
           std::ranges::equal(other.order, window.order, same_sort) &&
           other.frame.unit == window.frame.unit && other.frame.preceding == window.frame.preceding;
  };
  const size_t place = std::ranges::find_if(windows_, is_window) - windows_.begin();
  if (place == windows_.size()) windows_.push_back(std::move(window));
  const auto is_call = [&](const Call& other) {
    return other.window == place && other.aggregate.has_value() == aggregate.has_value() &&
           (!aggregate || same_call(*other.aggregate, *aggregate));
  };
  const size_t index = std::ranges::find_if(calls_, is_call) - calls_.begin();
  const Type type = aggregate ? aggregate->aggregate.type : Type::bigint();
  call.window = place;
  if (index == calls_.size()) calls_.push_back(std::move(call));
  check_column_count(calls_.size(), span);
  return make_column(Origin::Over, index, type, span);
}

}  // namespace weir
