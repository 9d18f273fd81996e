#include "formats/infer/scalar_survey.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/text.h"
#include "base/time.h"
#include "data/parse_value.h"

namespace weir {

void ScalarSurvey::add_bare(std::string_view text, SpellingSurvey* spelling) {
  if (is_plainly_text()) return add(kText, text);
  const std::string_view bare = trim(spelling ? spelling->of_field(text, marks_) : text);
  Kind kind = read_number(bare);
  if (kind == kText) kind = read_time(bare);
  if (kind == kText &&
      (equals_ignoring_case(bare, "true") || equals_ignoring_case(bare, "false"))) {
    kind = kBoolean;
  }
  add(kind, text);
}

void ScalarSurvey::add_string(std::string_view text, SpellingSurvey& spelling) {
  add(is_plainly_text() ? kText : read_time(spelling.of_string(text)), text);
}

// Then it is not worth trying other types on its values.
bool ScalarSurvey::is_plainly_text() const {
  constexpr uint64_t kEnough = 100;
  return texts_ > kEnough && 2 * texts_ > values_;
}

void ScalarSurvey::add(Kind kind, std::string_view text) {
  ++values_;
  kinds_ |= kind;
  if (kind == kText && texts_++ == 0) first_text_ = text;
}

std::optional<std::string> ScalarSurvey::stray_text() const {
  if (texts_ == 0 || 2 * texts_ >= values_) return std::nullopt;
  return first_text_;
}

ScalarSurvey::Kind ScalarSurvey::read_number(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits == "NaN" || digits == "Infinity") {
    note(kInfinity);
    return kReal;
  }
  // What a number would lose, as in "+4670" and "007", marks a code.
  if (digits.empty() || !(is_digit(digits[0]) || digits[0] == '.')) return kText;
  if (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])) return kText;
  note_digits(digits);
  if (const std::optional<int64_t> integer = parse_integer(text)) {
    note(static_cast<double>(*integer));
    return kInteger;
  }
  if (std::ranges::all_of(digits, is_digit)) {
    return digits.size() <= Type::kMaxDecimalPrecision ? kWideInteger : kText;
  }
  if (!is_digit(text.back()) && text.back() != '.') return kText;
  const std::optional<double> real = parse_double(text);
  if (!real || !std::isfinite(*real)) return kText;
  note(*real);
  return digits.find_first_of("eE") == digits.npos ? kDecimal : kReal;
}

void ScalarSurvey::note_digits(std::string_view digits) {
  const size_t point = std::min(digits.find('.'), digits.size());
  whole_digits_ = std::max(whole_digits_, point);
  decimals_ = std::max(decimals_, digits.size() - std::min(point + 1, digits.size()));
  const std::string_view significant =
      digits.substr(std::min(digits.find_first_not_of("0."), digits.size()));
  significant_digits_ =
      std::max<size_t>(significant_digits_, std::ranges::count_if(significant, is_digit));
}

ScalarSurvey::Kind ScalarSurvey::read_time(std::string_view text) {
  if (text.empty() || !is_digit(text[0])) return kText;
  const std::optional<ParsedTimestamp> parsed = parse_timestamp(text);
  if (!parsed) return parse_time(text) ? kTime : kText;
  const int64_t millis = parsed->millis - parsed->offset_ms.value_or(0);
  if (millis < kEarliestTimestamp || millis > kLatestTimestamp) return kText;
  note(static_cast<double>(millis));
  if (parsed->nanos_of_milli != 0) {
    precision_ = std::max(precision_, parsed->nanos_of_milli % 1'000 == 0 ? 6 : 9);
  }
  if (parsed->offset_ms) return kInstant;
  return parse_date(text) ? kDate : kLocalTimestamp;
}

void ScalarSurvey::note(double value) {
  range_.least = std::min(range_.least, value);
  range_.most = std::max(range_.most, value);
  if (value < highest_in_file_)
    range_.disorder = std::max(range_.disorder, highest_in_file_ - value);
  highest_in_file_ = std::max(highest_in_file_, value);
}

Type ScalarSurvey::type() const {
  const auto only = [&](unsigned kinds) { return kinds_ != 0 && (kinds_ & ~kinds) == 0; };
  if (only(kBoolean)) return Type::boolean();
  if (only(kInteger)) return Type::bigint();
  constexpr size_t kDigitsOfDouble = 17;
  if (only(kInteger | kWideInteger | kDecimal) && significant_digits_ > kDigitsOfDouble &&
      whole_digits_ + decimals_ <= Type::kMaxDecimalPrecision) {
    return Type::decimal(Type::kMaxDecimalPrecision, static_cast<int>(decimals_));
  }
  if (only(kInteger | kWideInteger | kDecimal | kReal)) return Type::float64();
  if (only(kDate)) return Type::date();
  if (only(kTime)) return Type(TypeKind::Time, 3);
  if (only(kInstant)) return Type::timestamp_ltz(precision_);
  if (only(kDate | kLocalTimestamp | kInstant)) return Type::timestamp(precision_);
  return Type::string();
}

void ScalarSurvey::offer_as_time(std::vector<std::string> path, uint64_t records,
                                 std::vector<TimeCandidate>& times) const {
  const Type found = type();
  const bool is_number = found.is_numeric() && !(kinds_ & kWideInteger);
  if (is_number || found.is_timestamp() || found.kind() == TypeKind::Date) {
    times.push_back({std::move(path), found, range_, values_ < records});
  }
}

std::string stray_text_note(std::string_view column, std::string_view text) {
  return fmt::format("Column {} is a STRING only because of values such as {}.", quote(column),
                     quote(text));
}

}  // namespace weir
