#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "data/type.h"
#include "weir/detail/shape.h"

namespace weir {

// A shape, with all that converting its values would otherwise work out for each batch.
struct PackedLayout {
  using Kind = detail::Shape::Kind;

  // A struct with a part for each column of schema_of(shape). `labels` may be empty.
  static PackedLayout of_columns(const detail::Shape& shape, std::vector<std::string> labels);

  // Returns the end of the value that starts at `in`.
  const char* skip(const char* in) const {
    return fixed_bytes ? in + *fixed_bytes : skip_parts(in);
  }
  const char* skip_parts(const char* in) const;

  Kind kind =
      Kind::Struct;   // Never Map, which is a list of structs. Never Bytes, which is as Text.
  uint32_t size = 0;  // As the shape's.
  Type type;
  std::optional<size_t> fixed_bytes;  // If all its values take the same.
  std::vector<PackedLayout> parts;
  std::string label;  // For messages: "an element of column 'tags'".
};

// Reads or writes a number of a packed value, and moves past it.
template <typename T>
T take_packed(const char*& in) {
  T value;
  std::memcpy(&value, in, sizeof value);
  in += sizeof value;
  return value;
}
template <typename T>
void put_packed(char*& out, T value) {
  char* const place = out;
  out += sizeof value;
  std::memcpy(place, &value, sizeof value);
}

// Calls `visit(T{})` with the C++ type of a Signed, Unsigned or Change.
template <typename Visit>
auto visit_integer(const PackedLayout& layout, Visit visit) {
  const bool is_signed = layout.kind == PackedLayout::Kind::Signed;
  switch (layout.size) {
    case 8: return is_signed ? visit(int64_t{}) : visit(uint64_t{});
    case 4: return is_signed ? visit(int32_t{}) : visit(uint32_t{});
    case 2: return is_signed ? visit(int16_t{}) : visit(uint16_t{});
    default: return is_signed ? visit(int8_t{}) : visit(uint8_t{});
  }
}

}  // namespace weir
