#include "formats/saved/names.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include <fmt/core.h>
#include <utf8proc.h>

#include "base/text.h"

namespace weir {
namespace {

std::string folded(std::string_view name) {
  if (std::ranges::none_of(name, [](char c) { return c & 0x80; })) return ascii_lower(name);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                                  UTF8PROC_CASEFOLD | UTF8PROC_IGNORE));
  const std::unique_ptr<void, decltype(&std::free)> owner(bytes, std::free);
  return size < 0 ? ascii_lower(name) : std::string(bytes, bytes + size);
}

}  // namespace

std::string skeleton_of(std::string_view name) {
  std::string letters = folded(name);
  std::erase_if(letters, [](char c) { return std::string_view(" \t\r\n_-.").find(c) != SIZE_MAX; });
  return letters.empty() ? std::string(name) : letters;
}

std::string near_miss(std::string_view name, std::span<const std::string> found) {
  const auto alike = std::ranges::find(found, skeleton_of(name), skeleton_of);
  return printable(alike == found.end() ? did_you_mean(name, found)
                                        : fmt::format("did you mean {}?", quote(*alike)));
}

std::string list_names(std::span<const std::string> names) {
  constexpr size_t kMostShown = 12;
  std::vector<std::string> shown;
  for (const std::string& name : names.first(std::min(names.size(), kMostShown)))
    shown.push_back(printable(quote(name)));
  if (names.size() > kMostShown) shown.push_back(fmt::format("{} more", names.size() - kMostShown));
  return list_of(shown, "and");
}

bool is_usual_null_marker(std::string_view text) {
  constexpr std::string_view kMarkers[] = {"",     "NA",  "N/A", "#N/A", "NULL",
                                           "None", "nil", "\\N", "-"};
  return std::ranges::any_of(kMarkers,
                             [&](auto marker) { return equals_ignoring_case(text, marker); });
}

}  // namespace weir
