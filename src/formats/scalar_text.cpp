#include "formats/scalar_text.h"

#include <algorithm>

#include <openssl/evp.h>
#include <utf8proc.h>

#include "base/escapes.h"
#include "base/text.h"
#include "base/time.h"
#include "data/format_value.h"
#include "data/parse_value.h"
#include "formats/quick_readers.h"

namespace weir {
namespace {

const unsigned char* unsigned_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

template <typename T, typename Parsed>
bool store(void* value, const std::optional<Parsed>& parsed) {
  if (parsed) *static_cast<T*>(value) = static_cast<T>(*parsed);
  return parsed.has_value();
}

bool store_decimal(const Type& type, void* value, const std::optional<Int128>& parsed) {
  return type.layout() == Layout::Int64 ? store<int64_t>(value, parsed)
                                        : store<Int128>(value, parsed);
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (equals_ignoring_case(text, "true")) return true;
  if (equals_ignoring_case(text, "false")) return false;
  return std::nullopt;
}

// Zeroes the last `digits` digits, rounding down.
int64_t truncate_digits(int64_t value, int digits) {
  return digits <= 0 ? value : value - floor_mod(value, kNarrowPowersOfTen[digits]);
}

std::optional<int64_t> parse_time_of(const Type& type, std::string_view text) {
  const auto millis = parse_time(text);
  if (!millis) return std::nullopt;
  return truncate_digits(*millis, 3 - type.precision());
}

bool store_timestamp(const Type& type, void* value, const std::optional<ParsedTimestamp>& parsed) {
  if (!parsed || (type.kind() == TypeKind::TimestampLtz && !parsed->offset_ms)) return false;
  const int64_t millis = parsed->millis - parsed->offset_ms.value_or(0);
  if (type.precision() <= 3) {
    *static_cast<int64_t*>(value) = truncate_digits(millis, 3 - type.precision());
  } else {
    *static_cast<Int128*>(value) = Int128{millis} * kNanosPerMilli +
                                   truncate_digits(parsed->nanos_of_milli, 9 - type.precision());
  }
  return millis >= kEarliestTimestamp && millis <= kLatestTimestamp;
}

std::optional<StringView> parse_base64(std::string_view text, TextArena& arena) {
  const size_t digits = text.find_last_not_of('=') + 1;
  const size_t padding = text.size() - digits;
  // OpenSSL would take padding in the middle, and drop some characters at the ends.
  const bool is_clean = std::ranges::none_of(
      text.substr(0, digits), [](char c) { return c == '=' || c == '-' || c <= ' ' || c > 'z'; });
  if (text.size() % 4 != 0 || padding > 2 || !is_clean) return std::nullopt;
  if (text.empty()) return StringView();
  char* bytes = arena.allocate(text.size() / 4 * 3);
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes), unsigned_bytes(text),
                                   static_cast<int>(text.size()));
  if (size < 0) return std::nullopt;
  return StringView({bytes, size - padding});
}

void append_scientific(std::string& out, Int128 unscaled, int scale) {
  if (unscaled == 0) scale = 0;
  for (; unscaled != 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  std::string digits;
  append_decimal(digits, unscaled < 0 ? -unscaled : unscaled, 0);
  const int exponent = static_cast<int>(digits.size()) - 1 - scale;
  if (scale >= 0 && exponent >= -6) {
    append_decimal(out, unscaled, scale);
    return;
  }
  if (digits.size() > 1) digits.insert(1, ".");
  out.append(unscaled < 0 ? "-" : "").append(digits).append(exponent > 0 ? "E+" : "E");
  append_integer(out, exponent);
}

}  // namespace

bool is_valid_utf8(std::string_view text) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  while (!text.empty()) {
    utf8proc_ssize_t length = 1;
    if (text.size() >= 8 && (load_unaligned<uint64_t>(text.data()) & kHighBits) == 0) {
      length = 8;
    } else if (text[0] & 0x80) {
      utf8proc_int32_t code_point = 0;
      length = utf8proc_iterate(unsigned_bytes(text), std::ssize(text), &code_point);
      if (length < 0) return false;
    }
    text.remove_prefix(length);
  }
  return true;
}

bool parse_scalar(const Type& type, std::string_view text, void* value, TextArena& arena) {
  if (type.is_text()) {
    if (!is_valid_utf8(text)) return false;
    *static_cast<StringView*>(value) = arena.copy(text);
    return true;
  }
  if (!text.empty() && (text.front() <= ' ' || text.back() <= ' ')) text = trim(text);
  switch (type.kind()) {
    case TypeKind::Boolean: return store<uint8_t>(value, parse_boolean(text));
    case TypeKind::TinyInt:
    case TypeKind::SmallInt:
    case TypeKind::Int:
    case TypeKind::BigInt: return store<int64_t>(value, parse_integer(text, type.integer_bits()));
    case TypeKind::IntervalDayTime: return store<int64_t>(value, parse_integer(text));
    case TypeKind::IntervalYearMonth: return store<int64_t>(value, parse_integer(text, 32));
    case TypeKind::Float: return store<double>(value, parse_float(text));
    case TypeKind::Double: return store<double>(value, parse_double(text));
    case TypeKind::Decimal:
      return store_decimal(type, value, parse_decimal(text, type.precision(), type.scale()));
    case TypeKind::Binary:
    case TypeKind::Varbinary: return store<StringView>(value, parse_base64(text, arena));
    case TypeKind::Date: return store<int64_t>(value, parse_date(text));
    case TypeKind::Time: return store<int64_t>(value, parse_time_of(type, text));
    case TypeKind::Timestamp:
    case TypeKind::TimestampLtz: return store_timestamp(type, value, parse_timestamp(text));
    default: return false;
  }
}

void* add_scalar_row(ColumnBuilder& column) {
  return visit_scalar(column.type().layout(),
                      [&]<typename T>(T) -> void* { return column.extend<T>(1); });
}

Int128 wide_or_narrow_at(const Column& column, size_t row) {
  return column.type().layout() == Layout::Int64 ? column.values<int64_t>()[row]
                                                 : column.values<Int128>()[row];
}

SplitTimestamp timestamp_at(const Column& column, size_t row) {
  if (column.type().precision() <= 3) return {column.values<int64_t>()[row], 0};
  const Int128 nanos = column.values<Int128>()[row];
  return {static_cast<int64_t>(floor_div(nanos, kNanosPerMilli)),
          static_cast<int32_t>(floor_mod(nanos, kNanosPerMilli))};
}

void append_scalar(std::string& out, const Column& column, size_t row, ScalarStyle style) {
  const Type& type = column.type();
  switch (type.kind()) {
    case TypeKind::Null:
    case TypeKind::Boolean: out += column.values<uint8_t>()[row] ? "true" : "false"; break;
    case TypeKind::Float:
      append_float(out, static_cast<float>(column.values<double>()[row]));
      break;
    case TypeKind::Double: append_double(out, column.values<double>()[row]); break;
    case TypeKind::Decimal:
      (style.scientific_decimals ? append_scientific : append_decimal)(
          out, wide_or_narrow_at(column, row), type.scale());
      break;
    case TypeKind::Char:
    case TypeKind::Varchar: out += column.string_at(row); break;
    case TypeKind::Binary:
    case TypeKind::Varbinary: append_base64(out, column.string_at(row)); break;
    case TypeKind::Date: append_date(out, column.values<int64_t>()[row]); break;
    case TypeKind::Time: append_time(out, column.values<int64_t>()[row], kShortestFraction); break;
    case TypeKind::Timestamp:
    case TypeKind::TimestampLtz: {
      const auto [millis, nanos] = timestamp_at(column, row);
      append_timestamp(out, millis, nanos, kShortestFraction, style.time_separator);
      if (type.kind() == TypeKind::TimestampLtz) out += 'Z';
      break;
    }
    default: append_integer(out, column.values<int64_t>()[row]);
  }
}

}  // namespace weir
