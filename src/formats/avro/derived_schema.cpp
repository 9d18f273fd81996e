#include "formats/avro/derived_schema.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/text.h"

namespace weir {
namespace {

constexpr std::string_view kRootName =
    R"("name":"record","namespace":"org.apache.flink.avro.generated")";

bool fits_avro(const Type& type) {
  if (type.kind() == TypeKind::Map && !type.map_key().is_text()) return false;
  if (type.kind() == TypeKind::IntervalDayTime || type.kind() == TypeKind::IntervalYearMonth)
    return false;
  return std::ranges::all_of(type.fields(), fits_avro, &Field::type);
}

// Java's library takes letters outside ASCII too.
bool is_avro_name(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, [](char c) {
    return c == '_' || is_letter_or_digit(c) || (c & 0x80);
  });
}

std::string nullable(std::string_view type) { return fmt::format(R"(["null",{}])", type); }

std::string nullable_field(std::string_view name, std::string_view type) {
  return fmt::format(R"({{"name":"{}","type":{},"default":null}})", name,
                     type == R"("null")" ? std::string(type) : nullable(type));
}

std::string logical(std::string_view kind, std::string_view name) {
  return fmt::format(R"({{"type":"{}","logicalType":"{}"}})", kind, name);
}

std::string record_type(std::string_view name_members, std::string_view fields) {
  return fmt::format(R"({{"type":"record",{},"fields":[{}]}})", name_members, fields);
}

class Deriver {
 public:
  explicit Deriver(const Span& table) : table_(table) {}

  std::string fields(const Schema& record, std::span<const size_t> not_null,
                     const std::string& name) {
    std::string list;
    for (size_t i = 0; i < record.size(); ++i) {
      const Field& field = record[i];
      if (!is_avro_name(field.name)) {
        throw SqlError(table_,
                       fmt::format("Avro does not allow a field named {}", quote(field.name)),
                       "name it with letters, digits and underscores, and no digit first");
      }
      const std::string type = type_of(field.type, name + "_" + field.name);
      if (i > 0) list += ',';
      list += std::ranges::count(not_null, i) == 0
                  ? nullable_field(field.name, type)
                  : fmt::format(R"({{"name":"{}","type":{}}})", field.name, type);
    }
    return list;
  }

  std::string nested_record(const Schema& record, std::span<const size_t> not_null,
                            std::string name) {
    while (!names_.insert(name).second) name += '_';
    return record_type(fmt::format(R"("name":"{}")", name), fields(record, not_null, name));
  }

 private:
  std::string item_of(const Type& type, const std::string& name) {
    return type.kind() == TypeKind::Null ? type_of(type, name) : nullable(type_of(type, name));
  }

  std::string type_of(const Type& type, const std::string& name) {
    if (type.is_text()) return R"("string")";
    if (type.is_binary()) return R"("bytes")";
    if (type.is_integer()) return type.kind() == TypeKind::BigInt ? R"("long")" : R"("int")";
    if (type.is_timestamp()) {
      if (type.precision() <= 3) return logical("long", "timestamp-millis");
      return logical("long", type.precision() <= 6 ? "timestamp-micros" : "timestamp-nanos");
    }
    switch (type.kind()) {
      case TypeKind::Boolean: return R"("boolean")";
      case TypeKind::Float: return R"("float")";
      case TypeKind::Double: return R"("double")";
      case TypeKind::Date: return logical("int", "date");
      case TypeKind::Time: return logical("int", "time-millis");
      case TypeKind::Decimal:
        return fmt::format(
            R"({{"type":"bytes","logicalType":"decimal","precision":{},"scale":{}}})",
            type.precision(), type.scale());
      case TypeKind::Array:
        return fmt::format(R"({{"type":"array","items":{}}})", item_of(type.element(), name));
      case TypeKind::Map:
        return fmt::format(R"({{"type":"map","values":{}}})", item_of(type.map_value(), name));
      case TypeKind::Row: return nested_record(type.fields(), {}, name);
      default: return R"("null")";
    }
  }

  const Span& table_;
  std::set<std::string> names_;
};

}  // namespace

void check_avro_can_hold(const Schema& record, const Span& table) {
  for (const Field& field : record) {
    if (fits_avro(field.type)) continue;
    throw SqlError(table,
                   fmt::format("Avro cannot hold column {} of type {}", quote(field.name),
                               field.type.to_string()),
                   "declare the keys of a MAP as STRING, and an interval as a number");
  }
}

std::string derive_avro_schema(const Schema& record, std::span<const size_t> not_null,
                               const Span& table) {
  return record_type(kRootName, Deriver(table).fields(record, not_null, "record"));
}

std::string derive_avro_event_schema(const Schema& record, std::span<const size_t> not_null,
                                     const Span& table) {
  Deriver deriver(table);
  std::string fields;
  for (const std::string side : {"before", "after"}) {
    fields += nullable_field(side, deriver.nested_record(record, not_null, "record_" + side)) + ",";
  }
  return nullable(record_type(kRootName, fields + nullable_field("op", R"("string")")));
}

}  // namespace weir
