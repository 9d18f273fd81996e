#include "formats/json/json_document.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/text.h"

namespace weir {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

bool is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }
bool is_between_records(char c) { return is_space(c) || c == ',' || c == '[' || c == ']'; }

// Finds the end of one record by its brackets and quotes. The rest is for the parser to check.
class RecordScanner {
 public:
  enum class Status { Whole, Cut, Damaged };

  // Copies the record at `at` to `out`, without the indentation and ends of its lines.
  Status copy(std::string_view text, RecordStart& at, char*& out) {
    text_ = text;
    open_.clear();
    if (text[at.offset] == '"') return copy_string(at, out);
    if (text[at.offset] != '{') return copy_word(at, out);
    char last = ':';
    do {
      const char c = text[at.offset];
      if (c == '"') {
        if (const Status status = copy_string(at, out); status != Status::Whole) return status;
      } else if (c == '\n') {
        ++at.line;
        at.offset = std::min(text.find_first_not_of(" \t", at.offset + 1), text.size());
        *out++ = ' ';
      } else {
        if (!follows(last, c)) return Status::Damaged;
        if (c != '\r') *out++ = c;
        ++at.offset;
      }
      if (!is_space(c)) last = c;
    } while (!open_.empty() && at.offset < text.size());
    return open_.empty() ? Status::Whole : Status::Cut;
  }

  std::string_view fault;  // If it is damaged.

 private:
  bool follows(char last, char c) {
    if (c == '{' || c == '[') {
      fault = "an object lacks its closing brace, or a field its name";
      if (!open_.empty() && open_.back() == '}' && last != ':') return false;
      open_ += c == '{' ? '}' : ']';
    } else if (c == '}' || c == ']') {
      fault = "its brackets do not match";
      if (open_.back() != c) return false;
      open_.pop_back();
    }
    return true;
  }

  Status copy_string(RecordStart& at, char*& out) {
    fault = "a string lacks its closing quote";
    *out++ = text_[at.offset++];
    for (bool is_escaped = false; at.offset < text_.size();) {
      const char c = text_[at.offset];
      if (c == '\n') return Status::Damaged;
      *out++ = c;
      ++at.offset;
      if (c == '"' && !is_escaped) return Status::Whole;
      is_escaped = !is_escaped && c == '\\';
    }
    return Status::Cut;
  }

  // A number, or a word such as null.
  Status copy_word(RecordStart& at, char*& out) {
    fault = "there is text between its records";
    for (; at.offset < text_.size(); ++at.offset) {
      const char c = text_[at.offset];
      if (is_between_records(c)) return Status::Whole;
      if (!is_letter_or_digit(c) && c != '-' && c != '+' && c != '.') return Status::Damaged;
      *out++ = c;
    }
    return Status::Cut;
  }

  std::string_view text_;
  std::string open_;  // The closing brackets that are due.
};

BadRow describe_damage(std::string_view text, RecordStart at, std::string_view fault) {
  constexpr size_t kAround = 30;
  const size_t line_start = at.offset == 0 ? 0 : text.rfind('\n', at.offset - 1) + 1;
  const size_t begin =
      std::max(line_start, character_start(text, at.offset - std::min<size_t>(at.offset, kAround)));
  const size_t end =
      std::min(text.find('\n', at.offset), character_start(text, at.offset + kAround));
  return {.line = at.line,
          .message = fmt::format("the JSON is damaged near {}: {}",
                                 printable(quote(trim(text.substr(begin, end - begin)))), fault),
          .hint = "mend it there, as no record after it can be told from the next"};
}

// Then the input is JSON lines, each of which may be an array.
bool has_array_line_and_more(std::string_view text) {
  const size_t end = text.substr(0, Head::kBytes).find('\n');
  if (end == text.npos || text.find_first_not_of(kSpace, end) == text.npos) return false;
  return !DocumentLines(text.substr(0, end), end, true, true).damage;
}

// Moves to the next record, or just past a closing bracket. Returns whether a comma or an opening
// bracket has promised a record.
bool pass_separators(std::string_view text, RecordStart& at) {
  bool is_promised = false;
  while (at.offset < text.size() && is_between_records(text[at.offset])) {
    const char c = text[at.offset++];
    if (c == ']') return false;
    at.line += c == '\n';
    is_promised |= !is_space(c);
  }
  return is_promised;
}

class DocumentDecoder final : public Decoder {
 public:
  DocumentDecoder(std::unique_ptr<Decoder> lines, bool is_array)
      : lines_(std::move(lines)), is_array_(is_array) {}

  DecodedChunk decode(const Chunk& chunk) override {
    DocumentLines flat(chunk.text, chunk.limit, chunk.ends_input, is_array_);
    DecodedChunk result =
        lines_->decode({flat.buffer, flat.lines, flat.lines.size(), true, chunk.keeps_records});
    const RecordStart next = result.bad.fatal ? flat.starts[result.bad.first->line] : flat.next;
    result.consumed = next.offset;
    result.lines = next.line;
    if (!result.bad.fatal) result.damage = std::move(flat.damage);

    LineMap lines;
    for (uint32_t row = 0; row < result.batch.rows; ++row)
      lines.mark(row, flat.starts[result.row_lines.line_of(row)].line);
    result.row_lines = std::move(lines);
    if (result.bad.first) result.bad.first->line = flat.starts[result.bad.first->line].line;
    for (BadRow& bad : result.bad.all) bad.line = flat.starts[bad.line].line;
    return result;
  }

 private:
  std::unique_ptr<Decoder> lines_;
  bool is_array_;
};

}  // namespace

std::optional<bool> is_json_document(std::string_view text, bool ends_input) {
  const std::optional<bool> unless_more_comes = ends_input ? std::optional(false) : std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  if (text.empty()) return unless_more_comes;
  if (text[0] == '[') {
    // A log's "[12:00] started" is not.
    const size_t inner = text.find_first_not_of(kSpace, 1);
    if (inner == text.npos) return ends_input ? std::optional(true) : std::nullopt;
    return (text[inner] == '{' || text[inner] == ']') && !has_array_line_and_more(text);
  }
  if (text[0] != '{') return false;
  const size_t end = text.find('\n');
  if (end == text.npos) return unless_more_comes;
  const std::string_view first = trim(text.substr(0, end));
  if (DocumentLines(first, 1, false, false).starts.size() == 1) return first.ends_with(',');
  // Lines whose first is cut short go on with another object.
  const size_t next = text.find_first_not_of("\r\n", end);
  if (next == text.npos) return unless_more_comes;
  return first.ends_with('[') || std::string_view(" \t\",}").find(text[next]) != SIZE_MAX;
}

bool starts_array(std::string_view text) { return trim(text).starts_with('['); }

DocumentLines::DocumentLines(std::string_view text, size_t limit, bool ends_input, bool is_array)
    : buffer(2 * text.size()) {
  using Status = RecordScanner::Status;
  char* end = buffer.data();
  RecordScanner scanner;
  for (limit = std::min(limit, text.size()); next.offset < limit && !damage;) {
    RecordStart start = next;
    const bool is_element = pass_separators(text, start) && is_array;
    if (!is_element && start.offset > next.offset) {
      next = start;
      continue;
    }
    RecordStart at = start;
    char* out = end;
    const Status status = at.offset < text.size() ? scanner.copy(text, at, out) : Status::Cut;
    if (status == Status::Damaged) {
      damage = describe_damage(text, at, scanner.fault);
      break;
    }
    const bool is_open = is_element && text.find_first_not_of(kSpace, at.offset) == text.npos;
    if ((status == Status::Cut || is_open) && !ends_input) break;
    if (is_open) {
      damage = {.line = at.line,
                .message = "the JSON array is not closed, so the input may be cut short",
                .hint = "save it again, or end it with ']'"};
    }
    next = at;
    if (out == end) break;
    // The parser explains a last record that is cut short.
    *out++ = '\n';
    end = out;
    starts.push_back(start);
  }
  lines = {buffer.data(), end};
}

std::unique_ptr<Decoder> as_document_decoder(std::unique_ptr<Decoder> lines, bool is_array) {
  return std::make_unique<DocumentDecoder>(std::move(lines), is_array);
}

}  // namespace weir
