#include "formats/json/json_token.h"

#include <charconv>
#include <cmath>

#include <utf8proc.h>

#include "data/parse_value.h"
#include "formats/quick_readers.h"
#include "formats/scalar_text.h"

namespace weir {
namespace {

// What may follow a backslash, and what each stands for.
constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapedBytes = "\"\\/\b\f\n\r\t";
constexpr size_t kUnicodeEscapeSize = 6;

// The value of an escape such as \u00e9, or -1.
int unicode_escape(const char* at) {
  if (at[0] != '\\' || at[1] != 'u') return -1;
  uint16_t unit = 0;
  const char* end = at + kUnicodeEscapeSize;
  return std::from_chars(at + 2, end, unit, 16).ptr == end ? unit : -1;
}

const char* scan_string(const char* quote, JsonToken& token) {
  token = {.kind = JsonKind::String};
  const char* at = quote + 1;
  while (true) {
    const auto bytes = load_unaligned<WideBytes>(at);
    const uint32_t stops = lanes_of((bytes == '\n') | (bytes == '"') | (bytes == '\\'));
    if (stops == 0) {
      at += kWideBytes;
      continue;
    }
    at += std::countr_zero(stops);
    if (*at == '"') break;
    if (*at == '\n') return nullptr;
    if (kEscapeLetters.find(at[1]) == kEscapeLetters.npos && unicode_escape(at) < 0) return nullptr;
    token.has_escapes = true;
    at += 2;
  }
  token.text = {quote + 1, at};
  return at + 1;
}

// Null if there is no digit.
const char* skip_digits(const char* const start) {
  const char* at = start;
  int count = 0;
  do {
    count = count_digits(at);
    at += count;
  } while (count == kWideBytes);
  return at == start ? nullptr : at;
}

const char* scan_number(const char* const start, JsonToken& token) {
  const char* at = start + (*start == '-');
  const char* const whole_end = at = *at == '0' ? at + 1 : skip_digits(at);
  if (at && *at == '.') at = skip_digits(at + 1);
  if (at && (*at == 'e' || *at == 'E')) at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
  if (at)
    token = {.kind = at == whole_end ? JsonKind::Integer : JsonKind::Real, .text = {start, at}};
  return at;
}

const char* scan_word(const char* at, std::string_view word, JsonKind kind, JsonToken& token) {
  token = {.kind = kind, .text = {at, word.size()}};
  return token.text == word ? at + word.size() : nullptr;
}

// From a member's name to its value.
const char* skip_key(const char* at) {
  JsonToken key;
  at = *at == '"' ? scan_string(at, key) : nullptr;
  if (!at) return nullptr;
  at = skip_json_space(at);
  return *at == ':' ? skip_json_space(at + 1) : nullptr;
}

// Appends the character of the one or two escapes at the start of `text`, and returns their size.
size_t append_unicode_escape(std::string& out, std::string_view text) {
  int code_point = unicode_escape(text.data());
  size_t size = kUnicodeEscapeSize;
  if (code_point >> 10 == 0xD800 >> 10 && text.size() >= 2 * size) {
    const int low = unicode_escape(text.data() + size);
    if (low >> 10 == 0xDC00 >> 10) {
      code_point = 0x10000 + ((code_point & 0x3FF) << 10) + (low & 0x3FF);
      size *= 2;
    }
  }
  utf8proc_uint8_t bytes[4];
  out.append(bytes, bytes + utf8proc_encode_char(code_point, bytes));
  return size;
}

// Flink drops the fraction of a number that is read as INT or BIGINT.
bool truncate_real(const Type& type, std::string_view text, int64_t& value) {
  const double whole = std::trunc(*parse_double(text));
  const double limit = std::ldexp(1.0, type.integer_bits() - 1);
  if (whole < -limit || whole >= limit) return false;
  value = static_cast<int64_t>(whole);
  return true;
}

}  // namespace

const char* skip_json_space(const char* at) {
  while (*at == ' ' || *at == '\t' || *at == '\r') ++at;
  return at;
}

const char* scan_json_scalar(const char* at, JsonToken& token) {
  switch (*at) {
    case '"': return scan_string(at, token);
    case 'n': return scan_word(at, "null", JsonKind::Null, token);
    case 't': return scan_word(at, "true", JsonKind::Boolean, token);
    case 'f': return scan_word(at, "false", JsonKind::Boolean, token);
    default: return scan_number(at, token);
  }
}

const char* skip_json_value(const char* at, int depth) {
  const bool is_object = *at == '{';
  if (!is_object && *at != '[') {
    JsonToken token;
    return scan_json_scalar(at, token);
  }
  if (depth == 0) return nullptr;
  const char closer = is_object ? '}' : ']';
  at = skip_json_space(at + 1);
  if (*at == closer) return at + 1;
  while (true) {
    if (is_object) at = skip_key(at);
    if (at) at = skip_json_value(at, depth - 1);
    if (!at) return nullptr;
    at = skip_json_space(at);
    if (*at != ',') return *at == closer ? at + 1 : nullptr;
    at = skip_json_space(at + 1);
  }
}

std::string_view unescape(const JsonToken& token, std::string& scratch) {
  if (!token.has_escapes) return token.text;
  scratch.clear();
  std::string_view rest = token.text;
  for (size_t plain = rest.find('\\'); plain != rest.npos; plain = rest.find('\\')) {
    scratch += rest.substr(0, plain);
    rest.remove_prefix(plain);
    if (rest[1] == 'u') {
      rest.remove_prefix(append_unicode_escape(scratch, rest));
    } else {
      scratch += kEscapedBytes[kEscapeLetters.find(rest[1])];
      rest.remove_prefix(2);
    }
  }
  return scratch += rest;
}

bool convert_json_scalar(const Type& type, const JsonToken& token, void* value, TextArena& arena) {
  if (token.kind == JsonKind::Real && type.is_integer() && type.integer_bits() >= 32) {
    return truncate_real(type, token.text, *static_cast<int64_t*>(value));
  }
  if (type.is_binary() && token.kind != JsonKind::String) return false;
  std::string scratch;
  return parse_scalar(type, unescape(token, scratch), value, arena);
}

bool loses_fraction(const Type& type, const JsonToken& token) {
  if (token.kind != JsonKind::Real || !type.is_integer()) return false;
  const double value = *parse_double(token.text);
  return value != std::trunc(value);
}

}  // namespace weir
