#include "operators/element/show_key.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "weir/detail/keys.h"

namespace weir {
namespace {

bool skip(std::string_view& text, std::string_view word) {
  const bool is_there = text.starts_with(word);
  if (is_there) text.remove_prefix(word.size());
  return is_there;
}

template <typename Part>
Part take(const char*& key) {
  Part part{};
  if (key) key = detail::unpack_key_part(key, part);
  return part;
}

// Moves past one part in both. With a null `key` it only moves past the signature.
std::string show_part(std::string_view& signature, const char*& key) {
  if (skip(signature, "text")) return quote(take<std::string_view>(key));
  if (skip(signature, "integer")) return std::to_string(take<int64_t>(key));
  if (skip(signature, "double")) return fmt::format("{}", take<double>(key));
  if (skip(signature, "time")) return format_time(take<int64_t>(key));
  if (skip(signature, "optional ")) {
    if (const char* flag = key ? key++ : nullptr; flag && *flag != 0)
      return show_part(signature, key);
    const char* none = nullptr;
    show_part(signature, none);
    return "nullopt";
  }
  std::string shown = "(";
  for (skip(signature, "("); !skip(signature, ")");) {
    if (skip(signature, ", ")) shown += ", ";
    shown += show_part(signature, key);
  }
  return shown + ")";
}

}  // namespace

std::string show_key(std::string_view signature, std::string_view key) {
  if (signature == "text") return quote(key);
  const char* next = key.data();
  return show_part(signature, next);
}

}  // namespace weir
