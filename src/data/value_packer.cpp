#include <algorithm>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "data/packed_layout.h"
#include "data/packed_values.h"
#include "weir/detail/packing.h"

namespace weir {
namespace {

using Kind = PackedLayout::Kind;
using Places = std::span<char*>;

void require_values(const PackedLayout& layout, const Column& column, Rows rows) {
  if (!column.may_have_nulls()) return;
  if (std::ranges::none_of(rows, [&](uint32_t row) { return column.is_null(row); })) return;
  throw RunError(fmt::format("{} is NULL, which its C++ type cannot hold", layout.label),
                 "make that a std::optional; or in SQL use COALESCE, or leave such rows out");
}

std::vector<uint32_t> rows_with_values(const Column& column, Rows rows) {
  std::vector<uint32_t> present;
  present.reserve(rows.size());
  for (const uint32_t row : rows) {
    if (!column.is_null(row)) present.push_back(row);
  }
  return present;
}

// The rows of the child that these lists hold.
std::vector<uint32_t> elements_of(const Column& lists, Rows rows) {
  std::vector<uint32_t> elements;
  for (const uint32_t row : rows) {
    const ListRange range = lists.values<ListRange>()[row];
    elements.resize(elements.size() + range.size);
    std::iota(elements.end() - range.size, elements.end(), range.offset);
  }
  return elements;
}

void add_sizes(const PackedLayout& layout, const Column& column, Rows rows,
               std::span<size_t> sizes);

std::vector<size_t> sizes_of(const PackedLayout& layout, const Column& column, Rows rows) {
  std::vector<size_t> sizes(rows.size());
  add_sizes(layout, column, rows, sizes);
  return sizes;
}

void add_optional_sizes(const PackedLayout& layout, const Column& column, Rows rows,
                        std::span<size_t> sizes) {
  for (size_t& size : sizes) ++size;
  if (!column.may_have_nulls()) return add_sizes(layout.parts[0], column, rows, sizes);
  const auto inner = sizes_of(layout.parts[0], column, rows_with_values(column, rows));
  for (size_t i = 0, next = 0; i < rows.size(); ++i) {
    if (!column.is_null(rows[i])) sizes[i] += inner[next++];
  }
}

void add_list_sizes(const PackedLayout& layout, const Column& column, Rows rows,
                    std::span<size_t> sizes) {
  const auto inner = sizes_of(layout.parts[0], *column.child(0), elements_of(column, rows));
  auto next = inner.begin();
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t count = column.values<ListRange>()[rows[i]].size;
    if (layout.size != 0 && count != layout.size) {
      throw RunError(fmt::format("{} has {}, and its std::array has {}", layout.label,
                                 counted(count, "element"), layout.size),
                     "make that a std::vector; or in SQL leave such rows out, by CARDINALITY");
    }
    sizes[i] += std::accumulate(next, next + count, sizeof(uint32_t));
    next += count;
  }
}

// This is also where NULLs and the lengths of arrays are checked.
void add_sizes(const PackedLayout& layout, const Column& column, Rows rows,
               std::span<size_t> sizes) {
  if (layout.kind == Kind::Optional) return add_optional_sizes(layout, column, rows, sizes);
  require_values(layout, column, rows);
  if (layout.kind == Kind::List) {
    add_list_sizes(layout, column, rows, sizes);
  } else if (layout.kind == Kind::Struct) {
    for (size_t i = 0; i < layout.parts.size(); ++i) {
      add_sizes(layout.parts[i], *column.child(i), rows, sizes);
    }
  } else if (layout.kind == Kind::Text) {
    const auto texts = column.values<StringView>();
    for (size_t i = 0; i < rows.size(); ++i) sizes[i] += sizeof(uint32_t) + texts[rows[i]].size();
  } else {
    const size_t bytes = layout.fixed_bytes.value_or(0);
    for (size_t& size : sizes) size += bytes;
  }
}

template <typename To, typename From>
void write_numbers(std::span<const From> values, Rows rows, Places places) {
  for (size_t i = 0; i < rows.size(); ++i) put_packed(places[i], static_cast<To>(values[rows[i]]));
}

[[noreturn]] void fail_for_range(const PackedLayout& layout, Int128 value, Int128 least,
                                 Int128 most) {
  throw RunError(
      fmt::format("{} is {}, and its C++ type holds {} to {}", layout.label, value, least, most),
      "use a wider type in C++; or in SQL leave such rows out");
}

template <typename To, typename From>
void write_integers(const PackedLayout& layout, std::span<const From> values, Rows rows,
                    Places places) {
  // NOLINTBEGIN(bugprone-signed-char-misuse): an int8_t is a number here.
  const Int128 least = std::numeric_limits<To>::min();
  const Int128 most = layout.kind == Kind::Change ? static_cast<To>(RowKind::Delete)
                                                  : std::numeric_limits<To>::max();
  // NOLINTEND(bugprone-signed-char-misuse)
  for (size_t i = 0; i < rows.size(); ++i) {
    const From value = values[rows[i]];
    if (value < least || value > most) [[unlikely]] {
      fail_for_range(layout, value, least, most);
    }
    put_packed(places[i], static_cast<To>(value));
  }
}

void write_texts(std::span<const StringView> texts, Rows rows, Places places) {
  for (size_t i = 0; i < rows.size(); ++i) {
    places[i] = detail::pack(places[i], texts[rows[i]].view());
  }
}

void write_values(const PackedLayout& layout, const Column& column, Rows rows, Places places);

void write_optionals(const PackedLayout& layout, const Column& column, Rows rows, Places places) {
  for (size_t i = 0; i < rows.size(); ++i) put_packed(places[i], !column.is_null(rows[i]));
  if (!column.may_have_nulls()) return write_values(layout.parts[0], column, rows, places);
  std::vector<char*> inner;
  inner.reserve(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!column.is_null(rows[i])) inner.push_back(places[i]);
  }
  write_values(layout.parts[0], column, rows_with_values(column, rows), inner);
  for (size_t i = 0, next = 0; i < rows.size(); ++i) {
    if (!column.is_null(rows[i])) places[i] = inner[next++];
  }
}

void write_lists(const PackedLayout& layout, const Column& column, Rows rows, Places places) {
  const std::vector<uint32_t> elements = elements_of(column, rows);
  const std::vector<size_t> sizes = sizes_of(layout.parts[0], *column.child(0), elements);
  std::vector<char*> inner(elements.size());
  for (size_t i = 0, next = 0; i < rows.size(); ++i) {
    const uint32_t count = column.values<ListRange>()[rows[i]].size;
    put_packed(places[i], count);
    for (const size_t end = next + count; next < end; ++next) {
      inner[next] = places[i];
      places[i] += sizes[next];
    }
  }
  write_values(layout.parts[0], *column.child(0), elements, inner);
}

void write_values(const PackedLayout& layout, const Column& column, Rows rows, Places places) {
  switch (layout.kind) {
    case Kind::Bool: return write_numbers<uint8_t>(column.values<uint8_t>(), rows, places);
    case Kind::Signed:
    case Kind::Unsigned:
    case Kind::Change:
      return visit_integer(layout, [&]<typename T>(T) {
        if (column.type().layout() == Layout::Int128) {
          write_integers<T>(layout, column.values<Int128>(), rows, places);
        } else {
          write_integers<T>(layout, column.values<int64_t>(), rows, places);
        }
      });
    case Kind::Float:
      if (layout.size == sizeof(float)) {
        return write_numbers<float>(column.values<double>(), rows, places);
      }
      return write_numbers<double>(column.values<double>(), rows, places);
    case Kind::Instant:
    case Kind::Interval: return write_numbers<int64_t>(column.values<int64_t>(), rows, places);
    case Kind::Text: return write_texts(column.values<StringView>(), rows, places);
    case Kind::Optional: return write_optionals(layout, column, rows, places);
    case Kind::List: return write_lists(layout, column, rows, places);
    case Kind::Struct:
      for (size_t i = 0; i < layout.parts.size(); ++i) {
        write_values(layout.parts[i], *column.child(i), rows, places);
      }
      return;
    default: WEIR_UNREACHABLE();
  }
}

}  // namespace

ValuePacker::ValuePacker(const detail::Shape& shape, std::vector<std::string> labels)
    : layout_(std::make_shared<PackedLayout>(PackedLayout::of_columns(shape, std::move(labels)))) {}

std::vector<size_t> ValuePacker::measure(std::span<const ColumnPtr> columns, Rows rows) const {
  WEIR_ASSERT(columns.size() == layout_->parts.size());
  std::vector<size_t> sizes(rows.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    add_sizes(layout_->parts[i], *columns[i], rows, sizes);
  }
  return sizes;
}

void ValuePacker::write(std::span<const ColumnPtr> columns, Rows rows, Places places) const {
  for (size_t i = 0; i < columns.size(); ++i) {
    write_values(layout_->parts[i], *columns[i], rows, places);
  }
}

PackedValues ValuePacker::pack(std::span<const ColumnPtr> columns, Rows rows) const {
  const std::vector<size_t> sizes = measure(columns, rows);
  PackedValues values{Buffer(std::reduce(sizes.begin(), sizes.end()))};
  std::vector<char*> places(rows.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), places.begin(), values.bytes.data());
  values.starts.assign(places.begin(), places.end());
  write(columns, rows, places);
  return values;
}

PackedValues ValuePacker::pack(std::span<const ColumnPtr> columns, size_t count) const {
  std::vector<uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return pack(columns, rows);
}

}  // namespace weir
