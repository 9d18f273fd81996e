#include "formats/csv/csv_start.h"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "base/text.h"
#include "formats/csv/csv_header.h"

namespace weir {
namespace {

using Header = CsvOptions::Header;

std::string shown(char delimiter) { return quote(printable({&delimiter, 1})); }

// The head as one delimiter splits it.
class Attempt {
 public:
  enum class Naming { None, Most, All };

  Attempt(const Head& head, const Schema& columns, const CsvOptions& options)
      : options(options), head(read_head_records(head, options)), columns_(&columns) {
    if (options.header == Header::Auto || options.header == Header::Present) find_header();
    if (naming == Naming::All) return;
    for (const HeadRecord& record : this->head.records) {
      const RowFit fit(record, columns, options);
      rows += fit.is_sound;
      has_decimal_comma |= fit.is_sound && fit.has_decimal_comma;
    }
  }

  auto rank() const { return std::pair(naming, rows); }

  // The first record that is more than delimiters, or null.
  const HeadRecord* first() const {
    const auto found = std::ranges::find_if_not(head.records, &HeadRecord::is_blank);
    return found == head.records.end() ? nullptr : &*found;
  }

  // Null if there is none. When in doubt there is one: a header that lacks a column is an error,
  // and never a wrong result.
  const HeadRecord* header() const {
    if (naming != Naming::None) return &head.records[header_index_];
    if (options.header == Header::Skipped)
      return head.records.empty() ? nullptr : head.records.data();
    if (options.header == Header::Absent) return nullptr;
    if (const HeadRecord* misspelt = naming_any_below_title()) return misspelt;
    if (options.header == Header::Present) return first();
    if (!first()) return nullptr;
    const RowFit fit(*first(), *columns_, options);
    if (fit.values > 0) return nullptr;
    if (named_by(*first()) > 0) return first();
    // The other way, such a line is a bad row that the user has chosen to have counted.
    const bool has_other_names = fit.words > 0 && fit.could_be_names &&
                                 first()->fields.size() >= columns_->size() &&
                                 !options.ignore_errors;
    return has_other_names ? first() : nullptr;
  }

  // Whether all that has come so far could be a title.
  bool awaits_header() const {
    if (!head.may_grow || naming != Naming::None) return false;
    if (options.header == Header::Absent || options.header == Header::Skipped)
      return head.records.empty();
    return std::ranges::all_of(head.records, [&](const HeadRecord& record) {
      const RowFit fit(record, *columns_, options);
      return record.filled() < columns_->size() && !fit.is_row && fit.values == 0;
    });
  }

  // One that names every column, though what is above it was taken for rows. Where the table has
  // only strings, nothing else would tell the user.
  const HeadRecord* header_among_rows() const {
    if (options.header != Header::Auto || naming != Naming::None || columns_->size() < 2 ||
        !has_only_strings())
      return nullptr;
    const auto found = std::ranges::find_if(head.records, [&](const HeadRecord& record) {
      return named_by(record) == columns_->size();
    });
    return found == head.records.end() ? nullptr : &*found;
  }

  CsvOptions options;
  HeadRecords head;
  Naming naming = Naming::None;
  size_t rows = 0;  // Records that fit the table.
  bool has_decimal_comma = false;

 private:
  bool has_only_strings() const {
    return std::ranges::all_of(*columns_, &Type::is_text, &Field::type);
  }

  size_t named_by(const HeadRecord& record) const {
    return HeaderMatch(record.fields, *columns_).named();
  }

  // The first record from there on that has more than one field filled, as few titles have.
  const HeadRecord* next_wide(size_t from) const {
    const auto records = std::span(head.records).subspan(from);
    const auto found =
        std::ranges::find_if(records, [](const HeadRecord& record) { return record.filled() > 1; });
    return found == records.end() ? nullptr : &*found;
  }

  const HeadRecord* naming_any_below_title() const {
    const HeadRecord* wide = next_wide(0);
    const auto has_values = [&](const HeadRecord& record) {
      return RowFit(record, *columns_, options).values > 0;
    };
    if (!wide || named_by(*wide) == 0) return nullptr;
    // A header would have a name where a column is not a string.
    if (options.header == Header::Auto && !has_only_strings() &&
        RowFit(*wide, *columns_, options).is_sound)
      return nullptr;
    return std::any_of(head.records.data(), wide + 1, has_values) ? nullptr : wide;
  }

  // A header may stand below a title, but not below a row.
  void find_header() {
    for (size_t i = 0; i < head.records.size(); ++i) {
      const HeadRecord& record = head.records[i];
      const size_t named = named_by(record);
      // A title may be the name of a column.
      const HeadRecord* wide = named == 1 && record.filled() == 1 ? next_wide(i) : nullptr;
      if (wide && named_by(*wide) == columns_->size()) continue;
      const Naming here = 2 * named <= columns_->size() ? Naming::None
                          : named < columns_->size()    ? Naming::Most
                                                        : Naming::All;
      if (here > naming) {
        naming = here;
        header_index_ = i;
      }
      if (naming == Naming::All) return;
      if (options.header == Header::Auto && RowFit(record, *columns_, options).is_row) return;
    }
  }

  const Schema* columns_;
  size_t header_index_ = 0;
};

// A delimiter that would give the first record enough fields, where the one in use does not.
std::optional<char> likelier_delimiter(const Attempt& attempt, size_t columns) {
  const HeadRecord* first = attempt.first();
  if (!first || attempt.naming != Attempt::Naming::None || attempt.rows > 0 || columns < 2 ||
      first->fields.size() >= columns)
    return std::nullopt;
  const auto count = [&](char c) {
    return static_cast<size_t>(std::ranges::count(first->text, c));
  };
  for (const char other : kUsualDelimiters) {
    if (count(other) > count(attempt.options.delimiter) && count(other) + 1 >= columns &&
        other != attempt.options.quote && other != attempt.options.escape)
      return other;
  }
  return std::nullopt;
}

// The comma wins unless another delimiter shows a header or gives more rows.
Attempt best_attempt(const Head& head, const Schema& columns, CsvOptions options) {
  Attempt best(head, columns, options);
  if (options.is_delimiter_given || best.naming == Attempt::Naming::All) return best;
  for (const char delimiter : std::span(kUsualDelimiters).subspan(1)) {
    if (head.text.substr(0, Head::kBytes).find(delimiter) == std::string_view::npos ||
        delimiter == options.quote || delimiter == options.escape)
      continue;
    options.delimiter = delimiter;
    Attempt other(head, columns, options);
    if (other.naming == Attempt::Naming::None && columns.size() < 2) continue;
    if (other.rank() == best.rank() && other.rows > 0 && other.has_decimal_comma) {
      throw RunError(fmt::format("{} fits the table whether {} or {} separates its fields",
                                 printable(quote(other.first()->text)),
                                 shown(best.options.delimiter), shown(delimiter)),
                     "say which with 'csv.field-delimiter'");
    }
    if (other.rank() > best.rank()) best = std::move(other);
  }
  const std::optional<char> likelier = likelier_delimiter(best, columns.size());
  if (!likelier) return best;
  options.delimiter = *likelier;
  return {head, columns, options};
}

// With these faults every line would be bad, so ignoring parse errors does not excuse them.
void reject_wrong_dialect(const Attempt& attempt, size_t columns) {
  const HeadRecord* first = attempt.first();
  if (!first || columns < 2) return;
  const std::string_view text = first->text;
  const bool is_object = text.starts_with("{\"") && text.ends_with('}');
  const bool is_array = text == "[" || text.starts_with("[{\"");
  if (attempt.options.delimiter == ',' && (is_object || is_array))
    throw RunError("the input holds JSON, not CSV", "set 'format' = 'json'");
  if (const std::optional<char> other = likelier_delimiter(attempt, columns)) {
    throw RunError(fmt::format("the fields are separated by {}, not by {}", shown(*other),
                               shown(attempt.options.delimiter)),
                   fmt::format("set 'csv.field-delimiter' = {}", shown(*other)));
  }
}

void apply_header(const Attempt& attempt, const HeadRecord& header, const Schema& columns,
                  CsvStart& start) {
  if (!header.is_well_quoted) {
    throw RunError(fmt::format("the header {} has a stray quote", printable(quote(header.text))),
                   "put a quote at both ends of a name, and double any inside it");
  }
  start.first_row = header.end;
  if (start.options.header == Header::Skipped) return;
  start.positions = HeaderMatch(header.fields, columns).positions(start.options);
  start.field_count = header.fields.size();
  start.has_header = true;
  start.options.skips_space = header.has_spaces;
  if (&header != attempt.first()) start.title_lines = header.start.line;
}

}  // namespace

std::optional<char> take_separator_line(std::string_view& text) {
  const size_t end = text.substr(0, 16).find('\n');
  if (end == text.npos) return std::nullopt;
  std::string_view line = text.substr(0, end);
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.size() == 7 && line.front() == '"' && line.back() == '"') line = line.substr(1, 5);
  if (line.size() != 5 || !equals_ignoring_case(line.substr(0, 4), "sep=") ||
      std::ranges::count(kUsualDelimiters, line[4]) == 0)
    return std::nullopt;
  text.remove_prefix(end + 1);
  return line[4];
}

std::optional<CsvStart> find_csv_start(Head head, const Schema& columns, CsvOptions options) {
  const size_t size = head.text.size();
  const std::optional<char> told = take_separator_line(head.text);
  if (told && !options.is_delimiter_given && told != options.quote && told != options.escape) {
    options.delimiter = *told;
    options.is_delimiter_given = true;
  }
  const Attempt attempt = best_attempt(head, columns, options);
  if (attempt.awaits_header()) return std::nullopt;
  reject_wrong_dialect(attempt, columns.size());
  if (const HeadRecord* header = attempt.header_among_rows()) {
    throw RunError(fmt::format("{} looks like a header, but what is above it could be rows",
                               printable(quote(header->text))),
                   "set 'csv.header' = 'true' if that is a title, or 'false' if all is data");
  }

  CsvStart start{.options = attempt.options,
                 .positions = std::vector<size_t>(columns.size()),
                 .field_count = std::max<size_t>(columns.size(), 1)};
  std::iota(start.positions.begin(), start.positions.end(), 0);
  if (const HeadRecord* header = attempt.header()) apply_header(attempt, *header, columns, start);
  start.first_row.offset += size - head.text.size();
  start.first_row.line += told.has_value();
  return start;
}

}  // namespace weir
