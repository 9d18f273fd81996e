#pragma once

#include <optional>
#include <string>
#include <string_view>

// Numbers as spreadsheets and people write them: "1,234.5", "1.234,5", "1 234,5", "(17.75)".
namespace weir {

// What stands before the decimals of a column's numbers.
enum class DecimalMark {
  Unseen,  // Nothing tells, so "1.234" has its standard meaning and "1,234" is in doubt.
  Point,
  Comma,
  QuotedComma,  // Between fields that commas separate, which leaves "1.234" in doubt.
  Doubted,      // Something speaks for a comma, so "1.234" is in doubt too.
};

// The number in its standard spelling, if `text` is one when `mark` is the decimal mark.
std::optional<std::string> respell_number(std::string_view text, char mark);

// Counts numbers by the marks with which they can be read.
struct MarkEvidence {
  void add(std::string_view text);
  void add(const MarkEvidence& other);

  size_t points = 0;           // "1.5"
  size_t commas = 0;           // "1,5"
  size_t doubtful_points = 0;  // "1.234"
  size_t doubtful_commas = 0;  // "1,234"
};

}  // namespace weir
