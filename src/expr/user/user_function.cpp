#include "expr/user/user_function.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "base/user_code.h"
#include "expr/kernel.h"
#include "expr/user/packed_arguments.h"
#include "expr/user/user_aggregate.h"

namespace weir {
namespace {

// A RowError's message is a format.
std::string with_braces_doubled(std::string_view text) {
  std::string doubled;
  for (const char c : text) doubled.append(c == '{' || c == '}' ? 2 : 1, c);
  return doubled;
}

class ScalarKernel {
 public:
  explicit ScalarKernel(const UserFunction& function)
      : function_(function), arguments_(*function.type) {}

  ColumnPtr operator()(const Frame& frame) {
    rows_.clear();
    for (uint32_t row = 0; row < frame.rows; ++row) {
      if (frame.reaches(row) && arguments_.takes(frame.arguments, row)) rows_.push_back(row);
    }
    try {
      return call(frame, rows_);
    } catch (const RunError&) {
      return fail_at_first_misfit(frame);
    }
  }

 private:
  // Throws RunError if an argument or a result does not fit.
  ColumnPtr call(const Frame& frame, Rows rows) {
    const PackedValues values = arguments_.pack(frame.arguments, rows);
    PackedArguments::Results results;
    for (size_t i = 0; i < rows.size(); ++i) {
      while (results.size() < rows[i]) results.add_null();
      try {
        function_.type->call(values.starts[i], results.next());
      } catch (...) {
        return fail(frame, rows[i], cause_of_exception(), "its code is at " + function_.place);
      }
    }
    while (results.size() < frame.rows) results.add_null();
    return arguments_.column_of(results);
  }

  ColumnPtr fail_at_first_misfit(const Frame& frame) {
    for (const uint32_t& row : rows_) {
      try {
        if (ColumnPtr nulls = call(frame, {&row, 1}); !frame.failures.empty()) return nulls;
      } catch (const RunError& error) {
        return fail(frame, row, error.message, error.hint);
      }
    }
    throw RunError(fmt::format("{} gives different results for the same arguments", function_.name),
                   "a function's result must depend on its arguments alone", function_.place);
  }

  ColumnPtr fail(const Frame& frame, size_t row, std::string_view cause, std::string hint) {
    constexpr std::string_view kShown[] = {"{0}", "{1}", "{2}", "{3}", "..."};
    const auto shown = std::span(kShown).first(std::min(frame.arguments.size(), std::size(kShown)));
    message_ = fmt::format("{}({}) failed: {}", function_.name, fmt::join(shown, ", "),
                           with_braces_doubled(cause));
    hint_ = std::move(hint);
    error_ = {message_, hint_};
    frame.failures.push_back({row, &error_});
    PackedArguments::Results nulls;
    while (nulls.size() < frame.rows) nulls.add_null();
    return arguments_.column_of(nulls);
  }

  UserFunction function_;
  PackedArguments arguments_;
  std::vector<uint32_t> rows_;
  // The evaluator reads these before it runs the kernel again.
  std::string message_;
  std::string hint_;
  RowError error_;
};

}  // namespace

bool UserFunction::is_aggregate() const { return type->state != nullptr; }

std::string UserFunction::usage() const {
  std::vector<std::string> types;
  for (const Field& parameter : schema_of(type->arguments))
    types.push_back(parameter.type.to_string());
  return fmt::format("{}({}) -> {}", name, fmt::join(types, ", "),
                     sql_type_of(type->result).to_string());
}

std::vector<ExprPtr> UserFunction::cast_arguments(std::vector<ExprPtr> arguments,
                                                  const Span& span) const {
  const std::vector<detail::Shape>& parameters = type->arguments.parts;
  std::vector<std::string> given;
  bool fit = arguments.size() == parameters.size();
  for (ExprPtr& argument : arguments) {
    given.push_back(argument->type.to_string());
    if (fit) argument = cast_to_pack(argument, parameters[given.size() - 1], span);
    fit = fit && argument;
  }
  if (fit) return arguments;
  throw SqlError(
      span,
      fmt::format("{} cannot take {}", name, given.empty() ? "no argument" : list_of(given, "and")),
      fmt::format("it is {}, from {}", usage(), place));
}

ExprPtr UserFunction::bind_scalar(std::vector<ExprPtr> arguments, const Span& span) const {
  return make_bound_call(name, cast_arguments(std::move(arguments), span),
                         sql_type_of(type->result),
                         {.kernel = ScalarKernel(*this), .can_fail = true, .costly = true}, span);
}

BoundAggregate UserFunction::bind_aggregate(std::vector<ExprPtr> arguments,
                                            const Span& span) const {
  arguments = cast_arguments(std::move(arguments), span);
  if (arguments.size() > 1) arguments = {make_call("ROW", std::move(arguments), {}, span)};
  return {name, sql_type_of(type->result), std::move(arguments), {}, make_user_aggregate(*this)};
}

ExprPtr cast_to_pack(ExprPtr value, const detail::Shape& shape, const Span& span) {
  const Type type = type_to_pack(value->type, shape);
  const bool would_round = type.kind() == TypeKind::Decimal &&
                           value->type.kind() == TypeKind::Decimal && value->type != type;
  if (would_round) return nullptr;
  try {
    return make_cast(std::move(value), type, CastMode::Assignment, {}, span);
  } catch (const SqlError&) {
    return nullptr;
  }
}

}  // namespace weir
