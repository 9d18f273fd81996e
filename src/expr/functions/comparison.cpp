#include <algorithm>
#include <functional>

#include "data/map_order.h"
#include "expr/catalog.h"
#include "expr/functions/families.h"
#include "expr/type_rules.h"

namespace weir {
namespace {

// Text is read as the date or time that it meets, and a DATE as its midnight.
Type aligned_with(const Type& type, const Type& other) {
  if (type.is_text() && (is_datetime(other) || other.kind() == TypeKind::Boolean)) {
    return Type(other.kind(), other.kind() == TypeKind::Time ? 3 : other.precision());
  }
  return type.kind() == TypeKind::Date && other.is_timestamp() ? other : type;
}

bool can_compare(const Type& a, const Type& b) {
  return common_type(aligned_with(a, b), aligned_with(b, a)).has_value();
}

// Maps are equal if they hold the same entries in any order.
bool are_equal(Cell a, Cell b) {
  if (!a.type().is_nested() || a.is_null() || b.is_null()) return compare_cells(a, b) == 0;
  if (a.type().kind() == TypeKind::Row) {
    for (size_t i = 0; i < a.type().fields().size(); ++i) {
      if (!are_equal(a.field(i), b.field(i))) return false;
    }
    return true;
  }
  const Elements left = a.elements();
  const Elements right = b.elements();
  if (left.size() != right.size()) return false;
  const size_t places = a.type().kind() == TypeKind::Map ? left.size() : 1;
  for (size_t i = 0; i < left.size(); ++i) {
    size_t shift = 0;
    while (shift < places && !are_equal(left[i], right[(i + shift) % left.size()])) ++shift;
    if (shift == places) return false;
  }
  return true;
}

// Brings both arguments to one type, unless both are text, or numbers that it could not hold.
void make_comparable(Call& call) {
  call.require_size(2);
  call.require(can_compare(call.type(0), call.type(1)));
  call.cast(0, aligned_with(call.type(0), call.type(1)));
  call.cast(1, aligned_with(call.type(1), call.type(0)));
  const Type a = call.type(0);
  const Type b = call.type(1);
  const Type common = common_type(a, b).value_or(a);
  if (a.is_text() && b.is_text()) return;
  if (a.is_integer() && b.is_integer()) return;
  if (is_exact(common) && common.scale() < std::max(a.scale(), b.scale())) return;
  call.unify();
}

template <typename Holds>
BoundFunction compare_with(const Type& a, const Type& b) {
  if (is_exact(a) && (a.scale() != b.scale() || a.layout() != b.layout())) {
    return per_row([a_scale = a.scale(), b_scale = b.scale()](Int128 x, Int128 y) {
      const auto order = compare_decimal(x, a_scale, y, b_scale);
      return Holds()((order > 0) - (order < 0), 0);
    });
  }
  if (holds_map(a)) {
    return build_rows(2, [](RowArguments row, ColumnBuilder& out) {
      out.append<uint8_t>(Holds()(are_equal(row[0], row[1]) ? 0 : 1, 0));
    });
  }
  if (a.is_nested()) {
    return build_rows(2, [](RowArguments row, ColumnBuilder& out) {
      const auto order = compare_cells(row[0], row[1]);
      out.append<uint8_t>(Holds()((order > 0) - (order < 0), 0));
    });
  }
  return visit_scalar(a.layout(), []<typename T>(T) {
    return every_row([](const T& x, const T& y) { return Holds()(x, y); });
  });
}

template <typename Holds>
ExprPtr bind_comparison(Call& call) {
  make_comparable(call);
  return call.returns(Type::boolean(), compare_with<Holds>(call.type(0), call.type(1)));
}

// The fields of ROW(a, b), or none for a row that is not written out.
std::vector<ExprPtr> written_fields(const ExprPtr& row) {
  if (row->function == "ROW") return row->arguments;
  std::vector<ExprPtr> fields;
  if (row->value && row->type.kind() == TypeKind::Row) {
    for (const ColumnPtr& field : row->value->children())
      fields.push_back(make_literal(field, row->span));
  }
  return fields;
}

// (a, b) = (c, d) means a = c AND b = d, which may be NULL. In other rows NULL is a value.
ExprPtr bind_equal(Call& call) {
  call.require_size(2);
  std::vector<ExprPtr> tests = written_fields(call.argument(0));
  const std::vector<ExprPtr> others = written_fields(call.argument(1));
  if (tests.empty() || tests.size() != others.size()) return bind_comparison<std::equal_to<>>(call);
  for (size_t i = 0; i < tests.size(); ++i) tests[i] = call.nested_call("=", {tests[i], others[i]});
  return tests.size() == 1 ? tests[0] : call.nested_call("AND", std::move(tests));
}

// Text is read as the kind of number that it meets. Flink allows that here, but not in = and <>.
template <typename Holds>
ExprPtr bind_ordering(Call& call) {
  call.require(call.size() == 2 && !holds_map(call.type(0)));
  for (const size_t i : {0, 1}) {
    const Type other = call.type(1 - i);
    if (!call.type(i).is_text() || !other.is_numeric()) continue;
    call.cast(i, other.is_integer()    ? Type::bigint()
                 : other.is_floating() ? other
                                       : Type::float64());
  }
  return bind_comparison<Holds>(call);
}

ExprPtr bind_distinct(Call& call) {
  make_comparable(call);
  auto differ = compare_with<std::not_equal_to<>>(call.type(0), call.type(1)).kernel;
  auto kernel = [differ = std::move(differ)](const Frame& frame) {
    const ColumnPtr values_differ = differ(frame);
    auto result = Column::make(frame.type, frame.rows);
    const auto out = result->mutable_values<uint8_t>();
    for (size_t row = 0; row < frame.rows; ++row) {
      out[row] = values_differ->is_null(row)
                     ? frame.argument(0).is_null(row) != frame.argument(1).is_null(row)
                     : values_differ->values<uint8_t>()[row];
    }
    return result;
  };
  return call.returns(Type::boolean(), {std::move(kernel)});
}

// Looks the first argument up among the others, which are constants stored as T.
template <typename T>
BoundFunction search_constants(const Call& call) {
  std::vector<T> sorted;
  for (size_t i = 1; i < call.size(); ++i) {
    sorted.push_back(call.constant(i)->column->template values<T>()[0]);
  }
  std::sort(sorted.begin(), sorted.end());
  // Long strings point into the constants, which the call keeps alive as its arguments.
  return per_row([sorted = std::move(sorted)](const T& value) {
    return std::binary_search(sorted.begin(), sorted.end(), value);
  });
}

bool lists_constants(const Call& call, bool (Type::*is_suitable)() const) {
  for (size_t i = 0; i < call.size(); ++i) {
    if (!(call.type(i).*is_suitable)() || (i > 0 && !call.constant(i))) return false;
  }
  return true;
}

// Whether an item of IN takes the type of the value, as it would not in value = item.
bool joins_list_as(const Type& item, const Type& value) {
  if (value.is_text()) return item.is_numeric();
  if (item.is_text()) return value.is_numeric();
  return value.kind() == TypeKind::Float && item.kind() == TypeKind::Decimal;
}

ExprPtr bind_in(Call& call) {
  constexpr size_t kLongList = 8;
  call.require_size(2, Call::kAnyNumber);
  for (size_t i = 1; i < call.size(); ++i) {
    if (joins_list_as(call.type(i), call.type(0)))
      call.cast(i, call.type(0).is_text() ? Type::string() : call.type(0));
  }
  if (call.size() > kLongList && lists_constants(call, &Type::is_integer)) {
    return call.returns(Type::boolean(), search_constants<int64_t>(call));
  }
  if (call.size() > kLongList && lists_constants(call, &Type::is_text)) {
    return call.returns(Type::boolean(), search_constants<StringView>(call));
  }
  std::vector<ExprPtr> tests;
  for (size_t i = 1; i < call.size(); ++i) {
    call.require(can_compare(call.type(0), call.type(i)));
    tests.push_back(call.nested_call("=", {call.argument(0), call.argument(i)}));
  }
  return tests.size() == 1 ? tests[0] : call.nested_call("OR", std::move(tests));
}

}  // namespace

void add_comparisons(FunctionCatalog& catalog) {
  catalog.start_family("Comparison");
  catalog.add_syntax("=", "a = b, for two values of like type",
                     "Whether they are equal. Text that meets a date or time is read as one.",
                     bind_equal);
  catalog.add_syntax("<>", "a <> b, for two values of like type", "Whether they differ.",
                     bind_comparison<std::not_equal_to<>>);
  catalog.add_syntax(
      "<", "a < b, for two values of like type",
      "Whether a is less. Text is ordered by code point, or read as the number that it meets.",
      bind_ordering<std::less<>>);
  catalog.add_syntax("<=", "a <= b, for two values of like type", "Whether a is less or equal.",
                     bind_ordering<std::less_equal<>>);
  catalog.add_syntax(">", "a > b, for two values of like type", "Whether a is greater.",
                     bind_ordering<std::greater<>>);
  catalog.add_syntax(">=", "a >= b, for two values of like type", "Whether a is greater or equal.",
                     bind_ordering<std::greater_equal<>>);
  catalog.add_syntax("IS DISTINCT FROM", "a IS [NOT] DISTINCT FROM b",
                     "Whether they differ, taking NULL as a value. Never NULL.", bind_distinct);
  catalog.add_syntax("IN", "x [NOT] IN (a, b, ...)",
                     "Whether x equals one of them. NULL if it does not and one of them is NULL.",
                     bind_in);
}

}  // namespace weir
