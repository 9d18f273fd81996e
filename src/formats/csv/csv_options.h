#pragma once

#include <optional>
#include <string>

#include "base/options.h"
#include "formats/saved/conventions.h"
#include "formats/scalar_text.h"

namespace weir {

struct CsvOptions {
  enum class Header { Auto, Present, Absent, Skipped };
  static constexpr std::string_view kIgnoreErrors = "csv.ignore-parse-errors";
  static constexpr std::string_view kDecimalMark = "csv.decimal-separator";
  static constexpr std::string_view kDateOrder = "csv.date-order";
  static constexpr std::string_view kSkipBlankRows = "csv.skip-blank-rows";

  // Throws SqlError for a wrong option.
  static CsvOptions read(OptionReader& reader);

  bool requires_header() const { return header == Header::Present || header == Header::Skipped; }

  char delimiter = ',';
  bool is_delimiter_given = false;  // If not, each file's head may show another.
  bool skips_space = false;         // One after each delimiter, as the file's header has.
  std::optional<char> quote = '"';
  std::optional<char> escape;
  std::string element_delimiter = ";";
  std::optional<std::string> null_literal;
  Header header = Header::Auto;
  bool allow_comments = false;
  bool ignore_errors = false;
  std::optional<bool> skip_blank_rows;
  // Without these, each file's head decides.
  std::optional<DecimalMark> decimal_mark;
  std::optional<DateOrders> date_order;
  ScalarStyle style;
  std::string option_prefix;  // For hints: "value.".
};

}  // namespace weir
