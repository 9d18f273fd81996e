#include "data/shape_change.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include <fmt/core.h>

#include "base/text.h"
#include "data/bytes.h"

namespace weir {
namespace {

using detail::Shape;
using Kind = Shape::Kind;

void put_shape(std::string& out, const Shape& shape) {
  out += static_cast<char>(shape.kind);
  put_number(out, shape.size);
  put_text(out, shape.name);
  put_number(out, std::ssize(shape.parts));
  for (const Shape& part : shape.parts) put_shape(out, part);
}

bool is_sound(const Shape& shape) {
  const size_t parts = shape.parts.size();
  switch (shape.kind) {
    case Kind::Signed:
    case Kind::Unsigned: return parts == 0 && std::has_single_bit(shape.size) && shape.size <= 8;
    case Kind::Float: return parts == 0 && (shape.size == 4 || shape.size == 8);
    case Kind::Optional:
    case Kind::List: return parts == 1;
    case Kind::Map: return parts == 2;
    case Kind::Struct: return true;
    default: return parts == 0 && shape.kind < Kind::Struct;
  }
}

Shape take_shape(ByteReader& in, int depth) {
  constexpr int kMostDepth = 200;
  Shape shape{static_cast<Kind>(in.byte()), static_cast<uint32_t>(in.number())};
  shape.name = in.text();
  if (depth > kMostDepth) ByteReader::damaged();
  for (int64_t left = in.number(); left > 0; --left)
    shape.parts.push_back(take_shape(in, depth + 1));
  if (!is_sound(shape)) ByteReader::damaged();
  return shape;
}

template <typename T>
T take(ByteReader& in, size_t bytes = sizeof(T)) {
  T value{};
  std::memcpy(&value, in.raw(bytes).data(), bytes);
  return value;
}

template <typename T>
void put(std::string& out, T value, size_t bytes = sizeof(T)) {
  out.append(reinterpret_cast<const char*>(&value), bytes);
}

bool take_flag(ByteReader& in) {
  const uint8_t flag = in.byte();
  if (flag > 1) ByteReader::damaged();
  return flag != 0;
}

uint32_t take_count(ByteReader& in, const Shape& shape) {
  const auto count = take<uint32_t>(in);
  if (shape.size != 0 && count != shape.size) ByteReader::damaged();
  return count;
}

// Checks one value, and moves past it.
void skip(ByteReader& in, const Shape& shape) {
  uint32_t count = 1;
  switch (shape.kind) {
    case Kind::Bool: take_flag(in); return;
    case Kind::Change: in.byte(); return;
    case Kind::Signed:
    case Kind::Unsigned:
    case Kind::Float: in.raw(shape.size); return;
    case Kind::Instant:
    case Kind::Interval: in.raw(sizeof(int64_t)); return;
    case Kind::Text:
    case Kind::Bytes: in.raw(take<uint32_t>(in)); return;
    case Kind::Optional: count = take_flag(in); break;
    case Kind::List:
    case Kind::Map: count = take_count(in, shape); break;
    case Kind::Struct: break;
  }
  for (; count > 0; --count) {
    for (const Shape& part : shape.parts) skip(in, part);
  }
}

std::string_view take_value(ByteReader& in, const Shape& shape) {
  ByteReader start = in;
  skip(in, shape);
  return start.raw(start.remaining() - in.remaining());
}

std::optional<size_t> find_part(const Shape& whole, const std::string& name) {
  const auto found = std::ranges::find(whole.parts, name, &Shape::name);
  if (found == whole.parts.end()) return std::nullopt;
  return found - whole.parts.begin();
}

// `has_defaults` is false within a container or an optional, where the prototype may have no value
// to start a new field from.
std::string find_obstacle(const Shape& saved, const Shape& present, const std::string& path,
                          bool has_defaults) {
  const bool is_number =
      saved.kind == Kind::Signed || saved.kind == Kind::Unsigned || saved.kind == Kind::Float;
  const bool widens = is_number && saved.size < present.size &&
                      (saved.kind == present.kind ||
                       (saved.kind == Kind::Unsigned && present.kind == Kind::Signed));
  if (widens) return {};
  if (saved.kind != present.kind || saved.size != present.size) {
    return fmt::format("field {} has another type", quote(path));
  }
  const bool is_struct = saved.kind == Kind::Struct;
  const auto path_of = [&](const Shape& part) {
    return !is_struct ? path : path.empty() ? part.name : path + '.' + part.name;
  };
  for (size_t i = 0; i < saved.parts.size(); ++i) {
    const Shape& part = saved.parts[i];
    const std::optional<size_t> heir = is_struct ? find_part(present, part.name) : i;
    if (!heir) return fmt::format("field {} is gone", quote(path_of(part)));
    std::string obstacle =
        find_obstacle(part, present.parts[*heir], path_of(part), has_defaults && is_struct);
    if (!obstacle.empty()) return obstacle;
  }
  for (const Shape& part : present.parts) {
    if (has_defaults || !is_struct || find_part(saved, part.name)) continue;
    return fmt::format("field {} is new, and has no value to start from", quote(path_of(part)));
  }
  return {};
}

void widen(std::string_view value, const Shape& saved, const Shape& present, std::string& out) {
  ByteReader in(value);
  if (saved.kind == Kind::Float) return put<double>(out, take<float>(in));
  const size_t spare_bits = 64 - 8 * saved.size;
  auto number = take<int64_t>(in, saved.size);
  if (saved.kind == Kind::Signed) number = number << spare_bits >> spare_bits;
  put(out, number, present.size);
}

// `defaults` is a value of `present`, or empty where there are none.
void convert(std::string_view value, const Shape& saved, const Shape& present,
             std::string_view defaults, std::string& out) {
  if (saved == present) return void(out += value);
  if (saved.size != present.size) return widen(value, saved, present, out);
  ByteReader in(value);
  if (saved.kind == Kind::Struct) {
    std::vector<std::string_view> fields;
    fields.reserve(saved.parts.size());
    for (const Shape& part : saved.parts) fields.push_back(take_value(in, part));
    ByteReader starts(defaults);
    for (const Shape& part : present.parts) {
      const std::string_view start = defaults.empty() ? defaults : take_value(starts, part);
      const std::optional<size_t> old = find_part(saved, part.name);
      old ? convert(fields[*old], saved.parts[*old], part, start, out) : void(out += start);
    }
    return;
  }
  const size_t count_bytes = saved.kind == Kind::Optional ? 1 : sizeof(uint32_t);
  out += value.substr(0, count_bytes);
  for (auto count = take<uint32_t>(in, count_bytes); count > 0; --count) {
    for (size_t i = 0; i < saved.parts.size(); ++i) {
      convert(take_value(in, saved.parts[i]), saved.parts[i], present.parts[i], {}, out);
    }
  }
}

}  // namespace

std::string encode_shape(const Shape& shape) {
  std::string bytes;
  put_shape(bytes, shape);
  return bytes;
}

Shape decode_shape(std::string_view bytes) {
  ByteReader in(bytes);
  Shape shape = take_shape(in, 0);
  if (!in.done()) ByteReader::damaged();
  return shape;
}

void check_packed(std::string_view packed, const Shape& shape) {
  ByteReader in(packed);
  skip(in, shape);
  if (!in.done()) ByteReader::damaged();
}

ShapeChange::ShapeChange(Shape saved, Shape present, std::string defaults)
    : saved_(std::move(saved)),
      present_(std::move(present)),
      defaults_(std::move(defaults)),
      obstacle_(find_obstacle(saved_, present_, {}, true)),
      is_same_(saved_ == present_) {}

std::string_view ShapeChange::apply(std::string_view packed) {
  check_packed(packed, saved_);
  if (is_same_) return packed;
  result_.clear();
  convert(packed, saved_, present_, defaults_, result_);
  return result_;
}

}  // namespace weir
