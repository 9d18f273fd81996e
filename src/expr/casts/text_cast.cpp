#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/text.h"
#include "data/parse_value.h"
#include "expr/casts/casts.h"
#include "expr/row_adapter.h"
#include "expr/utf8.h"

namespace weir {
namespace {

constexpr RowError kNotANumber{"cannot cast {0} to {type}", "use TRY_CAST to get NULL instead"};
constexpr RowError kNotABoolean{"cannot cast {0} to {type}",
                                "it should be 'true' or 'false'; TRY_CAST gives NULL instead"};
constexpr RowError kNotADate{
    "cannot cast {0} to {type}",
    "it should look like '2024-01-31'; TO_DATE takes a pattern, and TRY_CAST gives NULL instead"};
constexpr RowError kNotATime{"cannot cast {0} to {type}",
                             "it should look like '07:08:09'; TRY_CAST gives NULL instead"};
constexpr RowError kNotATimestamp{"cannot cast {0} to {type}",
                                  "it should look like '2024-01-31 07:08:09.250'; TO_TIMESTAMP "
                                  "takes a pattern, and TRY_CAST gives NULL instead"};

template <typename T>
RowResult<T> or_fail(const std::optional<T>& value, const RowError& error) {
  if (!value) return error;
  return value;
}

// Decimals are allowed, and dropped.
std::optional<int64_t> text_to_integer(std::string_view text, int bits) {
  const size_t point = text.find('.');
  if (point == std::string_view::npos) return parse_integer(text, bits);
  const std::string_view whole = text.substr(0, point);
  const std::string_view decimals = text.substr(point + 1);
  if (!std::ranges::all_of(decimals, is_digit)) return std::nullopt;
  if (!decimals.empty() && (whole.empty() || whole == "-" || whole == "+")) return 0;
  return parse_integer(whole, bits);
}

RowResult<bool> text_to_boolean(std::string_view text) {
  const auto spells = [text](std::string_view word) { return equals_ignoring_case(text, word); };
  if (std::ranges::any_of(std::array{"true", "t", "yes", "y", "1"}, spells)) return true;
  if (std::ranges::any_of(std::array{"false", "f", "no", "n", "0"}, spells)) return false;
  return kNotABoolean;
}

// Gives two digits to each one-digit field before the decimals, as in '2024-1-5 7:8:9'.
std::string_view with_full_fields(std::string_view text, std::string& out) {
  const size_t end = std::min(text.find('.'), text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const bool alone = i < end && is_digit(text[i]) && (i == 0 || !is_digit(text[i - 1])) &&
                       (i + 1 == end || !is_digit(text[i + 1]));
    if (alone) out += '0';
    out += text[i];
  }
  return out;
}

template <typename Parse>
auto parse_loosely(std::string_view text, Parse parse) {
  constexpr size_t kLongestTime = 40;
  auto parsed = parse(text);
  if (parsed || trim(text).size() > kLongestTime) return parsed;
  thread_local std::string room;
  room.clear();
  return parse(with_full_fields(trim(text), room));
}

// As Java does, takes a 29th, 30th or 31st that the month lacks for its last day.
std::optional<ParsedTimestamp> parse_up_to_last_day(std::string_view text) {
  constexpr size_t kDayOffset = 8;
  auto parsed = parse_timestamp(text);
  if (parsed || text.size() < kDayOffset + 2) return parsed;
  const int64_t day = parse_integer(text.substr(kDayOffset, 2)).value_or(0);
  for (int64_t earlier = day - 1; day <= 31 && earlier >= 28 && !parsed; --earlier) {
    parsed = parse_timestamp(std::string(text).replace(kDayOffset, 2, std::to_string(earlier)));
  }
  return parsed;
}

// Cuts a value to the length of `type`, and pads it if that length is fixed.
RowResult<std::string_view> fit(std::string_view value, const Type& type, std::string& out) {
  const size_t length = type.precision();
  value = type.is_text() ? first_characters(value, type.precision()) : value.substr(0, length);
  if (type.kind() == TypeKind::Varchar || type.kind() == TypeKind::Varbinary) return value;
  if (length > kLongestString) return kStringTooLong;
  const size_t missing = length - (type.is_text() ? character_count(value) : value.size());
  return out.assign(value).append(missing, type.is_text() ? ' ' : '\0');
}

BoundFunction to_string(const Type& from, const Type& to, const TimeZone& zone) {
  const bool varies = to.kind() == TypeKind::Varchar || to.kind() == TypeKind::Varbinary;
  const bool always_fits = to.precision() == Type::kUnboundedLength ||
                           (from.is_text() == to.is_text() && from.precision() <= to.precision());
  if (from.layout() == Layout::String && varies && always_fits) return same_values();
  BoundFunction cast = build_rows(1, [zone, text = std::string(), padded = std::string()](
                                         RowArguments row, ColumnBuilder& out) mutable {
    text.clear();
    append_cell(text, row[0], zone);
    const RowResult<std::string_view> result = fit(text, out.type(), padded);
    if (result.value) return out.append_string(*result.value);
    row.fail(*result.error);
    out.append_null();
  });
  cast.can_fail = !varies && static_cast<size_t>(to.precision()) > kLongestString;
  return cast;
}

BoundFunction to_number(const Type& to) {
  if (to.is_integer()) {
    return per_row([bits = to.integer_bits()](std::string_view text) {
      return or_fail(text_to_integer(trim(text), bits), kNotANumber);
    });
  }
  if (to.is_floating()) {
    return per_row([is_float = to.kind() == TypeKind::Float](std::string_view text) {
      return is_float ? or_fail<double>(parse_float(trim(text)), kNotANumber)
                      : or_fail(parse_double(trim(text)), kNotANumber);
    });
  }
  return per_row([to](std::string_view text) -> RowResult<Int128> {
    const auto value = parse_decimal(trim(text), to.precision(), to.scale());
    // A number that is too large gives NULL, like any DECIMAL overflow.
    if (value || (parse_double(trim(text)) && std::ranges::any_of(text, is_digit))) return value;
    return kNotANumber;
  });
}

BoundFunction to_timestamp(int precision, const TimeZone& zone) {
  return per_row([=](std::string_view text) -> RowResult<Moment> {
    std::optional<Moment> time = text_to_timestamp(text);
    if (!time) return kNotATimestamp;
    time->millis = zone.to_instant(time->millis);
    return time->truncated(precision);
  });
}

std::optional<BoundFunction> from_text(const Type& to, const TimeZone& zone) {
  if (to.is_numeric()) return to_number(to);
  switch (to.kind()) {
    case TypeKind::Boolean:
      return per_row([](std::string_view text) { return text_to_boolean(text); });
    case TypeKind::Date:
      return per_row([](std::string_view text) { return or_fail(text_to_date(text), kNotADate); });
    case TypeKind::Time:
      return per_row([precision = to.precision()](std::string_view text) -> RowResult<int64_t> {
        const auto millis = parse_loosely(text, parse_time);
        if (!millis) return kNotATime;
        return Moment{*millis}.truncated(precision).millis;
      });
    case TypeKind::Timestamp: return to_timestamp(to.precision(), TimeZone());
    case TypeKind::TimestampLtz: return to_timestamp(to.precision(), zone);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<int64_t> text_to_date(std::string_view text) {
  text = trim(text);
  text = text.substr(0, text.find(' '));
  // A missing month or day is the first.
  if (const auto dashes = std::ranges::count(text, '-'); dashes < 2 && text.size() <= 7) {
    return parse_loosely(std::string(text) + (dashes == 0 ? "-01-01" : "-01"), parse_date);
  }
  return parse_loosely(text, parse_date);
}

std::optional<Moment> text_to_timestamp(std::string_view text) {
  // Flink's form has no 'T' and no offset, and has seconds if it has a time.
  if (text.find_first_of("Tt") != std::string_view::npos || std::ranges::count(text, ':') == 1) {
    return std::nullopt;
  }
  const auto parsed = parse_loosely(text, parse_up_to_last_day);
  if (!parsed || parsed->offset_ms) return std::nullopt;
  return Moment{parsed->millis, parsed->nanos_of_milli};
}

std::optional<BoundFunction> text_cast(const Type& from, const Type& to, const TimeZone& zone) {
  if (to.is_text() || (to.is_binary() && from.layout() == Layout::String)) {
    return to_string(from, to, zone);
  }
  return from.is_text() ? from_text(to, zone) : std::nullopt;
}

}  // namespace weir
