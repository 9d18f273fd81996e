#pragma once

#include "formats/json/json_token.h"
#include "formats/json/json_tree.h"
#include "formats/json/staged_column.h"
#include "formats/quick_readers.h"

// How the fast parsers take one value. Each function returns its end, or null to leave the line to
// the general parser. Requires: a newline lies ahead, with Buffer::kPadding bytes after it.
namespace weir {

// Both for the rows that they enter and for the values that they skip.
constexpr int kMostQuickDepth = 32;
static_assert(2 * kMostQuickDepth < JsonTree::kMaxDepth);

inline bool continues_number(char c) { return c != ',' && (c == '.' || (c | 0x20) == 'e'); }

// Any value, but quickest for that.
inline const char* skip_integer(const char* at) {
  const int count = count_digits(at);
  if (is_usual_whole(at, count) && !continues_number(at[count])) [[likely]]
    return at + count;
  return skip_json_value(at, kMostQuickDepth);
}

// The closing quote of the string at `at`, if that is plain ASCII.
[[gnu::always_inline]] inline const char* end_of_plain_string(const char* at) {
  if (*at != '"') return nullptr;
  const char* end = skip_plain_characters(at + 1);
  return *end == '"' ? end : nullptr;
}

inline const char* skip_value(const char* at) {
  const char* end = end_of_plain_string(at);
  return end ? end + 1 : skip_json_value(at, kMostQuickDepth);
}

const char* stage_scalar(const char* at, StagedColumn& column, uint32_t line);

// `value` is the column's for that line. If `points_into_text`, the column must retain that.
[[gnu::always_inline]] inline const char* stage_string(const char* at, StagedColumn& column,
                                                       uint32_t line, StringView& value,
                                                       bool& points_into_text) {
  const char* end = end_of_plain_string(at);
  if (!end) [[unlikely]]
    return stage_scalar(at, column, line);
  const size_t size = end - at - 1;
  if (size <= StringView::kInlineBytes) [[likely]] {
    value = StringView::from_padded(at + 1, size);
  } else {
    value = StringView({at + 1, size});
    points_into_text = true;
  }
  return end + 1;
}

// Many producers put numbers in quotes.
template <typename Quick>
[[gnu::always_inline]] inline const char* stage_number(const char* at, StagedColumn& column,
                                                       uint32_t line, typename Quick::Value& value,
                                                       Quick quick) {
  const bool is_quoted = *at == '"';
  const char* end = quick(at + is_quoted, value);
  if (end && (is_quoted ? *end == '"' : !continues_number(*end))) [[likely]]
    return end + is_quoted;
  return stage_scalar(at, column, line);
}

}  // namespace weir
