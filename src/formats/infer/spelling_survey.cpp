#include "formats/infer/spelling_survey.h"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/text.h"
#include "data/parse_value.h"

namespace weir {
namespace {

// Spaces that do not break are put between thousands, and never in a code.
bool has_only_a_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && is_digit(text.front()) && is_digit(text.back()) &&
         std::ranges::all_of(
             text, [](char c) { return is_digit(c) || c == '.' || c == ',' || (c & 0x80); });
}

std::optional<std::string> either_reading(std::string_view number) {
  const std::optional<std::string> with_point = respell_number(number, '.');
  return with_point ? with_point : respell_number(number, ',');
}

bool could_be_date(std::string_view text) {
  return text.size() >= 7 && std::ranges::any_of(text, is_digit) && !parse_double(text) &&
         !parse_timestamp(text) && !parse_time(text);
}

}  // namespace

std::string_view SpellingSurvey::of_field(std::string_view text, MarkEvidence& column) {
  const std::string_view bare = trim(text);
  if (!has_only_a_number(bare)) return of_string(text);
  if (std::ranges::count(bare, '.') == 2 && bare.size() <= 10 && !respell_number(bare, ','))
    return of_string(text);
  const bool has_comma = bare.find(',') != bare.npos;
  if (!has_comma && std::ranges::count(bare, '.') == 3) return text;  // As 192.168.100.200.
  if (!is_settled_) {
    // "12.345.678" may be a code, so it has no say in the mark.
    if (has_comma || std::ranges::count(bare, '.') == 1) column.add(bare);
    if (column.doubtful_points > 0 && doubted_number_.empty()) doubted_number_ = bare;
    const auto marks = std::ranges::count_if(bare, [](char c) { return c == '.' || c == ','; });
    std::optional<std::string> reading =
        has_comma || marks > 1 ? either_reading(bare) : std::nullopt;
    has_respelt_ |= reading.has_value();
    has_thousands_ |= reading && has_comma && marks > 1;
    if (reading && has_comma && number_with_comma_.empty()) number_with_comma_ = bare;
    return respelt(std::move(reading), text);
  }
  if (!mark_) return doubted_number_.empty() || bare.find('.') == bare.npos ? text : "";
  return respelt(respell_number(bare, *mark_), "");
}

std::string_view SpellingSurvey::of_string(std::string_view text) {
  const std::string_view bare = trim(text);
  if (!could_be_date(bare)) return text;
  RespeltDate date = respell_date(bare, is_settled_ ? orders_.orders() : kAnyOrder);
  if (date.has_short_year) return text;
  if (is_settled_) {
    if (date.is_ambiguous && ambiguous_date_.empty()) ambiguous_date_ = bare;
    return respelt(date.valid == 0 ? respell_time(bare) : std::move(date.text), text);
  }
  orders_.add(date);
  const DateOrders some_order = date.valid & -date.valid;
  std::optional<std::string> reading =
      some_order ? respell_date(bare, some_order).text : respell_time(bare);
  has_respelt_ |= reading.has_value();
  return respelt(std::move(reading), text);
}

std::string_view SpellingSurvey::respelt(std::optional<std::string> standard,
                                         std::string_view text) {
  if (!standard) return text;
  return scratch_ = std::move(*standard);
}

void SpellingSurvey::add_column(const MarkEvidence& marks, bool is_text) {
  if (is_settled_) return;
  if (!is_text) marks_.add(marks);
  has_commas_in_text_ |= is_text && marks.commas > 0;
}

// "1,2" may be a list and "1.5" a version, so they do not settle what the delimiter speaks against.
std::optional<char> SpellingSurvey::decimal_mark() const {
  if (number_with_comma_.empty() || marks_.commas + marks_.points == 0) return std::nullopt;
  const char mark = marks_.commas > marks_.points ? ',' : '.';
  bool is_doubtful = false;
  if (delimiter_ == ';') {
    is_doubtful = mark == '.' && marks_.doubtful_commas > 0 && !has_thousands_;
  } else if (has_thousands_) {
    is_doubtful = mark == ',' && delimiter_ == ',' && marks_.doubtful_points > 0;
  } else {
    is_doubtful = marks_.commas > 0 && marks_.points + marks_.doubtful_points > 0;
  }
  return is_doubtful ? std::nullopt : std::optional(mark);
}

bool SpellingSurvey::settle() {
  is_settled_ = true;
  mark_ = decimal_mark();
  const bool speaks_for_commas =
      delimiter_ == ';' || (delimiter_ != ',' && (marks_.commas > 0 || has_commas_in_text_));
  if (mark_ || marks_.points > 0 || marks_.doubtful_points == 0 || !speaks_for_commas)
    doubted_number_.clear();
  return has_respelt_ || !doubted_number_.empty();
}

void SpellingSurvey::report(TableGuess& table) const {
  const std::string format = table.options[0].second;
  if (mark_) table.options.emplace_back("csv.decimal-separator", std::string(1, *mark_));
  if (mark_ == ',') table.notes.emplace_back("A comma in a number is taken for its decimal mark.");
  const bool has_comma = !number_with_comma_.empty() && doubted_number_.empty();
  if (!mark_ && (has_comma || !doubted_number_.empty())) {
    table.notes.push_back(fmt::format(
        "Numbers such as {} are left as text, as the {} could mark thousands or decimals. To "
        "read them, give their column a type and set 'csv.decimal-separator'.",
        quote(has_comma ? number_with_comma_ : doubted_number_), has_comma ? "comma" : "point"));
  }
  if (std::has_single_bit(orders_.orders()))
    table.options.emplace_back(format + ".date-order", date_order_name(orders_.orders()));
  if (!ambiguous_date_.empty()) {
    table.notes.push_back(fmt::format(
        "Dates such as {} are left as text, as the day or the month could be first. To read them, "
        "give their column a type and set '{}.date-order' to 'dmy' or 'mdy'.",
        quote(ambiguous_date_), format));
  }
}

}  // namespace weir
