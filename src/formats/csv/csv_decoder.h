#pragma once

#include <memory>
#include <vector>

#include "formats/csv/csv_options.h"
#include "formats/format.h"

namespace weir {

// What to read from the records of one input.
struct CsvProjection {
  Type row;                       // The wanted columns.
  std::vector<size_t> positions;  // The field that holds each.
  size_t field_count = 0;
  bool has_header = false;
  // In an input of one column, an empty line can be an empty string or NULL.
  bool blank_is_record = false;
  bool skips_blank_rows = false;         // Those of nothing but delimiters.
  bool skips_quoted_blank_rows = false;  // And those with "" in every field.
  // For each wanted column of a file. Messages have none, and take only the standard spellings.
  std::vector<Conventions> conventions = {};
};

std::unique_ptr<Decoder> make_csv_decoder(CsvProjection projection, CsvOptions options);

}  // namespace weir
