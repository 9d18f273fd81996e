#include "formats/saved/western_text.h"

#include "base/wide_bytes.h"
#include "formats/charset.h"
#include "formats/scalar_text.h"

namespace weir {

bool could_be_western(std::string_view text) {
  constexpr size_t kLongestRun = 3;  // As in Finnish "pää’", and rarely more.
  constexpr std::string_view kUnassigned = "\x81\x8D\x8F\x90\x9D";
  size_t characters = 0;  // Of UTF-8. By chance a few appear, as in "ß“".
  size_t others = 0;
  for (size_t at = 0; at < text.size();) {
    if (at + 8 <= text.size() && !(load_unaligned<uint64_t>(&text[at]) & 0x8080808080808080)) {
      at += 8;
      continue;
    }
    size_t end = at;
    while (end < text.size() && (text[end] & 0x80)) ++end;
    const std::string_view run = text.substr(at, end - at);
    at = end + 1;
    if (run.empty()) continue;
    if (is_valid_utf8(run)) {
      ++characters;
    } else if (run.size() > kLongestRun || run.find_first_of(kUnassigned) != run.npos) {
      return false;
    } else {
      ++others;
    }
  }
  return characters * 20 <= others;
}

std::optional<std::string> from_western(std::string_view text) {
  if (is_valid_utf8(text) || !could_be_western(text)) return std::nullopt;
  thread_local Charset charset("WINDOWS-1252");
  const std::optional<std::string_view> converted = charset.decode(text);
  return converted ? std::optional<std::string>(*converted) : std::nullopt;
}

}  // namespace weir
