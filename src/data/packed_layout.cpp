#include "data/packed_layout.h"

#include <bit>

#include "base/text.h"
#include "data/packed_values.h"

namespace weir {
namespace {

using detail::Shape;
using Kind = Shape::Kind;

Type integer_of(size_t bytes) {
  if (bytes > sizeof(int64_t)) return Type::decimal(20, 0);
  return Type(static_cast<TypeKind>(static_cast<int>(TypeKind::TinyInt) + std::countr_zero(bytes)));
}

std::optional<size_t> fixed_bytes_of(const PackedLayout& layout) {
  switch (layout.kind) {
    case Kind::Bool:
    case Kind::Change: return 1;
    case Kind::Signed:
    case Kind::Unsigned:
    case Kind::Float: return layout.size;
    case Kind::Instant:
    case Kind::Interval: return sizeof(int64_t);
    case Kind::Struct: {
      size_t total = 0;
      for (const PackedLayout& part : layout.parts) {
        if (!part.fixed_bytes) return std::nullopt;
        total += *part.fixed_bytes;
      }
      return total;
    }
    default: return std::nullopt;
  }
}

PackedLayout whole_of(Kind kind, uint32_t size, Type type, std::vector<PackedLayout> parts,
                      std::string label) {
  PackedLayout layout{kind, size, std::move(type), {}, std::move(parts), std::move(label)};
  layout.fixed_bytes = fixed_bytes_of(layout);
  return layout;
}

PackedLayout layout_of(const Shape& shape, const std::string& label) {
  const Type type = sql_type_of(shape);
  std::vector<PackedLayout> parts;
  if (shape.kind == Kind::Map) {
    parts.push_back(whole_of(Kind::Struct, 0, type.element(),
                             {layout_of(shape.parts[0], "a key of " + label),
                              layout_of(shape.parts[1], "a value of " + label)},
                             "an entry of " + label));
    return whole_of(Kind::List, 0, type, std::move(parts), label);
  }
  parts.reserve(shape.parts.size());
  for (const Shape& part : shape.parts) {
    const std::string role = shape.kind == Kind::Struct ? "field " + quote(part.name) + " of "
                             : shape.kind == Kind::List ? "an element of "
                                                        : "";
    parts.push_back(layout_of(part, role + label));
  }
  return whole_of(shape.kind == Kind::Bytes ? Kind::Text : shape.kind, shape.size, type,
                  std::move(parts), label);
}

}  // namespace

Type sql_type_of(const Shape& shape) {
  switch (shape.kind) {
    case Kind::Bool: return Type::boolean();
    case Kind::Signed: return integer_of(shape.size);
    case Kind::Unsigned: return integer_of(size_t{2} * shape.size);
    case Kind::Float: return shape.size == sizeof(float) ? Type(TypeKind::Float) : Type::float64();
    case Kind::Text: return Type::string();
    case Kind::Bytes: return Type::bytes();
    case Kind::Instant: return Type::timestamp_ltz(3);
    case Kind::Interval: return Type(TypeKind::IntervalDayTime);
    case Kind::Change: return Type(TypeKind::TinyInt);
    case Kind::Optional: return sql_type_of(shape.parts[0]);
    case Kind::List: return Type::array(sql_type_of(shape.parts[0]));
    case Kind::Map: return Type::map(sql_type_of(shape.parts[0]), sql_type_of(shape.parts[1]));
    case Kind::Struct: return Type::row(schema_of(shape));
  }
  WEIR_UNREACHABLE();
}

Schema schema_of(const Shape& shape) {
  if (shape.kind != Kind::Struct) return {{"f0", sql_type_of(shape)}};
  Schema schema;
  for (const Shape& part : shape.parts) schema.push_back({part.name, sql_type_of(part)});
  return schema;
}

Type type_to_pack(const Type& given, const Shape& shape) {
  if (shape.kind == Kind::Optional) return type_to_pack(given, shape.parts[0]);
  Type natural = sql_type_of(shape);
  if (shape.kind == Kind::Signed || shape.kind == Kind::Unsigned) {
    const bool is_whole =
        given.is_integer() || (given.kind() == TypeKind::Decimal && given.scale() == 0);
    return is_whole ? given : natural;
  }
  if (!given.is_nested() || given.kind() != natural.kind()) return natural;
  if (shape.kind == Kind::List) return Type::array(type_to_pack(given.element(), shape.parts[0]));
  if (shape.kind == Kind::Map) {
    const Type key = type_to_pack(given.map_key(), shape.parts[0]);
    const Type value = type_to_pack(given.map_value(), shape.parts[1]);
    return key == given.map_key() && value == given.map_value() ? given : Type::map(key, value);
  }
  Schema fields = natural.fields();
  if (fields.size() != given.fields().size()) return natural;
  for (size_t i = 0; i < fields.size(); ++i) {
    fields[i].type = type_to_pack(given.fields()[i].type, shape.parts[i]);
  }
  return Type::row(std::move(fields));
}

PackedLayout PackedLayout::of_columns(const Shape& shape, std::vector<std::string> labels) {
  const Schema schema = schema_of(shape);
  std::vector<PackedLayout> parts;
  for (size_t i = 0; i < schema.size(); ++i) {
    if (i == labels.size()) labels.push_back("column " + quote(schema[i].name));
    parts.push_back(layout_of(shape.kind == Kind::Struct ? shape.parts[i] : shape, labels[i]));
  }
  return whole_of(Kind::Struct, 0, Type::row(schema), std::move(parts), {});
}

const char* PackedLayout::skip_parts(const char* in) const {
  if (kind == Kind::Optional) return take_packed<uint8_t>(in) == 0 ? in : parts[0].skip(in);
  if (kind == Kind::Struct) {
    for (const PackedLayout& part : parts) in = part.skip(in);
    return in;
  }
  size_t count = take_packed<uint32_t>(in);
  if (kind == Kind::Text) return in + count;
  if (parts[0].fixed_bytes) return in + count * *parts[0].fixed_bytes;
  for (; count > 0; --count) in = parts[0].skip_parts(in);
  return in;
}

}  // namespace weir
