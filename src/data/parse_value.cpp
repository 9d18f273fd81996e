#include "data/parse_value.h"

#include <algorithm>
#include <chrono>
#include <limits>

#include <fast_float/fast_float.h>

#include "base/ascii.h"
#include "base/time.h"
#include "data/decimal.h"

namespace weir {
namespace {

// Reads a text from left to right.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  bool at_digit() const { return !done() && is_digit(rest_[0]); }
  std::string_view rest() const { return rest_; }

  bool take(char c) {
    if (done() || rest_[0] != c) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // Takes a sign if there is one, and says whether it was a minus.
  bool take_sign() { return !take('+') && take('-'); }

  std::string_view take_digits() {
    size_t count = 0;
    while (count < rest_.size() && is_digit(rest_[count])) ++count;
    const std::string_view digits(rest_.data(), count);
    rest_.remove_prefix(count);
    return digits;
  }

  // A number of `least` to `most` digits, or -1.
  int take_number(size_t least, size_t most) {
    int value = 0;
    size_t count = 0;
    for (; count < most && count < rest_.size() && is_digit(rest_[count]); ++count) {
      value = value * 10 + (rest_[count] - '0');
    }
    rest_.remove_prefix(count);
    return count < least ? -1 : value;
  }

 private:
  std::string_view rest_;
};

template <typename T>
std::optional<T> parse_floating(std::string_view text) {
  Cursor cursor(text);
  const bool negative = cursor.take_sign();
  text = cursor.rest();
  T value = 0;
  if (cursor.at_digit() || text.starts_with('.')) {
    const char* last = text.data() + text.size();
    // The status is not needed: a number out of range is still rounded to zero or infinity.
    const char* end = fast_float::from_chars(text.data(), last, value).ptr;
    const bool has_suffix = end + 1 == last && ((*end | 0x20) == 'd' || (*end | 0x20) == 'f');
    if (end != last && !has_suffix) return std::nullopt;
  } else if (text == "Infinity") {
    value = std::numeric_limits<T>::infinity();
  } else if (text == "NaN") {
    return std::numeric_limits<T>::quiet_NaN();
  } else {
    return std::nullopt;
  }
  return negative ? -value : value;
}

std::optional<int64_t> take_exponent(Cursor& cursor) {
  constexpr int64_t kBeyondAnyText = int64_t{1} << 40;
  if (!cursor.take('e') && !cursor.take('E')) return 0;
  const bool negative = cursor.take_sign();
  if (!cursor.at_digit()) return std::nullopt;
  int64_t exponent = 0;
  for (char c : cursor.take_digits()) exponent = std::min(exponent * 10 + c - '0', kBeyondAnyText);
  return negative ? -exponent : exponent;
}

// The number made by the first `kept` digits of `whole`, `fraction` and endless zeros, rounded.
// Requires: T holds `precision` digits.
template <typename T>
std::optional<Int128> leading_digits(std::string_view whole, std::string_view fraction,
                                     int64_t kept, int precision) {
  if (kept < 0) return 0;
  const size_t count = whole.size() + fraction.size();
  const auto digit = [&](size_t i) {
    if (i < whole.size()) return whole[i] - '0';
    return i < count ? fraction[i - whole.size()] - '0' : 0;
  };
  T value = 0;
  int significant = 0;
  for (size_t i = 0; i < static_cast<size_t>(kept) && (i < count || value != 0); ++i) {
    if (significant == precision) return std::nullopt;
    value = value * 10 + digit(i);
    significant += value != 0;
  }
  if (digit(kept) < 5) return value;
  if (significant == precision && value + 1 == power_of_ten(precision)) return std::nullopt;
  return value + 1;
}

std::optional<int64_t> take_date(Cursor& cursor) {
  const int year = cursor.take_number(4, 4);
  const int month = cursor.take('-') ? cursor.take_number(1, 2) : -1;
  const int day = cursor.take('-') ? cursor.take_number(1, 2) : -1;
  if (year < 0 || month < 0 || day < 0) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

// As nanoseconds since midnight.
std::optional<int64_t> take_time(Cursor& cursor) {
  const int hour = cursor.take_number(1, 2);
  const int minute = cursor.take(':') ? cursor.take_number(1, 2) : -1;
  int second = 0;
  int64_t nanos = 0;
  if (cursor.take(':')) {
    second = cursor.take_number(1, 2);
    if (cursor.take('.')) {
      const size_t before = cursor.rest().size();
      nanos = cursor.take_number(1, 9);
      for (size_t decimals = before - cursor.rest().size(); decimals < 9; ++decimals) nanos *= 10;
    }
  }
  if (hour < 0 || minute < 0 || second < 0 || nanos < 0) return std::nullopt;
  if (hour > 23 || minute > 59 || second > 59) return std::nullopt;
  return ((hour * 60 + minute) * 60 + second) * kMillisPerSecond * kNanosPerMilli + nanos;
}

// "Z", "+02", "+0200" or "+02:00", as milliseconds.
std::optional<int64_t> take_offset(Cursor& cursor) {
  if (cursor.take('Z') || cursor.take('z')) return 0;
  const bool negative = cursor.take('-');
  if (!negative && !cursor.take('+')) return std::nullopt;
  const int hours = cursor.take_number(2, 2);
  const int minutes = cursor.take(':') || !cursor.done() ? cursor.take_number(2, 2) : 0;
  if (hours < 0 || hours > 18 || minutes < 0 || minutes > 59) return std::nullopt;
  const int64_t millis = hours * kMillisPerHour + minutes * kMillisPerMinute;
  return negative ? -millis : millis;
}

std::optional<ParsedTimestamp> parse_any_timestamp(std::string_view text) {
  Cursor cursor(text);
  const auto days = take_date(cursor);
  if (!days) return std::nullopt;
  ParsedTimestamp parsed{.millis = *days * kMillisPerDay};
  if (cursor.done()) return parsed;

  if (!cursor.take(' ') && !cursor.take('T') && !cursor.take('t')) return std::nullopt;
  const auto nanos = take_time(cursor);
  if (!nanos) return std::nullopt;
  parsed.millis += *nanos / kNanosPerMilli;
  parsed.nanos_of_milli = static_cast<int32_t>(*nanos % kNanosPerMilli);
  if (cursor.done()) return parsed;

  parsed.offset_ms = take_offset(cursor);
  if (!parsed.offset_ms || !cursor.done()) return std::nullopt;
  return parsed;
}

// Reads "2024-01-31 07:08:09", with any decimals and a Z, from fixed places and without a cursor.
bool parse_usual_timestamp(std::string_view text, ParsedTimestamp& parsed) {
  constexpr size_t kPoint = 19;
  if (text.ends_with('Z')) {
    text.remove_suffix(1);
    parsed.offset_ms = 0;
  }
  if (text.size() < kPoint || text.size() == kPoint + 1 || text.size() > kPoint + 10) return false;
  bool ok = text[4] == '-' && text[7] == '-' && (text[10] == ' ' || text[10] == 'T') &&
            text[13] == ':' && text[16] == ':' && (text.size() == kPoint || text[kPoint] == '.');
  const auto digit = [&](size_t at) {
    const unsigned value = static_cast<uint8_t>(text[at] - '0');
    ok &= value <= 9;
    return value;
  };
  const auto pair = [&](size_t at) { return digit(at) * 10 + digit(at + 1); };
  const std::chrono::year_month_day date(
      std::chrono::year(static_cast<int>(pair(0) * 100 + pair(2))), std::chrono::month(pair(5)),
      std::chrono::day(pair(8)));
  const unsigned hour = pair(11);
  const unsigned minute = pair(14);
  const unsigned second = pair(17);
  uint32_t nanos = 0;
  for (size_t at = kPoint + 1; at < text.size(); ++at) nanos = nanos * 10 + digit(at);
  if (text.size() > kPoint) nanos *= static_cast<uint32_t>(power_of_ten(kPoint + 10 - text.size()));
  if (!ok || !date.ok() || hour > 23 || minute > 59 || second > 59) return false;

  parsed.millis = std::chrono::sys_days(date).time_since_epoch().count() * kMillisPerDay +
                  ((hour * 60 + minute) * 60 + second) * kMillisPerSecond + nanos / kNanosPerMilli;
  parsed.nanos_of_milli = static_cast<int32_t>(nanos % kNanosPerMilli);
  return true;
}

}  // namespace

std::optional<int64_t> parse_integer(std::string_view text, int bits) {
  constexpr size_t kMostDigits = 19;
  Cursor cursor(text);
  const bool negative = cursor.take_sign();
  text = cursor.rest();
  while (text.size() > kMostDigits && text[0] == '0') text.remove_prefix(1);
  if (text.empty() || text.size() > kMostDigits) return std::nullopt;
  uint64_t magnitude = 0;
  for (char c : text) {
    if (!is_digit(c)) return std::nullopt;
    magnitude = magnitude * 10 + (c - '0');
  }
  if (magnitude > (uint64_t{1} << (bits - 1)) - !negative) return std::nullopt;
  return static_cast<int64_t>(negative ? -magnitude : magnitude);
}

std::optional<double> parse_double(std::string_view text) { return parse_floating<double>(text); }

std::optional<float> parse_float(std::string_view text) { return parse_floating<float>(text); }

std::optional<Int128> parse_decimal(std::string_view text, int precision, int scale) {
  Cursor cursor(text);
  const bool negative = cursor.take_sign();
  const std::string_view whole = cursor.take_digits();
  const std::string_view fraction = cursor.take('.') ? cursor.take_digits() : "";
  const auto exponent = take_exponent(cursor);
  if (!exponent || !cursor.done() || (whole.empty() && fraction.empty())) return std::nullopt;

  const int64_t kept = std::ssize(whole) + *exponent + scale;
  const auto magnitude = precision <= 18 ? leading_digits<int64_t>(whole, fraction, kept, precision)
                                         : leading_digits<Int128>(whole, fraction, kept, precision);
  if (!magnitude) return std::nullopt;
  return negative ? -*magnitude : *magnitude;
}

std::optional<int64_t> parse_date(std::string_view text) {
  Cursor cursor(text);
  const auto days = take_date(cursor);
  return cursor.done() ? days : std::nullopt;
}

std::optional<int64_t> parse_time(std::string_view text) {
  Cursor cursor(text);
  const auto nanos = take_time(cursor);
  if (!nanos || !cursor.done()) return std::nullopt;
  return *nanos / kNanosPerMilli;
}

std::optional<ParsedTimestamp> parse_timestamp(std::string_view text) {
  std::optional<ParsedTimestamp> parsed(std::in_place);
  if (!parse_usual_timestamp(text, *parsed)) parsed = parse_any_timestamp(text);
  return parsed;
}

}  // namespace weir
