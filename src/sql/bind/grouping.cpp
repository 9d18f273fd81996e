#include "sql/bind/grouping.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.h"
#include "plan/describe.h"
#include "plan/projection.h"
#include "sql/bind/expression_binder.h"
#include "sql/bind/literals.h"
#include "sql/bind/origin.h"
#include "sql/limits.h"

namespace weir {
namespace {

using KeySets = std::vector<std::vector<size_t>>;

// GROUPING gives a bit for each.
constexpr size_t kMostGroupingArguments = 63;

struct WindowBound {
  WindowKind kind;
  std::string_view bound;
};

// Splits a name such as TUMBLE_START.
std::optional<WindowBound> find_window_bound(std::string_view function) {
  const size_t split = function.find('_');
  if (split == std::string_view::npos) return std::nullopt;
  const std::optional<WindowKind> kind = find_legacy_window(function.substr(0, split));
  const std::string_view bound = function.substr(split + 1);
  const bool is_bound =
      bound == "START" || bound == "END" || bound == "ROWTIME" || bound == "PROCTIME";
  return kind && is_bound ? std::optional(WindowBound{*kind, bound}) : std::nullopt;
}

void check_set_count(size_t count, const Span& span) {
  if (count <= kMostGroupingSets) return;
  throw SqlError(
      span, fmt::format("this makes more than {}", counted(kMostGroupingSets, "grouping set")));
}

// Each set of `a` joined with each of `b`.
KeySets cross(const KeySets& a, const KeySets& b, const Span& span) {
  check_set_count(a.size() * b.size(), span);
  KeySets sets;
  for (const std::vector<size_t>& left : a) {
    for (const std::vector<size_t>& right : b) {
      std::vector<size_t>& both = sets.emplace_back(left);
      both.insert(both.end(), right.begin(), right.end());
      std::ranges::sort(both);
      both.erase(std::unique(both.begin(), both.end()), both.end());
    }
  }
  return sets;
}

}  // namespace

Grouping::Grouping(const ast::Select& select, const Scope& scope, Environment& environment)
    : scope_(scope), environment_(environment), is_needed_(select.group_by_span || select.having) {
  aggregation_.span = select.group_by_span.value_or(select.span);
  KeySets sets = {{}};
  std::set<size_t> in_every_set;
  for (const ast::GroupItem& item : select.group_by) {
    const KeySets own = bind_item(item, true);
    if (own.size() > 1) {
      sets = cross(sets, own, item.span);
    } else {
      in_every_set.insert(own[0].begin(), own[0].end());
    }
  }
  std::set<std::vector<bool>> seen;
  for (const KeySet& set : sets) {
    std::vector<bool>& has_key = aggregation_.sets.emplace_back(aggregation_.keys.size());
    for (const size_t key : set) has_key[key] = true;
    for (const size_t key : in_every_set) has_key[key] = true;
    if (select.has_distinct_sets && !seen.insert(has_key).second) aggregation_.sets.pop_back();
  }
}

bool Grouping::handles(std::string_view function, const Environment& environment) {
  return environment.is_aggregate(function) || function == "GROUPING" ||
         function == "GROUPING_ID" || find_window_bound(function);
}

ExprPtr Grouping::bind_call(const ast::Call& call, const ast::Expression& expression) {
  is_needed_ = true;
  if (environment_.is_aggregate(call.function.text)) return add_aggregate(expression);
  if (find_window_bound(call.function.text)) return bind_window_bound(call, expression);
  return bind_grouping(call, expression);
}

ExprPtr Grouping::regroup(const ExprPtr& expr, size_t key_count) const {
  if (expr->kind == Expr::Kind::Literal) return expr;
  if (const std::optional<size_t> key = find_key(*expr))
    return make_column(*key, expr->type, expr->span);
  if (expr->kind == Expr::Kind::Call) {
    std::vector<ExprPtr> arguments = expr->arguments;
    for (ExprPtr& argument : arguments) argument = regroup(argument, key_count);
    return with_arguments(*expr, arguments);
  }
  if (origin_of(*expr) == Origin::Group) {
    return make_column(key_count + index_of(*expr), expr->type, expr->span);
  }
  if (origin_of(*expr) != Origin::Input) return expr;
  const bool has_number = std::ranges::any_of(aggregation_.keys, [](const ExprPtr& key) {
    return key->kind == Expr::Kind::Literal && key->type.is_integer();
  });
  throw SqlError(
      expr->span,
      fmt::format("the column {} is not grouped", quote(scope_.columns()[expr->column].name)),
      has_number ? "GROUP BY takes expressions, not positions"
                 : "add it to GROUP BY, or put it inside an aggregate such as MAX");
}

KeySets Grouping::bind_item(const ast::GroupItem& item, bool is_outermost) {
  KeySets sets;
  switch (item.kind) {
    case ast::GroupItem::Kind::Keys: return {bind_keys(item, is_outermost)};
    case ast::GroupItem::Kind::Cube:
      sets = {{}};
      for (const ast::GroupItem& part : item.parts) {
        sets = cross(sets, {bind_keys(part, false), {}}, item.span);
      }
      return sets;
    case ast::GroupItem::Kind::Rollup:
      check_set_count(item.parts.size() + 1, item.span);
      sets = {{}};
      for (const ast::GroupItem& part : item.parts) {
        sets.push_back(cross({sets.back()}, {bind_keys(part, false)}, item.span)[0]);
      }
      return sets;
    case ast::GroupItem::Kind::GroupingSets:
      for (const ast::GroupItem& part : item.parts) {
        for (KeySet& set : bind_item(part, false)) sets.push_back(std::move(set));
        check_set_count(sets.size(), item.span);
      }
      return sets;
  }
  WEIR_UNREACHABLE();
}

Grouping::KeySet Grouping::bind_keys(const ast::GroupItem& item, bool is_outermost) {
  KeySet set;
  for (const ast::ExpressionPtr& key : item.keys) {
    const auto* call = std::get_if<ast::Call>(&key->form);
    const std::optional<WindowKind> kind =
        call ? find_legacy_window(call->function.text) : std::nullopt;
    if (kind && is_outermost) {
      if (aggregation_.legacy_window)
        throw SqlError(key->span, "GROUP BY can have only one window");
      aggregation_.legacy_window = bind_legacy_window(*kind, *key, scope_, environment_);
      continue;
    }
    ExprPtr value = ExpressionBinder(scope_, environment_, "GROUP BY").bind(*key);
    set.push_back(find_key(*value).value_or(aggregation_.keys.size()));
    if (set.back() == aggregation_.keys.size()) aggregation_.keys.push_back(std::move(value));
    check_column_count(aggregation_.keys.size(), aggregation_.span);
  }
  return set;
}

std::optional<size_t> Grouping::find_key(const Expr& expr) const {
  for (size_t key = 0; key < aggregation_.keys.size(); ++key) {
    if (same_expr(*aggregation_.keys[key], expr)) return key;
  }
  return std::nullopt;
}

ExprPtr Grouping::add_aggregate(const ast::Expression& expression) {
  Aggregation::Call bound =
      ExpressionBinder(scope_, environment_, "another aggregate").bind_aggregate_call(expression);
  std::vector<Aggregation::Call>& calls = aggregation_.calls;
  const size_t index =
      std::ranges::find_if(calls, [&](const auto& other) { return same_call(other, bound); }) -
      calls.begin();
  if (index == calls.size()) calls.push_back(std::move(bound));
  check_column_count(calls.size(), aggregation_.span);
  return make_column(Origin::Group, kFirstCall + index, calls[index].aggregate.type,
                     expression.span);
}

// Looks the value up in an array that has it for each grouping set.
ExprPtr Grouping::bind_grouping(const ast::Call& call, const ast::Expression& expression) const {
  const std::string& name = call.function.text;
  if (expression.operands.empty() || expression.operands.size() > kMostGroupingArguments) {
    throw SqlError(expression.span,
                   fmt::format("{} takes 1 to {} keys", name, kMostGroupingArguments));
  }
  std::vector<int64_t> masks(aggregation_.sets.size());
  for (const ast::ExpressionPtr& operand : expression.operands) {
    const std::optional<size_t> key =
        find_key(*ExpressionBinder(scope_, environment_, name).bind(*operand));
    if (!key) throw SqlError(operand->span, fmt::format("{} takes only keys of GROUP BY", name));
    for (size_t set = 0; set < masks.size(); ++set) {
      masks[set] = masks[set] * 2 + (aggregation_.sets[set][*key] ? 0 : 1);
    }
  }
  std::vector<ExprPtr> values;
  values.reserve(masks.size());
  for (const int64_t mask : masks) values.push_back(make_integer(mask, Type::bigint()));
  const BindContext& context = environment_.context();
  const Span& span = expression.span;
  return make_call("ITEM",
                   {make_call("ARRAY", std::move(values), context, span),
                    make_column(Origin::Group, kSetNumber, Type::integer(), span)},
                   context, span);
}

ExprPtr Grouping::bind_window_bound(const ast::Call& call,
                                    const ast::Expression& expression) const {
  const auto [kind, bound] = *find_window_bound(call.function.text);
  const LegacyWindow named = bind_legacy_window(kind, expression, scope_, environment_);
  const std::optional<LegacyWindow>& grouped = aggregation_.legacy_window;
  if (!grouped || grouped->time_column != named.time_column ||
      !same_window(grouped->spec, named.spec)) {
    throw SqlError(expression.span, fmt::format("{} needs a {} with the same arguments in GROUP BY",
                                                call.function.text, window_kind_name(kind)));
  }
  if (bound == "PROCTIME" && named.time_column) {
    throw SqlError(expression.span,
                   fmt::format("{} needs a window on processing time", call.function.text),
                   fmt::format("use {}_ROWTIME", window_kind_name(kind)));
  }
  const size_t column = bound == "START" ? kWindowStart : bound == "END" ? kWindowEnd : kWindowTime;
  return make_column(Origin::Group, column, window_columns(named.spec)[column - kWindowStart].type,
                     expression.span);
}

}  // namespace weir
