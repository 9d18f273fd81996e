#include "formats/json/json_options.h"

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

bool has_only_text_keys(const Type& type) {
  if (type.kind() == TypeKind::Map && !type.map_key().is_text()) return false;
  for (const Field& field : type.fields()) {
    if (!has_only_text_keys(field.type)) return false;
  }
  return true;
}

}  // namespace

JsonWriteOptions json_write_options(OptionReader& reader, const std::string& format) {
  JsonWriteOptions options;
  if (reader.choice(format + ".timestamp-format.standard", {"SQL", "ISO-8601"}) == 1U) {
    options.style.time_separator = 'T';
  }
  options.style.scientific_decimals =
      !reader.boolean(format + ".encode.decimal-as-plain-number").value_or(true);
  options.omit_null_fields = reader.boolean(format + ".encode.ignore-null-fields").value_or(false);
  options.null_key = static_cast<JsonWriteOptions::NullKey>(
      reader.choice(format + ".map-null-key.mode", {"FAIL", "DROP", "LITERAL"}).value_or(0));
  options.null_key_literal = reader.text(format + ".map-null-key.literal").value_or("null");
  options.null_key_option = reader.full_key(format + ".map-null-key.mode");
  return options;
}

std::optional<Conventions> json_conventions(OptionReader& reader, const std::string& format,
                                            Framing framing) {
  if (framing == Framing::Messages) return std::nullopt;
  const std::string key = format + ".date-order";
  return Conventions{.date_orders = read_date_order(reader, key).value_or(kAnyOrder),
                     .order_option = key};
}

void check_json_can_hold(const Schema& record, const Span& table) {
  for (const Field& field : record) {
    if (has_only_text_keys(field.type)) continue;
    throw SqlError(table,
                   fmt::format("JSON cannot hold column {} of type {}", quote(field.name),
                               field.type.to_string()),
                   "declare the keys of a MAP as STRING");
  }
}

}  // namespace weir
