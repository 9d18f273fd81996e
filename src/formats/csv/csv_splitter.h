#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "formats/byte_index.h"
#include "formats/chunk_builder.h"
#include "formats/csv/csv_options.h"

namespace weir {

// One field of a record, without the quotes around it.
struct CsvCell {
  static constexpr uint32_t kQuoted = 1;
  static constexpr uint32_t kEscaped = 2;  // It holds an escape or a doubled quote.
  static constexpr uint32_t kMissing = 4;  // The record ended before it.

  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t flags = 0;
};

inline bool are_all_empty(std::span<const CsvCell> cells) {
  return std::ranges::all_of(cells, [](const CsvCell& cell) { return cell.size == 0; });
}

// One field of each record in a block.
struct CellColumn {
  const CsvCell* first;
  size_t stride;
  size_t rows;

  CsvCell operator[](size_t row) const { return first[row * stride]; }
};

// The same for BareLines.
struct BareColumn {
  const uint32_t* first_end;
  size_t stride;
  size_t rows;
  const char* text_if_last;  // Only a line's last field can have a carriage return to lose.

  CsvCell operator[](size_t row) const {
    const uint32_t* end = first_end + row * stride;
    const uint32_t offset = end[-1] + 1;
    return {offset, *end - offset - (text_if_last && text_if_last[*end - 1] == '\r')};
  }
};

// Lines with no quotes or escapes and equally many fields, which the offsets of their delimiters
// and newlines describe in full.
struct BareLines {
  const char* text = nullptr;
  const uint32_t* marks = nullptr;
  size_t fields = 0;
  size_t rows = 0;
  uint32_t first_line = 0;

  BareColumn column(size_t field) const {
    return {marks + field, fields, rows, field + 1 == fields ? text : nullptr};
  }
  RecordStart start(size_t row) const {
    return {(marks + row * fields)[-1] + 1, first_line + static_cast<uint32_t>(row)};
  }
};

struct CsvRecord {
  enum class Status {
    Ok,
    Blank,  // An empty line, given as one empty field.
    Comment,
    Incomplete,  // More text is needed. The splitter cannot go on.
    UnclosedQuote,
    TextAfterQuote,
    Runaway,       // It spans lines, and has more fields than there are cells.
    SecondRecord,  // Its message goes on after it.
  };
  Status status = Status::Ok;
  uint32_t fields = 0;
  bool spans_lines = false;
};

// Cuts a text into records and fields, by stepping through the offsets of its special characters.
class CsvSplitter {
 public:
  // Requires: Buffer::kPadding bytes can be read after `text`. All three outlive the splitter.
  CsvSplitter(const CsvOptions& options, std::string_view text, bool ends_input, ByteIndex& index);

  // Makes each record a message, as Chunk::message_ends describes. No quote then reaches past one.
  void frame(std::span<const uint32_t> message_ends) { message_ends_ = message_ends; }

  // Where the next record starts.
  RecordStart position() const { return position_; }

  // Reads a record, and stores as many fields as `cells` holds.
  // Requires: position() is before the end of the text.
  CsvRecord next(std::span<CsvCell> cells) {
    return message_ends_.empty() ? read_record(cells) : read_message(cells);
  }

  // Goes back to the second line of the complete record that next() has just read from `start`.
  // If a stray quote broke that record, the lines after its first are records of their own.
  void resume_after_first_line(RecordStart start);

  // The same, but much faster, for a run of lines that start before `limit` and have exactly
  // `fields` fields, not all empty and none with a special character inside. Reads at most one for
  // each of `starts`, puts their fields `stride` apart in `cells`, and returns how many it read.
  size_t read_plain_lines(size_t fields, size_t limit, std::span<RecordStart> starts,
                          CsvCell* cells, size_t stride);

  // Faster yet. Reads at most `most` lines that start before `limit`, or none if there are too few
  // to be worth a block of their own.
  BareLines read_bare_lines(size_t fields, size_t limit, size_t most);

  // The field's characters, in `scratch` if it has escapes.
  std::string_view value(CsvCell cell, std::string& scratch) const;

 private:
  using Status = CsvRecord::Status;

  CsvRecord read_record(std::span<CsvCell> cells);
  CsvRecord read_message(std::span<CsvCell> cells);
  // Each leaves `mark_` at the delimiter, newline or end of text after the field.
  CsvCell read_unquoted(uint32_t offset);
  Status read_quoted(uint32_t offset, CsvCell& cell);

  bool at_end() const { return mark_ == last_mark_; }
  bool next_mark_is_adjacent() const { return mark_ + 1 != last_mark_ && mark_[1] == *mark_ + 1; }
  void pass_escape(CsvCell& cell);
  // Moves past the next newline.
  Status end_line(Status status);

  const CsvOptions& options_;
  char delimiter_;
  std::string_view text_;
  bool ends_input_;
  std::span<const uint32_t> message_ends_;
  const uint32_t* mark_;                   // The first special character not yet passed.
  const uint32_t* last_mark_;              // The end of the text.
  const uint32_t* record_mark_ = nullptr;  // The first of the record that next() last read.
  RecordStart position_;
  uint32_t inner_lines_ = 0;  // Newlines within the record being read.
};

}  // namespace weir
