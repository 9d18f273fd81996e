#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "expr/aggregate.h"
#include "expr/expr.h"

namespace weir {

namespace detail {
class FunctionType;
struct Shape;
}  // namespace detail

// A scalar or aggregate function that is written in C++. The bind methods throw SqlError for
// unsuitable arguments.
struct UserFunction {
  bool is_aggregate() const;
  // "NAME(BIGINT, STRING) -> DOUBLE".
  std::string usage() const;

  ExprPtr bind_scalar(std::vector<ExprPtr> arguments, const Span& span) const;
  BoundAggregate bind_aggregate(std::vector<ExprPtr> arguments, const Span& span) const;

  std::string name;  // In upper case.
  std::string place;
  std::shared_ptr<const detail::FunctionType> type;

 private:
  std::vector<ExprPtr> cast_arguments(std::vector<ExprPtr> arguments, const Span& span) const;
};

using UserFunctions = std::map<std::string, UserFunction, std::less<>>;

// The value as a ValuePacker takes it for `shape`. Null if that would take an explicit CAST. A
// TIMESTAMP is read as UTC, as its watermark is.
ExprPtr cast_to_pack(ExprPtr value, const detail::Shape& shape, const Span& span);

}  // namespace weir
