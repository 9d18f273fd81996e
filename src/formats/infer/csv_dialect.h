#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "formats/csv/csv_options.h"
#include "formats/infer/table_guess.h"

namespace weir {

struct SampledRecord {
  std::span<const std::string> fields;  // Empty if its quotes are broken.
  bool spans_lines = false;
  size_t offset = 0;
  size_t quoted = 0;  // Fields.

  size_t filled() const {
    return fields.size() - std::ranges::count_if(fields, &std::string::empty);
  }

  // Whether the reader takes it for a record of `count` fields.
  bool has_fields(size_t count) const {
    return fields.size() == count || (fields.size() == count + 1 && fields.back().empty());
  }
};

// Visits each record that is neither blank nor a comment, until `visit` returns false.
// Requires: Buffer::kPadding bytes can be read after `text`.
void for_each_record(std::string_view text, bool ends_input, const CsvOptions& options,
                     const std::function<bool(const SampledRecord&)>& visit);

// The text from its table's first record on, without any title. A title is seen only above a
// header.
std::string_view skip_title(std::string_view text, bool ends_input, const CsvOptions& options);

// The delimiter, quote, escape and comments under which most records are like the table's first.
// Throws RunError if they are like each other, but not like that.
CsvOptions guess_csv_dialect(const FileSample& sample);

}  // namespace weir
