#pragma once

#include <optional>
#include <vector>

#include "formats/csv/csv_head.h"

namespace weir {

constexpr char kUsualDelimiters[] = {',', '\t', ';', '|'};

// How the rows of one file are laid out, and where they start.
struct CsvStart {
  CsvOptions options;             // With the file's own delimiter.
  std::vector<size_t> positions;  // For each declared column, its field in a record.
  size_t field_count = 0;
  bool has_header = false;
  RecordStart first_row;
  size_t title_lines = 0;
};

// Gives nothing if it needs more text. Throws RunError if the head can be read in two ways, or does
// not suit the table at all. Requires: Buffer::kPadding bytes can be read after the head's text.
std::optional<CsvStart> find_csv_start(Head head, const Schema& columns, CsvOptions options);

// If the text starts with Excel's line "sep=;", takes that off and gives the delimiter.
std::optional<char> take_separator_line(std::string_view& text);

}  // namespace weir
