#include "formats/bad_value.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/text.h"
#include "data/parse_value.h"
#include "formats/scalar_text.h"

namespace weir {
namespace {

std::string hint_for_number(std::string_view text, const Type& type) {
  const auto number = parse_double(text);
  if (!number) {
    if (std::ranges::any_of(text, is_digit)) {
      return "write only the number, as in -1234.5, with no unit, currency or other text; or "
             "declare the column as STRING";
    }
    return "correct the value, or declare the column as STRING";
  }
  if (!std::isfinite(*number)) return "declare the column as DOUBLE";
  if (!type.is_integer()) return "give the DECIMAL more digits before the point";
  if (text.find_first_not_of("+-0123456789") != std::string_view::npos) {
    return "declare the column as DOUBLE or DECIMAL";
  }
  return fmt::format("it is out of range; declare the column as {}",
                     parse_integer(text) ? "BIGINT" : "DECIMAL(38, 0)");
}

std::string hint_for_timestamp(std::string_view text, const Type& type) {
  if (parse_integer(text)) {
    return "for a count since 1970, declare a BIGINT n and add a column AS TO_TIMESTAMP_LTZ(n, 3), "
           "with 0 in place of 3 for seconds";
  }
  const auto parsed = parse_timestamp(text);
  if (parsed && !parsed->offset_ms) {
    return "an instant needs Z or an offset such as +02:00; for a time without one, declare the "
           "column as TIMESTAMP";
  }
  return fmt::format(
      "write it like 2024-01-31 07:08:09.250{}, or declare a STRING s and add a column AS "
      "TO_TIMESTAMP(s, 'pattern')",
      type.kind() == TypeKind::TimestampLtz ? "Z" : "");
}

// A spreadsheet's count of days, from 1954 to 2091.
bool is_serial_date(std::string_view text) {
  const std::optional<double> days = parse_double(text);
  return days && *days > 20'000 && *days < 70'000;
}

std::string hint_for(std::string_view text, const Type& type) {
  if ((type.is_timestamp() || type.kind() == TypeKind::Date) && is_serial_date(text)) {
    return "it looks like a spreadsheet's count of days; format the column as a date, and save "
           "the sheet again";
  }
  if (type.is_numeric()) return hint_for_number(text, type);
  if (type.is_timestamp()) return hint_for_timestamp(text, type);
  if (type.is_binary()) return "write bytes in Base64, or declare the column as STRING";
  switch (type.kind()) {
    case TypeKind::Boolean: return "write true or false, or declare the column as STRING";
    case TypeKind::Time: return "write it like 07:08:09, or declare the column as STRING";
    case TypeKind::Date:
      if (parse_timestamp(text)) return "declare the column as TIMESTAMP";
      return "write it like 2024-01-31, or declare a STRING s and add a column AS "
             "TO_DATE(s, 'pattern')";
    default: return "correct the value, or declare the column as STRING";
  }
}

}  // namespace

std::string with_article(const Type& type) {
  const std::string name = type.to_string();
  return (name.starts_with('A') || name.starts_with('I') ? "an " : "a ") + name;
}

std::string value_in_column(std::string_view text, std::string_view path) {
  return fmt::format("{} in column {}", printable(quote(text)), quote(path));
}

BadRow describe_bad_value(std::string_view text, std::string_view path, const Type& type) {
  const std::string value = value_in_column(text, path);
  if (!is_valid_utf8(text)) {
    return {.message = value + " is not valid UTF-8",
            .hint = "convert the input to UTF-8, as with iconv -f WINDOWS-1252 -t UTF-8"};
  }
  return {.message = fmt::format("{} is not {}", value, with_article(type)),
          .hint = hint_for(trim(text), type)};
}

}  // namespace weir
