#include "formats/avro/avro_writer.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "data/decimal.h"
#include "formats/avro/avro_binary.h"
#include "formats/scalar_text.h"

namespace weir {
namespace {

// The digits of a second that a number counts in.
int time_digits(const AvroType& avro) { return avro.logical == AvroLogical::None ? 3 : avro.scale; }

// Whether values keep their meaning and their digits. What is inside them is checked later.
bool suits(const AvroType& avro, const Type& type) {
  const bool is_plain = avro.logical == AvroLogical::None;
  const bool is_long = avro.kind == AvroKind::Long;
  const bool is_whole = is_long || avro.kind == AvroKind::Int;
  if (type.is_integer()) return type.kind() == TypeKind::BigInt ? is_long : is_whole;
  if (type.is_text()) return avro.kind == AvroKind::String || avro.kind == AvroKind::Enum;
  if (type.is_binary()) return avro.kind == AvroKind::Bytes || avro.kind == AvroKind::Fixed;
  if (type.is_timestamp()) {
    return is_long && (is_plain || avro.logical == AvroLogical::Timestamp) &&
           type.precision() <= time_digits(avro);
  }
  switch (type.kind()) {
    case TypeKind::Null: return avro.kind == AvroKind::Null;
    case TypeKind::Boolean: return avro.kind == AvroKind::Boolean;
    case TypeKind::Float: return avro.kind == AvroKind::Float || avro.kind == AvroKind::Double;
    case TypeKind::Double: return avro.kind == AvroKind::Double;
    case TypeKind::Decimal:
      return avro.logical == AvroLogical::Decimal && avro.scale >= type.scale() &&
             avro.scale <= Type::kMaxDecimalPrecision;
    case TypeKind::Date: return is_whole && (is_plain || avro.logical == AvroLogical::Date);
    case TypeKind::Time: return is_whole && (is_plain || avro.logical == AvroLogical::Time);
    case TypeKind::Array: return avro.kind == AvroKind::Array;
    case TypeKind::Map: return avro.kind == AvroKind::Map;
    default: return type.kind() == TypeKind::Row && avro.kind == AvroKind::Record;
  }
}

// Among the branches that suit, one with room for every value comes first.
int rank_of(const AvroType& avro, const Type& type) {
  if (!suits(avro, type)) return 0;
  const bool lacks_field =
      avro.kind == AvroKind::Record && !std::ranges::all_of(type.fields(), [&](const Field& field) {
        return avro.find_field(field.name);
      });
  return lacks_field || avro.kind == AvroKind::Enum || avro.kind == AvroKind::Fixed ? 1 : 2;
}

[[noreturn]] void reject_value(const AvroType& avro, const Column& column, size_t row,
                               const std::string& path) {
  std::string text;
  append_scalar(text, column, row);
  throw RunError(fmt::format("{} in column {} does not fit its Avro {}", printable(quote(text)),
                             quote(path), avro.to_string()),
                 "leave out such rows, or give the table an Avro schema with room for them");
}

// Each returns false if the value does not fit.
bool put_whole(const AvroType& avro, const Column& column, size_t row, std::string& out) {
  const Type& type = column.type();
  if (!type.is_timestamp() && type.kind() != TypeKind::Time) {
    put_avro_long(out, column.values<int64_t>()[row]);
    return true;
  }
  const int extra_digits = time_digits(avro) - (type.layout() == Layout::Int128 ? 9 : 3);
  const Int128 stored = wide_or_narrow_at(column, row);
  const Int128 value = extra_digits >= 0 ? stored * power_of_ten(extra_digits)
                                         : stored / power_of_ten(-extra_digits);
  put_avro_long(out, static_cast<int64_t>(value));
  return value == static_cast<int64_t>(value);
}

bool put_decimal(const AvroType& avro, const Column& column, size_t row, std::string& out) {
  const auto value = rescale_decimal(
      wide_or_narrow_at(column, row), column.type().scale(),
      Type::decimal(std::min(avro.precision, Type::kMaxDecimalPrecision), avro.scale));
  if (!value) return false;
  int64_t size = 1;
  while (*value >> (8 * size - 1) != *value >> 127) ++size;
  if (avro.kind == AvroKind::Bytes) {
    put_avro_long(out, size);
  } else if (size <= avro.size) {
    out.append(avro.size - size, *value < 0 ? '\xFF' : '\0');
  } else {
    return false;
  }
  while (size-- > 0) out += static_cast<char>(*value >> 8 * size);
  return true;
}

bool put_scalar(const AvroType& avro, const Column& column, size_t row, std::string& out) {
  if (column.type().kind() == TypeKind::Decimal) return put_decimal(avro, column, row, out);
  switch (avro.kind) {
    case AvroKind::Boolean: out += static_cast<char>(column.values<uint8_t>()[row]); return true;
    case AvroKind::Int:
    case AvroKind::Long: return put_whole(avro, column, row, out);
    case AvroKind::Float:
      put_avro_real(out, static_cast<float>(column.values<double>()[row]));
      return true;
    case AvroKind::Double: put_avro_real(out, column.values<double>()[row]); return true;
    case AvroKind::Fixed:
      out += column.string_at(row);
      return std::ssize(column.string_at(row)) == avro.size;
    case AvroKind::Enum: {
      const auto symbol = std::ranges::find(avro.symbols, column.string_at(row));
      put_avro_long(out, symbol - avro.symbols.begin());
      return symbol != avro.symbols.end();
    }
    default: put_avro_bytes(out, column.string_at(row)); return true;
  }
}

}  // namespace

AvroWriter::AvroWriter(const AvroType& schema, const Type& row, const Span& place)
    : root_(plan(schema, row, "", place)) {}

AvroWriter::Node AvroWriter::plan(const AvroType& schema, const Type& type, const std::string& path,
                                  const Span& place) {
  const AvroType* const whole = &schema;
  const auto branches = AvroType::branches(whole);
  const auto best = std::ranges::max_element(
      branches, {}, [&](const AvroType* avro) { return rank_of(*avro, type); });
  if (best == branches.end() || !suits(**best, type)) {
    std::vector<std::string> names;
    for (const AvroType* branch : branches) names.push_back(branch->to_string());
    throw SqlError(place,
                   fmt::format("column {} of type {} cannot be written as an Avro {}", quote(path),
                               type.to_string(), list_of(names)),
                   "give the column and the field the same type, with the same digits");
  }
  Node node{.type = *best, .path = path};
  if (schema.kind == AvroKind::Union) node.branch = best - branches.begin();
  if (const auto null = schema.null_branch()) node.null_branch = *null;
  if (type.kind() == TypeKind::Row) {
    plan_fields(node, type, place);
  } else if (type.is_nested()) {
    const Type& item = type.kind() == TypeKind::Map ? type.map_value() : type.element();
    node.children.push_back(plan(*node.type->members[0], item, path + "[]", place));
  }
  return node;
}

void AvroWriter::plan_fields(Node& node, const Type& row, const Span& place) {
  const std::string prefix = node.path.empty() ? "" : node.path + ".";
  for (const Field& column : row.fields()) {
    if (node.type->find_field(column.name)) continue;
    throw SqlError(
        place,
        fmt::format("the Avro schema has no field for column {}", quote(prefix + column.name)),
        "add the field to the schema, or remove the column");
  }
  for (const AvroField& field : node.type->fields) {
    if (const auto index = find_field(row.fields(), field.name)) {
      node.children.push_back(
          plan(*field.type, row.fields()[*index].type, prefix + field.name, place));
      node.children.back().field = index;
    } else if (field.default_bytes) {
      node.children.push_back({.default_bytes = *field.default_bytes});
    } else {
      throw SqlError(place,
                     fmt::format("the table has no column for the Avro field {}",
                                 printable(quote(prefix + field.name))),
                     "declare the column, or give the field a \"default\"");
    }
  }
}

void AvroWriter::write(const Batch& batch, size_t row, std::string& out) const {
  if (root_.branch) put_avro_long(out, *root_.branch);
  write_fields(root_, batch.columns, row, out);
}

void AvroWriter::write_fields(const Node& node, const std::vector<ColumnPtr>& columns, size_t row,
                              std::string& out) {
  for (const Node& child : node.children) {
    if (child.field) {
      write_value(child, *columns[*child.field], row, out);
    } else {
      out += child.default_bytes;
    }
  }
}

void AvroWriter::write_value(const Node& node, const Column& column, size_t row, std::string& out) {
  const AvroType& avro = *node.type;
  if (column.is_null(row) || avro.kind == AvroKind::Null) {
    if (node.null_branch) return put_avro_long(out, *node.null_branch);
    if (avro.kind == AvroKind::Null) return;
    throw RunError(fmt::format("NULL in column {} cannot be written as an Avro {}",
                               quote(node.path), avro.to_string()),
                   "give it a value with COALESCE, or let the column and its field be null");
  }
  if (node.branch) put_avro_long(out, *node.branch);
  if (avro.kind == AvroKind::Record) return write_fields(node, column.children(), row, out);
  if (avro.kind >= AvroKind::Array) return write_list(node, column, row, out);
  if (!put_scalar(avro, column, row, out)) reject_value(avro, column, row, node.path);
}

void AvroWriter::write_list(const Node& node, const Column& column, size_t row, std::string& out) {
  const bool is_map = node.type->kind == AvroKind::Map;
  const Column& items = *column.child(0);
  const ListRange range = column.values<ListRange>()[row];
  if (range.size > 0) put_avro_long(out, range.size);
  for (size_t i = range.offset; i < range.offset + range.size; ++i) {
    if (is_map && items.child(0)->is_null(i)) {
      throw RunError(fmt::format("the MAP in column {} has a NULL key, which Avro cannot hold",
                                 quote(node.path)),
                     "give the key a value with COALESCE");
    }
    if (is_map) put_avro_bytes(out, items.child(0)->string_at(i));
    write_value(node.children[0], is_map ? *items.child(1) : items, i, out);
  }
  put_avro_long(out, 0);
}

}  // namespace weir
