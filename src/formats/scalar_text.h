#pragma once

#include <string>
#include <string_view>

#include "data/column.h"
#include "data/column_builder.h"

// The spelling of values that are not nested, which CSV and JSON share.
namespace weir {

bool is_valid_utf8(std::string_view text);

// Reads `text` into `value`, which points at the value type of `type`'s layout. Spaces around
// anything but a string are ignored, and long strings are copied to `arena`.
bool parse_scalar(const Type& type, std::string_view text, void* value, TextArena& arena);

// Adds a row that is not NULL and returns its value, for parse_scalar() to fill.
void* add_scalar_row(ColumnBuilder& column);

struct ScalarStyle {
  char time_separator = ' ';
  // Write 100.00 as 1E+2 and 1.50 as 1.5, as Java does once the trailing zeros are gone.
  bool scientific_decimals = false;
};

// Appends the value with no quotes or escapes. Requires: it is not NULL.
void append_scalar(std::string& out, const Column& column, size_t row, ScalarStyle style = {});

// Of a column whose layout is Int64 or Int128.
Int128 wide_or_narrow_at(const Column& column, size_t row);

struct SplitTimestamp {
  int64_t millis;
  int32_t nanos_of_milli;
};
SplitTimestamp timestamp_at(const Column& column, size_t row);

}  // namespace weir
