#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/wide_bytes.h"
#include "data/text_arena.h"
#include "data/type.h"

// The grammar and meaning of single JSON values, shared by the general parser and the fast one.
//
// A scanner returns the end of what it was pointed at, or null if that is not valid. None passes a
// newline. Requires: a newline or the value's end lies ahead, with Buffer::kPadding bytes after it.
namespace weir {

enum class JsonKind : uint8_t { Null, Boolean, Integer, Real, String, Array, Object };

struct JsonToken {
  JsonKind kind = JsonKind::Null;
  bool has_escapes = false;
  std::string_view text;  // As written, but a string without its quotes.
};

// Passes printable ASCII other than a quote or a backslash.
inline const char* skip_plain_characters(const char* at) {
  for (;; at += kWideBytes) {
    const auto bytes = load_unaligned<WideBytes>(at);
    const uint32_t stops = lanes_of((bytes < ' ') | (bytes == '"') | (bytes == '\\'));
    if (stops != 0) return at + std::countr_zero(stops);
  }
}

const char* skip_json_space(const char* at);
// Any value but an array or an object.
const char* scan_json_scalar(const char* at, JsonToken& token);
// Any value that nests at most `depth` deep.
const char* skip_json_value(const char* at, int depth);

// A string's characters, in `scratch` if it has escapes. Half a surrogate pair gives invalid UTF-8.
std::string_view unescape(const JsonToken& token, std::string& scratch);

// As parse_scalar(). Requires: the token is not null, an array or an object.
bool convert_json_scalar(const Type& type, const JsonToken& token, void* value, TextArena& arena);

// Whether converting the token to an integer `type` would drop a fraction.
bool loses_fraction(const Type& type, const JsonToken& token);

}  // namespace weir
