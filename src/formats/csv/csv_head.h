#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/type.h"
#include "formats/csv/csv_splitter.h"

namespace weir {

// One of the first records of a file, which may be a title, a header or data.
struct HeadRecord {
  bool is_blank() const { return is_well_quoted && filled() == 0; }
  size_t filled() const;  // Fields that are not empty.

  bool is_well_quoted = true;
  bool has_spaces = false;  // After each delimiter.
  std::string_view text;
  std::vector<std::string> fields;  // As header_name() gives them, and in UTF-8.
  RecordStart start;
  RecordStart end;
};

struct HeadRecords {
  static constexpr size_t kMost = 40;

  std::vector<HeadRecord> records;  // Without empty lines and comments.
  bool may_grow = false;            // More of the input could add to them.
};

// Requires: Buffer::kPadding bytes can be read after the head's text.
HeadRecords read_head_records(const Head& head, const CsvOptions& options);

// The name that a field of a header gives.
std::string_view header_name(std::string_view field, const CsvOptions& options);

// How a record reads as a row of a table. Only a column that is not text can tell.
struct RowFit {
  RowFit(const HeadRecord& record, const Schema& columns, const CsvOptions& options);

  size_t values = 0;  // Of their column's type, the null literal included.
  size_t misfits = 0;
  size_t words = 0;  // Misfits that could be names.
  bool could_be_names = true;
  bool has_decimal_comma = false;
  bool is_sound = false;  // It has a field for each column, and none is a misfit.
  bool is_row = false;    // It has those fields, and is too full of values to be a title.
};

}  // namespace weir
