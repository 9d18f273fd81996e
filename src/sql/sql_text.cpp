#include "sql/sql_text.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/ascii.h"
#include "sql/parse/token_cursor.h"

namespace weir {
namespace {

constexpr size_t kIndent = 2;

std::string enclosed(std::string_view text, char mark) {
  std::string out(1, mark);
  for (const char c : text) out.append(c == mark ? 2 : 1, c);
  return out + mark;
}

std::string lines_of(const std::vector<std::string>& items, size_t indent) {
  std::string text;
  for (const std::string& item : items) {
    text += fmt::format("{}\n{:{}}{}", text.empty() ? "" : ",", "", indent, item);
  }
  return fmt::format("{}\n{}", text, std::string(indent - kIndent, ' '));
}

std::string type_sql(const Type& type, size_t indent) {
  constexpr size_t kLongestInline = 72;
  if (type.kind() == TypeKind::Array) {
    return fmt::format("ARRAY<{}>", type_sql(type.element(), indent));
  }
  if (type.is_multiset()) return fmt::format("MULTISET<{}>", type_sql(type.map_key(), indent));
  if (type.kind() == TypeKind::Map) {
    return fmt::format("MAP<{}, {}>", type_sql(type.map_key(), indent),
                       type_sql(type.map_value(), indent));
  }
  if (type.kind() != TypeKind::Row) return type.to_string();
  std::vector<std::string> fields;
  std::string list;
  for (const Field& field : type.fields()) {
    fields.push_back(quoted_name(field.name) + " " + type_sql(field.type, indent + kIndent));
    list += (list.empty() ? "" : ", ") + fields.back();
  }
  return fmt::format("ROW<{}>",
                     list.size() <= kLongestInline ? list : lines_of(fields, indent + kIndent));
}

std::string table_name_sql(const std::string& name) {
  const bool is_plain = std::ranges::all_of(name, is_plain_name_character) && name[0] > '9' &&
                        name != "if" && !is_reserved({TokenKind::Word, name});
  return is_plain ? name : quoted_name(name);
}

}  // namespace

bool is_plain_name_character(char c) { return c == '_' || is_letter_or_digit(c); }

std::string quoted_name(std::string_view name) { return enclosed(name, '`'); }

std::string string_sql(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  if (std::ranges::none_of(text, is_control)) return enclosed(text, '\'');
  std::string escaped;
  for (const char c : text) {
    escaped += is_control(c) || c == '\\' ? fmt::format("\\{:04x}", int{c}) : std::string(1, c);
  }
  return "U&" + enclosed(escaped, '\'');
}

std::string column_sql(const Field& column) {
  return quoted_name(column.name) + " " + type_sql(column.type, kIndent);
}

std::string create_table_sql(const TableText& table) {
  std::vector<std::string> options;
  options.reserve(table.options.size());
  for (const auto& [key, value] : table.options) {
    options.push_back(string_sql(key) + " = " + string_sql(value));
  }
  const std::string partitions =
      table.partitioned_by.empty() ? "" : " PARTITIONED BY " + table.partitioned_by;
  return fmt::format("CREATE TABLE {} ({}){} WITH ({});\n", table_name_sql(table.name),
                     lines_of(table.elements, kIndent), partitions, lines_of(options, kIndent));
}

}  // namespace weir
