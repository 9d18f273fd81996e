#include "formats/infer/csv_dialect.h"

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/text.h"
#include "formats/csv/csv_start.h"

namespace weir {
namespace {

constexpr size_t kMostFields = 100'000;
constexpr size_t kTriedBytes = 512 << 10;

struct Fit {
  double share = 0;  // Of the records that have as many fields as the first.
  size_t fields = 0;

  bool is_table() const { return fields > 1 && share > 0.5; }
  auto operator<=>(const Fit&) const = default;
};

Fit fit_of(std::string_view head, bool ends_input, const CsvOptions& options) {
  size_t fields = 0;
  size_t records = 0;
  size_t fitting = 0;
  for_each_record(skip_title(head, ends_input, options), ends_input, options,
                  [&](const SampledRecord& record) {
                    if (records++ == 0) fields = record.fields.size();
                    fitting += fields > 0 && record.has_fields(fields);
                    return true;
                  });
  return {static_cast<double>(fitting) / static_cast<double>(std::max<size_t>(records, 1)), fields};
}

// Read as one column, a table under a title would give rows that mean nothing.
void reject_title(const FileSample& sample, std::string_view head, const CsvOptions& options) {
  constexpr size_t kLeastRecords = 3;
  std::optional<size_t> first;
  std::map<size_t, size_t> records_by_fields;
  size_t records = 0;
  for_each_record(head, true, options, [&](const SampledRecord& record) {
    if (!first) first = record.fields.size();
    ++records_by_fields[record.fields.size()];
    ++records;
    return true;
  });
  for (const auto& [fields, count] : records_by_fields) {
    if (fields < 2 || fields == first || count < kLeastRecords || 3 * count < 2 * records) continue;
    throw RunError(fmt::format("the first line of {} has {}, and most others have {}",
                               quote(sample.name), counted(*first, "field"), fields),
                   "remove any title, or declare the columns with CREATE TABLE");
  }
}

// The usual come first, and so win ties.
std::vector<CsvOptions> dialects_for(std::string_view head) {
  std::vector<CsvOptions> dialects;
  for (const char delimiter : kUsualDelimiters) {
    dialects.push_back({.delimiter = delimiter});
    dialects.push_back({.delimiter = delimiter, .skips_space = true});
    dialects.push_back({.delimiter = delimiter, .escape = '\\'});
    dialects.push_back({.delimiter = delimiter, .quote = std::nullopt});
    dialects.push_back({.delimiter = delimiter, .quote = '\''});
  }
  if (!head.starts_with('#')) return dialects;
  // "#id,name" may be a header, and "#weir,3" data.
  std::vector<CsvOptions> commented = dialects;
  for (CsvOptions& dialect : commented) dialect.allow_comments = true;
  dialects.insert(head.starts_with("# ") ? dialects.begin() : dialects.end(), commented.begin(),
                  commented.end());
  return dialects;
}

}  // namespace

void for_each_record(std::string_view text, bool ends_input, const CsvOptions& options,
                     const std::function<bool(const SampledRecord&)>& visit) {
  using Status = CsvRecord::Status;
  ByteIndex index;
  CsvSplitter splitter(options, text, ends_input, index);
  std::vector<CsvCell> cells(std::min(kMostFields, text.size() + 2));
  std::vector<std::string> fields;
  std::optional<size_t> first_fields;
  std::string scratch;
  while (splitter.position().offset < text.size()) {
    const size_t offset = splitter.position().offset;
    const CsvRecord record = splitter.next(cells);
    if (record.status == Status::Incomplete) return;
    if (record.status == Status::Blank || record.status == Status::Comment) continue;
    fields.resize(record.status == Status::Ok && record.fields <= kMostFields ? record.fields : 0);
    for (size_t i = 0; i < fields.size(); ++i) fields[i] = splitter.value(cells[i], scratch);
    // As for the reader, a line of spaces is a value only in an input of one column.
    if (fields.size() == 1 && first_fields != 1U && trim(fields[0]).empty()) continue;
    if (!first_fields) first_fields = fields.size();
    const auto quoted =
        std::ranges::count_if(std::span(cells).first(fields.size()),
                              [](CsvCell cell) { return (cell.flags & CsvCell::kQuoted) != 0; });
    if (!visit({fields, record.spans_lines, offset, static_cast<size_t>(quoted)})) return;
  }
}

std::string_view skip_title(std::string_view text, bool ends_input, const CsvOptions& options) {
  struct Line {
    size_t offset, fields, filled;
    bool is_words;
  };
  take_separator_line(text);
  std::vector<Line> lines;
  std::map<size_t, size_t> lines_by_fields;
  const auto is_word = [](const std::string& field) {
    return std::ranges::any_of(field, [](char c) { return is_letter(c) || (c & 0x80); }) &&
           !is_digit(field[0]);
  };
  const std::string_view start = text.substr(0, Head::kBytes);
  for_each_record(
      start, ends_input && start.size() == text.size(), options, [&](const SampledRecord& record) {
        const size_t words = std::ranges::count_if(record.fields, is_word);
        lines.push_back(
            {record.offset, record.fields.size(), record.filled(), words == record.filled()});
        ++lines_by_fields[record.fields.size()];
        return lines.size() < HeadRecords::kMost;
      });
  if (lines.empty()) return text;
  const size_t fields = std::ranges::max_element(lines_by_fields, {}, [](const auto& entry) {
                          return std::pair(entry.second, entry.first);
                        })->first;
  // The lines of a title fill no more than half of the fields.
  const auto header =
      std::ranges::find_if(lines, [&](const Line& line) { return 2 * line.filled > fields; });
  const bool is_header = lines.end() - header >= 2 && header->is_words &&
                         header->fields == fields && header->filled + 1 >= fields &&
                         header[1].fields == fields;
  return is_header && header != lines.begin() && text[0] != '#' ? text.substr(header->offset)
                                                                : text;
}

CsvOptions guess_csv_dialect(const FileSample& sample) {
  std::string_view head = sample.piece(0);
  bool ends_input = sample.is_whole;
  if (const size_t end = head.find('\n', kTriedBytes); end != head.npos) {
    head = head.substr(0, end + 1);
    ends_input = false;
  }
  const std::vector<CsvOptions> dialects = dialects_for(head);
  std::vector<Fit> fits;
  fits.reserve(dialects.size());
  for (const CsvOptions& dialect : dialects) fits.push_back(fit_of(head, ends_input, dialect));
  // Failing a table, the best is whatever leaves each line in one piece.
  const auto best = std::ranges::max_element(
      fits, {}, [](const Fit& fit) { return std::pair(fit.is_table(), fit); });
  if (!best->is_table()) {
    for (const CsvOptions& dialect : dialects) reject_title(sample, head, dialect);
  }
  return dialects[best - fits.begin()];
}

}  // namespace weir
