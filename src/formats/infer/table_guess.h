#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "data/type.h"

// Infers a table from samples of its files.
namespace weir {

class SpellingSurvey;

struct FileSample {
  std::string name;
  // In the file's order. The first is its start; each other starts after a newline. All end in a
  // newline or at the file's end, but for the start of a JSON array.
  std::vector<Buffer> pieces;
  bool is_whole = false;

  std::string_view piece(size_t index) const {
    return {pieces[index].data(), pieces[index].size()};
  }
};

// A copy, fit to be a piece.
Buffer buffer_of(std::string_view text);

// The spread and order of a column's numbers, or of its times in milliseconds.
struct ValueRange {
  double least = 0;
  double most = 0;
  double disorder = 0;  // The furthest that a value was below an earlier one of its file.
};

// A column or nested field whose values could be event times.
struct TimeCandidate {
  std::vector<std::string> path;
  Type type;
  ValueRange range;
  bool has_nulls = false;
};

struct TableGuess {
  Schema columns;
  bool has_names = true;                                     // If not, they are made up.
  std::vector<std::pair<std::string, std::string>> options;  // 'format' and that format's own.
  std::vector<TimeCandidate> times;
  std::vector<std::string> notes;  // What the user should check, a sentence each.
  uint64_t records = 0;
  uint64_t bad_records = 0;
};

// Throws RunError if the samples are not CSV or JSON of one table.
// `is_whole` says that they are all the data there is.
TableGuess guess_table(std::span<const FileSample> samples, bool is_whole);

// Its parts. Requires: no sample is empty or starts with a byte-order mark, and JSON is in lines.
TableGuess guess_csv_table(std::span<const FileSample> samples, bool is_whole,
                           SpellingSurvey& spelling);
TableGuess guess_json_table(std::span<const FileSample> samples, bool is_whole,
                            SpellingSurvey& spelling);

// Whether a column can be declared under this name, and be shown safely.
bool is_usable_name(std::string_view name);
[[noreturn]] void reject_odd_file(const FileSample& odd, const FileSample& first);

}  // namespace weir
