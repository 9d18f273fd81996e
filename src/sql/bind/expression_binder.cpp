#include "sql/bind/expression_binder.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "expr/kernel.h"
#include "plan/projection.h"
#include "sql/bind/grouping.h"
#include "sql/bind/literals.h"
#include "sql/bind/origin.h"
#include "sql/bind/over.h"
#include "sql/bind/select_list.h"
#include "sql/bind/subqueries.h"
#include "sql/bind/windows.h"
#include "sql/limits.h"
#include "sql/refusal.h"

namespace weir {
namespace {

constexpr std::string_view kRankings[] = {"ROW_NUMBER", "RANK", "DENSE_RANK"};
constexpr std::string_view kNeighbours[] = {"LAG", "LEAD"};
// Flink's, which an unknown-function error would make the user doubt.
constexpr std::string_view kUnsupportedFunctions[] = {
    "APPROX_COUNT_DISTINCT",
    "CUME_DIST",
    "CURRENT_DATABASE",
    "GROUP_ID",
    "ML_PREDICT",
    "NTILE",
    "OBJECT_OF",
    "OBJECT_UPDATE",
    "PARSE_JSON",
    "PERCENT_RANK",
    "SOURCE_WATERMARK",
    "TRY_PARSE_JSON",
    "VECTOR_SEARCH",
};

bool is_among(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// Throws for a name that is no function, as make_call() would, but knowing aggregates too.
void check_function_name(const ast::Name& function, const Environment& environment) {
  static const std::vector<std::string> builtin = [] {
    std::vector<std::string> names = scalar_function_names();
    for (std::string& name : aggregate_function_names()) names.push_back(std::move(name));
    return names;
  }();
  if (std::ranges::count(builtin, function.text) > 0 || environment.user_function(function.text))
    return;
  if (is_among(function.text, kUnsupportedFunctions))
    throw unsupported(function.span, function.text);
  if (is_among(function.text, kRankings)) {
    throw SqlError(function.span, fmt::format("{} needs OVER", function.text));
  }
  if (find_legacy_window(function.text)) {
    throw SqlError(function.span, fmt::format("{} is no value", function.text),
                   "it stands in FROM, or by itself in GROUP BY");
  }
  std::vector<std::string> known = builtin;
  for (const auto& [name, own] : environment.user_functions()) known.push_back(name);
  const std::string hint = did_you_mean(function.text, known);
  throw SqlError(function.span, fmt::format("there is no function {}", quote(function.span.text())),
                 hint.empty() ? "docs/functions.md lists those that Weir has" : hint);
}

// The traits of a column that is yet to be computed are not known.
bool may_be_time_attribute(const Expr& value, const Scope& scope) {
  if (value.kind != Expr::Kind::Column || !value.type.is_timestamp()) return false;
  return origin_of(value) != Origin::Input ||
         traits_of(value, scope.columns()).time != TimeAttribute::None;
}

}  // namespace

ExprPtr ExpressionBinder::bind(const ast::Expression& expression) const {
  ExprPtr value = bind_form(expression);
  check_type_size(value->type, expression.span);
  return value;
}

std::vector<ExprPtr> ExpressionBinder::bind(std::span<const ast::ExpressionPtr> expressions) const {
  std::vector<ExprPtr> values;
  values.reserve(expressions.size());
  for (const ast::ExpressionPtr& expression : expressions) values.push_back(bind(*expression));
  return values;
}

ExprPtr ExpressionBinder::bind_condition(const ast::Expression& expression) const {
  ExprPtr value = bind(expression);
  if (value->type.kind() == TypeKind::Null) return make_null(Type::boolean());
  if (value->type.kind() == TypeKind::Boolean) return value;
  throw SqlError(expression.span,
                 fmt::format("{} needs a BOOLEAN, not {}", clause_, value->type.to_string()),
                 "compare the value with something");
}

Aggregation::Call ExpressionBinder::bind_aggregate_call(const ast::Expression& expression) const {
  const auto& call = std::get<ast::Call>(expression.form);
  const std::string& name = call.function.text;
  const UserFunction* own = environment_.user_function(name);
  std::vector<ExprPtr> arguments = bind(expression.operands);
  Aggregation::Call bound{
      own ? own->bind_aggregate(std::move(arguments), expression.span)
          : bind_aggregate(name, std::move(arguments), environment_.context(), expression.span),
      call.distinct && name != "MIN" && name != "MAX"};
  ExpressionBinder filter_binder = *this;
  filter_binder.clause_ = "FILTER";
  if (call.filter) bound.filter = filter_binder.bind_condition(*call.filter);
  return bound;
}

ExprPtr ExpressionBinder::bind_form(const ast::Expression& expression) const {
  const auto& [form, operands, span, depth, terms] = expression;
  const BindContext& context = environment_.context();
  if (const auto* path = std::get_if<ast::Path>(&form)) return bind_path(*path);
  if (const auto* call = std::get_if<ast::Call>(&form)) return bind_call(*call, expression);
  if (const auto* op = std::get_if<ast::Operator>(&form)) {
    return make_call(op->name, bind(operands), context, span);
  }
  if (const auto* cast = std::get_if<ast::Cast>(&form)) {
    const CastMode mode = cast->is_try ? CastMode::Try : CastMode::Explicit;
    ExprPtr value = bind(*operands[0]);
    if (value->type == cast->type && may_be_time_attribute(*value, scope_)) {
      // The call converts nothing, but ends the attribute. The optimizer removes it.
      return make_bound_call("CAST", {std::move(value)}, cast->type, same_values(), span);
    }
    return make_cast(std::move(value), cast->type, mode, context, span);
  }
  if (const auto* access = std::get_if<ast::FieldAccess>(&form)) {
    return bind_field(bind(*operands[0]), access->field, span);
  }
  if (const auto* subquery = std::get_if<ast::Subquery>(&form)) {
    return bind_subquery(*subquery, expression);
  }
  if (const auto* typed = std::get_if<ast::TypedLiteral>(&form)) {
    return bind_literal(*typed, context, span);
  }
  if (const auto* interval = std::get_if<ast::IntervalLiteral>(&form)) {
    return bind_literal(*interval, span);
  }
  return bind_literal(std::get<ast::Literal>(form), span);
}

ExprPtr ExpressionBinder::bind_path(const ast::Path& path) const {
  const std::span<const ast::Name> names = path.names;
  const Span& start = names[0].span;
  // The one function that needs no parentheses and is no reserved word.
  if (names.size() == 1 && equals_ignoring_case(start.text(), "PI") && !scope_.find(names[0])) {
    return make_call("PI", {}, environment_.context(), start);
  }
  if (aliases_ && names.size() == 1 && (aliases_come_first_ || !scope_.knows(names))) {
    if (const ExprPtr value = aliases_->find(names[0])) return value;
  }
  auto [value, names_used] = find_column(scope_, names, environment_);
  for (const ast::Name& field : names.subspan(names_used)) {
    value = bind_field(std::move(value), field, start.through(field.span));
  }
  return value;
}

ExprPtr ExpressionBinder::bind_subquery(const ast::Subquery& subquery,
                                        const ast::Expression& expression) const {
  Subqueries* subqueries = scope_.subqueries();
  if (!subqueries) throw unsupported(expression.span, fmt::format("a subquery in {}", clause_));
  return subqueries->bind(subquery, bind(expression.operands), scope_, expression.span);
}

ExprPtr ExpressionBinder::bind_field(ExprPtr row, const ast::Name& field, const Span& span) const {
  const Type& type = row->type;
  if (type.kind() != TypeKind::Row) {
    throw SqlError(field.span,
                   fmt::format("{} has no field {}", type.to_string(), quote(field.text)),
                   type.is_nested() ? "pick an element with [...]" : "only a ROW has fields");
  }
  if (!find_field(type.fields(), field.text)) {
    throw SqlError(field.span, fmt::format("this ROW has no field {}", quote(field.text)),
                   suggest_name(field.text, field_names(type.fields()), "fields"));
  }
  return make_call("FIELD", {std::move(row), make_text(field.text, field.span)},
                   environment_.context(), span);
}

ExprPtr ExpressionBinder::bind_call(const ast::Call& call,
                                    const ast::Expression& expression) const {
  const std::string& name = call.function.text;
  if ((call.distinct || call.filter) && !environment_.is_aggregate(name)) {
    if (!Grouping::handles(name, environment_) && !is_among(name, kRankings))
      check_function_name(call.function, environment_);
    throw SqlError(expression.span, fmt::format("{} is no aggregate, so it takes no {}", name,
                                                call.distinct ? "DISTINCT" : "FILTER"));
  }
  if (call.over) return bind_over(call, expression);
  if (is_among(name, kNeighbours)) {
    throw SqlError(call.function.span, fmt::format("{} needs OVER", name));
  }
  if (!Grouping::handles(name, environment_)) return bind_scalar_call(call, expression);
  if (grouping_) return grouping_->bind_call(call, expression);
  throw SqlError(
      expression.span,
      fmt::format("{}{} cannot stand in {}",
                  environment_.is_aggregate(name) ? "the aggregate " : "", name, clause_),
      clause_ == "WHERE" ? "filter groups with HAVING"
                         : "compute it in a subquery, and use its column here");
}

ExprPtr ExpressionBinder::bind_scalar_call(const ast::Call& call,
                                           const ast::Expression& expression) const {
  if (is_processing_time(expression)) {
    return make_call("CURRENT_TIMESTAMP", bind(expression.operands), environment_.context(),
                     expression.span);
  }
  check_function_name(call.function, environment_);
  std::vector<ExprPtr> arguments = bind(expression.operands);
  if (const UserFunction* own = environment_.user_function(call.function.text)) {
    return own->bind_scalar(std::move(arguments), expression.span);
  }
  if (call.function.text == "CURRENT_WATERMARK" && arguments.size() == 1) {
    const ColumnTraits traits = traits_of(*arguments[0], scope_.columns());
    const Span& span = expression.operands[0]->span;
    require_time_attribute(traits, arguments[0]->type, span, scope_.columns());
    if (traits.time == TimeAttribute::Processing) {
      throw SqlError(span, "processing time has no watermark", "use a column that has a WATERMARK");
    }
  }
  return make_call(call.function.text, std::move(arguments), environment_.context(),
                   expression.span);
}

ExprPtr ExpressionBinder::bind_over(const ast::Call& call,
                                    const ast::Expression& expression) const {
  const std::string& name = call.function.text;
  if (!windows_) {
    throw SqlError(expression.span, fmt::format("OVER cannot stand in {}", clause_),
                   clause_ == "WHERE" || clause_ == "HAVING"
                       ? "filter on it with QUALIFY"
                       : "compute it in a subquery, and use its column here");
  }
  if (!environment_.is_aggregate(name) && !is_among(name, kRankings)) {
    check_function_name(call.function, environment_);
    throw SqlError(expression.span, fmt::format("{} is no aggregate, so it takes no OVER", name));
  }
  ExpressionBinder inner = *this;
  inner.clause_ = "an OVER window";
  inner.windows_ = nullptr;
  return windows_->bind_call(expression, inner);
}

bool is_processing_time(const ast::Expression& expression) {
  const auto* call = std::get_if<ast::Call>(&expression.form);
  return call && call->function.text == "PROCTIME";
}

}  // namespace weir
