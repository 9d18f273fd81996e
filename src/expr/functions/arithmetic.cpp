#include <algorithm>
#include <functional>

#include "base/divisor.h"
#include "expr/catalog.h"
#include "expr/functions/families.h"
#include "expr/functions/time_arithmetic.h"
#include "expr/type_rules.h"

namespace weir {
namespace {

constexpr RowError kDivisionByZero{"division by zero: {0} cannot be divided by {1}",
                                   "divide by NULLIF(divisor, 0) to get NULL instead"};

// Checks for two numbers, and returns the type in which they meet.
Type take_numbers(Call& call) {
  call.require_size(2);
  call.type_null_as(0, call.kind(1) == TypeKind::Null ? Type::integer() : call.type(1));
  call.type_null_as(1, call.type(0));
  call.require(call.type(0).is_numeric() && call.type(1).is_numeric());
  const Type type = *common_type(call.type(0), call.type(1));
  return type.is_floating() ? call.unify() : type;
}

int whole_digits(const Type& type) { return as_decimal(type).precision() - type.scale(); }

template <typename Operation>
BoundFunction floating_operation(const Type& type) {
  if (type.kind() == TypeKind::Double) {
    return every_row([](double a, double b) { return Operation()(a, b); });
  }
  return every_row([](double a, double b) -> double {
    return Operation()(static_cast<float>(a), static_cast<float>(b));
  });
}

// Integers wrap in their own width.
template <typename Operation>
BoundFunction binary_operation(const Type& type) {
  if (type.is_floating()) return floating_operation<Operation>(type);
  if (type.kind() == TypeKind::BigInt) {
    return every_row(
        [](uint64_t a, uint64_t b) { return static_cast<int64_t>(Operation()(a, b)); });
  }
  return every_row([bits = type.integer_bits()](uint64_t a, uint64_t b) {
    return wrap_integer(static_cast<int64_t>(Operation()(a, b)), bits);
  });
}

ExprPtr decimal_sum(Call& call, int sign) {
  const int a_scale = call.type(0).scale();
  const int b_scale = call.type(1).scale();
  const int scale = std::max(a_scale, b_scale);
  const int digits = std::max(whole_digits(call.type(0)), whole_digits(call.type(1))) + scale + 1;
  const Type type = fitted_decimal(digits, scale);
  if (digits > type.precision()) {
    return call.returns(type, per_row([=](Int128 a, Int128 b) {
                          return add_decimal(a, a_scale, sign * b, b_scale, type);
                        }));
  }
  const UInt128 a_factor = power_of_ten(scale - a_scale);
  const UInt128 b_factor = sign * power_of_ten(scale - b_scale);
  return call.returns(type, every_row([=](Int128 a, Int128 b) {
                        return static_cast<Int128>(a * a_factor + b * b_factor);
                      }));
}

ExprPtr decimal_product(Call& call) {
  const Type x = as_decimal(call.type(0));
  const Type y = as_decimal(call.type(1));
  const int digits = x.precision() + y.precision() + 1;
  const Type type = fitted_decimal(digits, x.scale() + y.scale());
  if (digits > type.precision()) {
    return call.returns(type, per_row([=](Int128 a, Int128 b) {
                          return multiply_decimal(a, x.scale(), b, y.scale(), type);
                        }));
  }
  return call.returns(type, every_row([](Int128 a, Int128 b) {
                        return static_cast<Int128>(static_cast<UInt128>(a) * b);
                      }));
}

// Finishes a division, which cannot fail if its divisor is a constant other than zero.
ExprPtr division(Call& call, const Type& type, BoundFunction bound) {
  if (const auto divisor = call.constant(1)) bound.can_fail = divisor->unscaled() == 0;
  return call.returns(type, std::move(bound));
}

ExprPtr decimal_division(Call& call, const Type& type, decltype(&divide_decimal) divide) {
  return division(
      call, type,
      per_row([type, divide, a_scale = call.type(0).scale(), b_scale = call.type(1).scale()](
                  Int128 a, Int128 b) -> RowResult<Int128> {
        if (b == 0) return kDivisionByZero;
        return divide(a, a_scale, b, b_scale, type);
      }));
}

Type take_signed(Call& call) {
  call.type_null_as(0, Type::integer());
  call.require(call.type(0).is_numeric() || is_interval(call.type(0)));
  return call.type(0);
}

ExprPtr bind_negation(Call& call) {
  const Type type = take_signed(call);
  if (type.is_floating()) return call.returns(type, every_row([](double x) { return -x; }));
  if (type.kind() == TypeKind::Decimal) {
    return call.returns(type, per_row([](Int128 x) { return -x; }));
  }
  return call.returns(type,
                      every_row([bits = type.is_integer() ? type.integer_bits() : 64](uint64_t x) {
                        return wrap_integer(static_cast<int64_t>(-x), bits);
                      }));
}

bool involves_interval(const Call& call) {
  return call.size() == 2 && (is_interval(call.type(0)) || is_interval(call.type(1)));
}

ExprPtr bind_add(Call& call) {
  if (call.size() == 1) {
    take_signed(call);
    return call.argument(0);
  }
  if (involves_interval(call)) return bind_interval_sum(call, 1);
  const Type type = take_numbers(call);
  if (type.kind() == TypeKind::Decimal) return decimal_sum(call, 1);
  return call.returns(type, binary_operation<std::plus<>>(type));
}

ExprPtr bind_subtract(Call& call) {
  if (call.size() == 1) return bind_negation(call);
  if (involves_interval(call)) return bind_interval_sum(call, -1);
  const Type type = take_numbers(call);
  if (type.kind() == TypeKind::Decimal) return decimal_sum(call, -1);
  return call.returns(type, binary_operation<std::minus<>>(type));
}

ExprPtr bind_multiply(Call& call) {
  if (involves_interval(call)) return bind_interval_product(call);
  const Type type = take_numbers(call);
  if (type.kind() == TypeKind::Decimal) return decimal_product(call);
  return call.returns(type, binary_operation<std::multiplies<>>(type));
}

// A constant integer is divided by with a multiplication, unless it is 0, 1 or -1.
std::optional<int64_t> plain_divisor(const Call& call) {
  const std::optional<Cell> divisor = call.constant(1);
  if (!divisor || (divisor->integer() >= -1 && divisor->integer() <= 1)) return std::nullopt;
  return divisor->integer();
}

ExprPtr bind_divide(Call& call) {
  const bool divides_interval = involves_interval(call) && call.type(1).is_integer();
  const Type type = divides_interval ? call.type(0) : take_numbers(call);
  if (type.is_floating()) return call.returns(type, floating_operation<std::divides<>>(type));
  if (type.kind() == TypeKind::Decimal) {
    const Type divisor = as_decimal(call.type(1));
    const int scale = std::max(6, call.type(0).scale() + divisor.precision() + 1);
    const int digits = whole_digits(call.type(0)) + divisor.scale() + scale;
    return decimal_division(call, fitted_decimal(digits, scale), divide_decimal);
  }
  if (const std::optional<int64_t> divisor = plain_divisor(call)) {
    return call.returns(
        type, every_row([by = SignedDivisor(*divisor)](int64_t a, int64_t) { return a / by; }));
  }
  const int bits = divides_interval ? 64 : type.integer_bits();
  return division(call, type, per_row([bits](int64_t a, int64_t b) -> RowResult<int64_t> {
                    if (b == 0) return kDivisionByZero;
                    // The least integer divided by -1 wraps.
                    if (b == -1) return wrap_integer(-static_cast<uint64_t>(a), bits);
                    return a / b;
                  }));
}

ExprPtr bind_remainder(Call& call) {
  const Type type = take_numbers(call);
  call.require(is_exact(type));
  if (type.kind() == TypeKind::Decimal) {
    const int scale = std::max(call.type(0).scale(), call.type(1).scale());
    const int digits = std::min(whole_digits(call.type(0)), whole_digits(call.type(1))) + scale;
    const Type result = scale == 0 ? as_decimal(call.type(1)) : Type::decimal(digits, scale);
    ExprPtr remainder = decimal_division(call, result, remainder_decimal);
    return scale == 0 ? call.nested_cast(std::move(remainder), call.type(1)) : remainder;
  }
  if (const std::optional<int64_t> divisor = plain_divisor(call)) {
    return call.returns(call.type(1),
                        every_row([by = SignedDivisor(*divisor), b = *divisor](int64_t a, int64_t) {
                          return a - a / by * b;
                        }));
  }
  return division(call, call.type(1), per_row([](int64_t a, int64_t b) -> RowResult<int64_t> {
                    if (b == 0) return kDivisionByZero;
                    return b == -1 ? 0 : a % b;
                  }));
}

}  // namespace

void add_arithmetic(FunctionCatalog& catalog) {
  catalog.start_family("Arithmetic");
  catalog.add_syntax("+", "number + number, time + interval or interval + interval",
                     "The sum. Adding months stops at the end of a shorter month.", bind_add);
  catalog.add_syntax("-", "-number, number - number, time - interval or interval - interval",
                     "The negative or the difference. For two times use TIMESTAMPDIFF.",
                     bind_subtract);
  catalog.add_syntax("*", "number * number or interval * integer", "The product.", bind_multiply);
  catalog.add_syntax("/", "number / number or interval / integer",
                     "The quotient, toward zero for integers. Only FLOAT and DOUBLE divide by 0.",
                     bind_divide);
  catalog.add_syntax("%", "a % b, for integers and DECIMAL", "The remainder, with the sign of a.",
                     bind_remainder);
  catalog.add("MOD(a, b), for integers and DECIMAL", "The same as a % b.", bind_remainder);
}

}  // namespace weir
