#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <unordered_set>

#include <fmt/core.h>

#include "base/text.h"
#include "formats/csv/csv_header.h"
#include "formats/csv/csv_start.h"
#include "formats/infer/csv_dialect.h"
#include "formats/infer/scalar_survey.h"

namespace weir {
namespace {

using Names = std::vector<std::string>;

constexpr std::array<std::string_view, 11> kNullMarkers = {
    "", "NA", "NULL", "null", "\\N", "N/A", "n/a", "#N/A", "None", "nil", "-"};

// A table has one null literal, so a column's type depends on which is chosen.
struct CsvColumn {
  ScalarSurvey values;  // Without the markers.
  unsigned markers = 0;
  bool is_in_every_file = true;

  void add(std::string_view field, SpellingSurvey* spelling = nullptr) {
    const size_t marker = std::ranges::find(kNullMarkers, field) - kNullMarkers.begin();
    if (marker == kNullMarkers.size()) return values.add_bare(field, spelling);
    markers |= 1U << marker;
  }
  // A blank is NULL in a column with a type, whatever the null literal.
  unsigned stray_markers(size_t marker) const { return markers & ~(1U << marker) & ~1U; }
  bool is_typed_with(size_t marker) const {
    return !values.is_text() && stray_markers(marker) == 0;
  }
  std::optional<std::string> stray_text_with(size_t marker) const {
    if (values.is_text()) return values.stray_text();
    if (is_typed_with(marker)) return std::nullopt;
    return std::string(kNullMarkers[std::countr_zero(stray_markers(marker))]);
  }
};

Names header_names(std::span<const std::string> fields, const CsvOptions& options) {
  Names names;
  for (const std::string& field : fields) names.emplace_back(header_name(field, options));
  return names;
}

// A first record is a header if, above values of other types, it has words rather than such values.
// Among strings alone, it is one if it could be.
bool is_header(const Names& first, std::span<const CsvColumn> below, bool recurs) {
  constexpr size_t kLongestName = 64;
  size_t words = 0;
  size_t values = 0;
  bool could_be_names = !recurs;
  for (size_t i = 0; i < first.size(); ++i) {
    CsvColumn alone;
    alone.add(first[i]);
    const bool is_word =
        alone.markers == 0 && alone.values.is_text() && (first[i][0] < '0' || first[i][0] > '9');
    if (!below[i].values.is_text()) ++(is_word ? words : values);
    could_be_names &= (is_word || (i == 0 && first[i].empty())) && first[i].size() <= kLongestName;
  }
  return words + values > 0 ? words >= values : could_be_names;
}

class CsvGuess {
 public:
  CsvGuess(const FileSample& first, SpellingSurvey& spelling)
      : first_(first), spelling_(spelling), options_(guess_csv_dialect(first)) {
    constexpr size_t kRecordsTried = 2'000;
    spelling.set_delimiter(options_.delimiter);
    std::vector<CsvColumn> below;
    SpellingSurvey unsettled;
    size_t records = 0;
    bool recurs = false;
    const std::string_view table = skip_title(first.piece(0), first.is_whole, options_);
    for_each_record(table, first.is_whole, options_, [&](const SampledRecord& record) {
      if (records++ == 0) {
        header_ = header_names(record.fields, options_);
        below.resize(header_.size());
      } else if (record.has_fields(header_.size())) {
        for (size_t i = 0; i < below.size(); ++i) below[i].add(record.fields[i], &unsettled);
        recurs |= !std::ranges::equal(header_, record.fields, std::not_equal_to()) &&
                  header_.size() == record.fields.size();
      }
      return records < kRecordsTried;
    });
    if (header_.empty()) {
      throw RunError(fmt::format("{} does not start with a record of CSV", quote(first.name)),
                     "declare its columns with CREATE TABLE");
    }
    guess_.has_names = is_header(header_, below, recurs);
    columns_.resize(header_.size());
    name_columns();
    std::string_view untitled = first.piece(0);
    take_separator_line(untitled);
    // The reader finds its way past a title by the names in the header.
    if (table.size() < untitled.size() && (!guess_.has_names || !can_match_by_name())) {
      throw RunError(fmt::format("{} has a title, but no header that names each column once",
                                 quote(first.name)),
                     "remove the title, or declare the columns with CREATE TABLE");
    }
  }

  void add_file(const FileSample& sample) {
    for (CsvColumn& column : columns_) column.values.start_file();
    const uint64_t records_before = guess_.records;
    const uint64_t misfits_before = misfits_;
    positions_.resize(columns_.size());
    std::iota(positions_.begin(), positions_.end(), 0);
    field_count_ = columns_.size();
    bool is_header_due = guess_.has_names;
    for (size_t i = 0; i < sample.pieces.size(); ++i) {
      const std::string_view piece =
          i > 0 ? sample.piece(i) : skip_title(sample.piece(0), sample.is_whole, options_);
      for_each_record(piece, sample.is_whole, options_, [&](const SampledRecord& record) {
        if (std::exchange(is_header_due, false)) {
          match_header(header_names(record.fields, options_), sample);
        } else {
          add_record(record, i > 0);
        }
        return true;
      });
    }
    const bool is_odd = 2 * (misfits_ - misfits_before) > guess_.records - records_before;
    if (is_odd && &sample != &first_) reject_odd_file(sample, first_);
  }

  TableGuess finish(bool is_whole) {
    const size_t marker = choose_null_marker();
    bool has_marker = !is_whole && columns_.size() > 1;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const CsvColumn& column = columns_[i];
      spelling_.add_column(column.values.marks(), column.values.is_text());
      if (is_padding(i)) continue;
      if (!column.is_in_every_file) {
        guess_.notes.push_back(
            fmt::format("Column {} is left out, as not every file has it.", quote(names_[i])));
        continue;
      }
      has_marker |= (column.markers >> marker & 1) != 0;
      if (const std::optional<std::string> text = column.stray_text_with(marker)) {
        guess_.notes.push_back(stray_text_note(names_[i], *text));
      }
      const bool is_typed = column.is_typed_with(marker);
      guess_.columns.push_back({names_[i], is_typed ? column.values.type() : Type::string()});
      if (is_typed)
        column.values.offer_as_time({names_[i]}, guess_.records - misfits_, guess_.times);
    }
    if (guess_.columns.empty()) throw RunError("the files have no column in common");
    add_options();
    if (has_marker) guess_.options.emplace_back("csv.null-literal", kNullMarkers[marker]);
    skip_blank_rows();
    return std::move(guess_);
  }

 private:
  // What a delimiter at the end of each line makes.
  bool is_padding(size_t column) const {
    return guess_.has_names && column > 0 && column + 1 == header_.size() &&
           header_[column].empty() && columns_[column].values.values() == 0 &&
           columns_[column].markers <= 1;
  }

  // Among only strings, a line of "" is a row.
  void skip_blank_rows() {
    const bool is_all_text = std::ranges::all_of(guess_.columns, &Type::is_text, &Field::type);
    if (!has_bare_blank_rows_ && (!has_quoted_blank_rows_ || is_all_text)) return;
    guess_.options.emplace_back(CsvOptions::kSkipBlankRows, "true");
    guess_.notes.emplace_back("Blank rows are skipped.");
  }

  bool can_match_by_name() const {
    for (size_t i = 0; i < names_.size(); ++i) {
      if (names_[i] != header_[i] && !is_padding(i)) return false;
    }
    return true;
  }

  void name_columns() {
    const std::unordered_set<std::string> given(header_.begin(), header_.end());
    std::unordered_set<std::string> taken;
    for (size_t i = 0; i < header_.size(); ++i) {
      const bool is_named = guess_.has_names && is_usable_name(header_[i]);
      const std::string stem = is_named ? header_[i] : fmt::format("column{}", i + 1);
      std::string name = stem;
      const auto is_anothers = [&] { return name != header_[i] && given.contains(name); };
      for (size_t n = 2; is_anothers() || !taken.insert(name).second; ++n) {
        name = fmt::format("{}_{}", stem, n);
      }
      names_.push_back(std::move(name));
    }
  }

  void match_header(const Names& header, const FileSample& sample) {
    if (header == header_) return;
    if (names_ != header_) reject_odd_file(sample, first_);
    field_count_ = header.size();
    Schema declared;
    for (const std::string& name : names_) declared.push_back({name, {}});
    const HeaderMatch match(header, declared);
    size_t found = 0;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::optional<size_t> position = match.position(i);
      positions_[i] = position.value_or(header.size());
      columns_[i].is_in_every_file &= position.has_value();
      found += position.has_value();
    }
    if (2 * found <= columns_.size()) reject_odd_file(sample, first_);
  }

  void add_record(const SampledRecord& record, bool start_is_guessed) {
    if (field_count_ > 1 && !record.fields.empty() && record.filled() == 0 &&
        (record.quoted == 0 || record.quoted == record.fields.size())) {
      (record.quoted == 0 ? has_bare_blank_rows_ : has_quoted_blank_rows_) = true;
      return;
    }
    const bool fits = record.has_fields(field_count_);
    // Such a piece may start inside a quoted field.
    if (!fits && start_is_guessed && spans_lines_) return;
    ++guess_.records;
    misfits_ += !fits;
    guess_.bad_records += !fits || !std::ranges::all_of(record.fields, is_valid_utf8);
    if (!fits) return;
    spans_lines_ |= record.spans_lines;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (positions_[i] < field_count_) columns_[i].add(record.fields[positions_[i]], &spelling_);
    }
  }

  // The one that lets most columns have a type.
  size_t choose_null_marker() const {
    std::array<size_t, kNullMarkers.size()> typed{};
    for (size_t marker = 0; marker < typed.size(); ++marker) {
      for (const CsvColumn& column : columns_) typed[marker] += column.is_typed_with(marker);
    }
    return std::ranges::max_element(typed) - typed.begin();
  }

  void add_options() {
    auto& options = guess_.options;
    options.emplace_back("format", "csv");
    const bool is_renamed = guess_.has_names && !can_match_by_name();
    options.emplace_back("csv.header", is_renamed ? "skip" : guess_.has_names ? "true" : "false");
    if (is_renamed) guess_.notes.emplace_back("Empty, repeated or unprintable names are replaced.");
    if (options_.delimiter != ',') {
      options.emplace_back("csv.field-delimiter", printable({&options_.delimiter, 1}));
    }
    if (!options_.quote) options.emplace_back("csv.disable-quote-character", "true");
    if (options_.quote == '\'') options.emplace_back("csv.quote-character", "'");
    if (options_.escape) options.emplace_back("csv.escape-character", "\\");
    if (options_.allow_comments) options.emplace_back("csv.allow-comments", "true");
  }

  const FileSample& first_;
  SpellingSurvey& spelling_;
  CsvOptions options_;
  Names header_;  // The first record, even if it is data.
  Names names_;
  std::vector<CsvColumn> columns_;
  uint64_t misfits_ = 0;
  bool spans_lines_ = false;
  bool has_bare_blank_rows_ = false;
  bool has_quoted_blank_rows_ = false;
  TableGuess guess_;

  // Of the file being read.
  std::vector<size_t> positions_;
  size_t field_count_ = 0;
};

}  // namespace

TableGuess guess_csv_table(std::span<const FileSample> samples, bool is_whole,
                           SpellingSurvey& spelling) {
  CsvGuess guess(samples[0], spelling);
  for (const FileSample& sample : samples) guess.add_file(sample);
  return guess.finish(is_whole);
}

}  // namespace weir
