#pragma once

#include <optional>
#include <string>

#include "base/options.h"
#include "formats/line_format.h"
#include "formats/saved/conventions.h"
#include "formats/scalar_text.h"

namespace weir {

struct JsonReadOptions {
  bool ignore_errors = false;
  bool fail_on_missing_field = false;
  bool fail_on_fraction = false;  // If not, an INT or BIGINT drops it.
  bool learn_shapes = true;       // If not, every line goes to the general parser.
  bool skips_null = false;        // Whether a line that is just `null` counts as blank.
  Framing framing = Framing::Lines;
  std::string option_prefix;  // For hints: "value.".
  // Of a file. Messages have none, and take only the standard spellings.
  std::optional<Conventions> conventions = {};
  Western western = Western::No;  // Of whole lines, so that values are UTF-8.
};

struct JsonWriteOptions {
  enum class NullKey { Fail, Drop, Literal };

  ScalarStyle style;
  bool omit_null_fields = false;
  NullKey null_key = NullKey::Literal;
  std::string null_key_literal = "null";
  std::string null_key_option;  // For a hint.
};

// Reads the options whose keys start with the name of the format, such as "json".
JsonWriteOptions json_write_options(OptionReader& reader, const std::string& format);

// What the options say of a file's conventions, or nothing for messages.
std::optional<Conventions> json_conventions(OptionReader& reader, const std::string& format,
                                            Framing framing);

// Throws SqlError at `table` for a column that JSON cannot hold.
void check_json_can_hold(const Schema& record, const Span& table);

}  // namespace weir
