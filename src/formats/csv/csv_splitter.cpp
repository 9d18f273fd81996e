#include "formats/csv/csv_splitter.h"

#include <utility>

namespace weir {
namespace {

char unescaped(char letter) {
  switch (letter) {
    case '0': return '\0';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    default: return letter;
  }
}

// How many of the `most` marks that are `stride` apart are at a `wanted`, before one is not.
size_t count_marks_at(char wanted, const char* text, const uint32_t* mark, size_t stride,
                      size_t most) {
#pragma GCC unroll 8
  for (size_t count = 0; count < most; ++count, mark += stride) {
    if (text[*mark] != wanted) return count;
  }
  return most;
}

// The same for the newlines of lines with so many fields, which must be longer than their
// delimiters and a carriage return.
size_t count_filled_lines(const char* text, const uint32_t* mark, size_t fields, size_t most) {
  uint32_t least_end = mark[-1] + fields + 2;
#pragma GCC unroll 8
  for (size_t count = 0; count < most; ++count, mark += fields) {
    const uint32_t end = mark[fields - 1];
    if (text[end] != '\n' || end < least_end) return count;
    least_end = end + fields + 2;
  }
  return most;
}

// Splits lines whose fields are bare, or quoted with no special character inside.
struct PlainLines {
  static constexpr size_t kMostMarksPerField = 3;

  const char* text;
  char delimiter;
  std::optional<char> quote;

  // Returns the mark after the line's newline, or null if the line at `offset` is not plain.
  const uint32_t* split(uint32_t offset, const uint32_t* mark, std::span<CsvCell> cells) const {
    if (text[offset] == '#') return nullptr;
    for (CsvCell& cell : cells.first(cells.size() - 1)) {
      if (text[*mark] == delimiter) [[likely]] {
        cell = {offset, *mark - offset};
      } else if (is_quoted(offset, mark) && mark[2] == mark[1] + 1 && text[mark[2]] == delimiter) {
        cell = take_quoted(mark);
      } else {
        return nullptr;
      }
      offset = *mark++ + 1;
    }
    if (text[*mark] == '\n') [[likely]] {
      cells.back() = {offset, *mark - offset - (*mark > offset && text[*mark - 1] == '\r')};
      const bool is_blank = cells.size() == 1 && cells.back().size == 0;
      return is_blank ? nullptr : mark + 1;
    }
    if (!is_quoted(offset, mark) || text[mark[2]] != '\n') return nullptr;
    if (mark[2] != mark[1] + 1 + (text[mark[1] + 1] == '\r')) return nullptr;
    cells.back() = take_quoted(mark);
    return mark + 1;
  }

  bool is_quoted(uint32_t offset, const uint32_t* mark) const {
    return mark[0] == offset && text[offset] == quote && text[mark[1]] == quote;
  }

  static CsvCell take_quoted(const uint32_t*& mark) {
    mark += 2;
    return {mark[-2] + 1, mark[-1] - mark[-2] - 1, CsvCell::kQuoted};
  }
};

}  // namespace

CsvSplitter::CsvSplitter(const CsvOptions& options, std::string_view text, bool ends_input,
                         ByteIndex& index)
    : options_(options), delimiter_(options.delimiter), text_(text), ends_input_(ends_input) {
  const auto marks = index.find(
      text, {'\n', delimiter_, options.quote.value_or('\n'), options.escape.value_or('\n')});
  mark_ = marks.data();
  last_mark_ = &marks.back();
}

// Reads the message as if it were the whole input.
CsvRecord CsvSplitter::read_message(std::span<CsvCell> cells) {
  const uint32_t index = position_.line;
  const uint32_t end = message_ends_[index];
  const uint32_t* end_mark = mark_;
  while (*end_mark != end) ++end_mark;
  const uint32_t* const last_mark = std::exchange(last_mark_, end_mark);
  const auto has_more = [&] {
    return text_.substr(0, end).find_first_not_of("\r\n", position_.offset) != text_.npos;
  };

  CsvRecord record = read_record(cells);
  while (record.status == Status::Comment && has_more()) record = read_record(cells);
  const bool is_whole = record.status == Status::Ok || record.status == Status::Blank;
  if (is_whole && has_more()) record.status = Status::SecondRecord;

  last_mark_ = last_mark;
  mark_ = end_mark + 1;
  position_ = {end + 1, index + 1};
  return record;
}

CsvRecord CsvSplitter::read_record(std::span<CsvCell> cells) {
  uint32_t offset = position_.offset;
  inner_lines_ = 0;
  record_mark_ = mark_;
  if (options_.allow_comments && text_[offset] == '#') return {end_line(Status::Comment)};

  for (uint32_t fields = 1;; ++fields) {
    CsvCell cell;
    if (*mark_ != offset || at_end() || text_[offset] != options_.quote) {
      cell = read_unquoted(offset);
    } else if (const Status status = read_quoted(offset, cell); status != Status::Ok) {
      return {end_line(status), fields};
    }
    const bool is_last = at_end() || text_[*mark_] == '\n';
    if (is_last && !(cell.flags & CsvCell::kQuoted) && cell.size > 0) {
      cell.size -= text_[*mark_ - 1] == '\r';
    }
    if (fields <= cells.size()) cells[fields - 1] = cell;
    if (is_last) {
      const bool is_blank = fields == 1 && cell.size == 0 && cell.flags == 0;
      return {end_line(is_blank ? Status::Blank : Status::Ok), fields, inner_lines_ > 0};
    }
    // Reading on could cover the rest of the input, and do so again for each of its lines.
    if (inner_lines_ > 0 && !cells.empty() && fields >= cells.size())
      return {end_line(Status::Runaway), fields};
    offset = *mark_++ + 1;
    if (options_.skips_space && offset < *mark_ && text_[offset] == ' ') ++offset;
  }
}

void CsvSplitter::resume_after_first_line(RecordStart start) {
  mark_ = record_mark_;
  position_ = start;
  inner_lines_ = 0;
  end_line(Status::Ok);
}

size_t CsvSplitter::read_plain_lines(size_t fields, size_t limit, std::span<RecordStart> starts,
                                     CsvCell* cells, size_t stride) {
  if (options_.skips_space) return 0;
  const PlainLines lines{text_.data(), delimiter_, options_.quote};
  const auto most_marks = static_cast<ptrdiff_t>(fields * PlainLines::kMostMarksPerField);
  const uint32_t* marks = mark_;
  const uint32_t* const message_ends = message_ends_.empty() ? nullptr : message_ends_.data();
  RecordStart start = position_;
  size_t count = 0;
  while (count < starts.size() && start.offset < limit && most_marks <= last_mark_ - marks) {
    const uint32_t* after = lines.split(start.offset, marks, {cells + count * stride, fields});
    if (!after || (message_ends && after[-1] != message_ends[start.line])) break;
    if (are_all_empty({cells + count * stride, fields})) [[unlikely]]
      break;
    starts[count++] = start;
    start = {after[-1] + 1, start.line + 1};
    marks = after;
  }
  mark_ = marks;
  position_ = start;
  return count;
}

BareLines CsvSplitter::read_bare_lines(size_t fields, size_t limit, size_t most) {
  constexpr size_t kLeastRows = 16;
  if (!message_ends_.empty() || options_.allow_comments || options_.skips_space || fields < 2)
    return {};
  const char* const text = text_.data();
  size_t rows = count_filled_lines(text, mark_, fields,
                                   std::min<size_t>(most, (last_mark_ - mark_) / fields));
  for (size_t field = 0; field + 1 < fields && rows >= kLeastRows; ++field)
    rows = count_marks_at(delimiter_, text, mark_ + field, fields, rows);
  while (rows > 0 && (mark_ + (rows - 1) * fields)[-1] + 1 >= limit) --rows;
  if (rows < kLeastRows) return {};
  const BareLines lines{text, mark_, fields, rows, position_.line};
  mark_ += rows * fields;
  position_ = lines.start(rows);
  return lines;
}

CsvCell CsvSplitter::read_unquoted(uint32_t offset) {
  CsvCell cell{.offset = offset};
  for (; !at_end(); ++mark_) {
    const char c = text_[*mark_];
    if (c == delimiter_ || c == '\n') break;
    if (c == options_.escape) pass_escape(cell);
  }
  cell.size = *mark_ - offset;
  return cell;
}

CsvRecord::Status CsvSplitter::read_quoted(uint32_t offset, CsvCell& cell) {
  const uint32_t* const opening = mark_;
  const uint32_t lines_before = inner_lines_;
  const char quote = *options_.quote;
  cell = {.offset = offset + 1, .flags = CsvCell::kQuoted};
  for (++mark_; !at_end(); ++mark_) {
    const char c = text_[*mark_];
    if (c != quote) {
      inner_lines_ += c == '\n';
      if (c == options_.escape) pass_escape(cell);
    } else if (next_mark_is_adjacent() && text_[mark_[1]] == quote) {
      pass_escape(cell);
    } else {
      const uint32_t closing = *mark_++;
      cell.size = closing - cell.offset;
      for (uint32_t i = closing + 1; i < *mark_; ++i) {
        if (text_[i] != ' ' && text_[i] != '\t' && text_[i] != '\r') return Status::TextAfterQuote;
      }
      const bool ends_field = at_end() || text_[*mark_] == delimiter_ || text_[*mark_] == '\n';
      return ends_field ? Status::Ok : Status::TextAfterQuote;
    }
  }
  if (!ends_input_) return Status::Incomplete;
  // Only the line with the quote is given up, and not the rest of the input with it.
  mark_ = opening;
  inner_lines_ = lines_before;
  return Status::UnclosedQuote;
}

void CsvSplitter::pass_escape(CsvCell& cell) {
  cell.flags |= CsvCell::kEscaped;
  if (next_mark_is_adjacent()) inner_lines_ += text_[*++mark_] == '\n';
}

CsvRecord::Status CsvSplitter::end_line(Status status) {
  while (!at_end() && text_[*mark_] != '\n') ++mark_;
  if (!at_end()) {
    position_ = {*mark_++ + 1, position_.line + inner_lines_ + 1};
  } else if (ends_input_) {
    position_ = {*mark_, position_.line + inner_lines_};
  } else {
    return Status::Incomplete;
  }
  return status;
}

std::string_view CsvSplitter::value(CsvCell cell, std::string& scratch) const {
  const std::string_view raw(text_.data() + cell.offset, cell.size);
  if (!(cell.flags & CsvCell::kEscaped)) return raw;
  scratch.clear();
  for (size_t i = 0; i < raw.size(); ++i) {
    const bool is_doubled = (cell.flags & CsvCell::kQuoted) && raw[i] == options_.quote;
    const bool is_escape = raw[i] == options_.escape && i + 1 < raw.size();
    if (is_doubled || is_escape) ++i;
    scratch += is_escape ? unescaped(raw[i]) : raw[i];
  }
  return scratch;
}

}  // namespace weir
