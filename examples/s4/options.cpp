#include "options.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace s4 {

std::optional<std::string> Options::take_text(std::string_view name) {
  // What follows `predict` is Weir's, which has a --rate of its own.
  const auto end = std::ranges::find(words_, "predict");
  const auto found = std::find(words_.begin(), end, name);
  if (found == end) return std::nullopt;
  if (found + 1 == words_.end()) throw std::invalid_argument(*found + " needs a value");
  std::string value = found[1];
  words_.erase(found, found + 2);
  return value;
}

int64_t Options::take_number(std::string_view name, int64_t otherwise, int64_t least,
                             int64_t most) {
  const std::optional<std::string> text = take_text(name);
  if (!text) return otherwise;
  int64_t number = 0;
  const auto [end, status] = std::from_chars(text->data(), text->data() + text->size(), number);
  if (status == std::errc() && *end == '\0' && number >= least && number <= most) return number;
  throw std::invalid_argument(std::string(name) + " takes a whole number from " +
                              std::to_string(least) + " to " + std::to_string(most));
}

bool Options::take_flag(std::string_view name) { return std::erase(words_, name) > 0; }

bool Options::has(std::string_view name) const { return std::ranges::count(words_, name) > 0; }

std::string sql_string(std::string_view text) {
  std::string literal = "'";
  for (const char c : text) literal.append(c == '\'' ? 2 : 1, c);
  return literal + "'";
}

}  // namespace s4
