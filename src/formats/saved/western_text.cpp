#include "formats/saved/western_text.h"

#include "base/ascii.h"
#include "base/wide_bytes.h"
#include "formats/charset.h"
#include "formats/scalar_text.h"

namespace weir {
namespace {

// Of bytes outside ASCII.
struct Runs {
  size_t characters = 0;  // Of UTF-8.
  size_t doubtful = 0;    // UTF-8 that a letter and punctuation make by chance, as in "ß“".
  size_t others = 0;
};

// Whether in Windows-1252 it could be the end of a word, before the text that is `next`. The bytes
// of "Â" to "Å" start the Latin letters of UTF-8.
bool could_end_a_word(std::string_view run, std::string_view next) {
  constexpr std::string_view kPunctuation = "\x85\x91\x92\x93\x94\x96\x97\x99\xA0\xAB\xAE\xB4\xBB";
  const auto lead = static_cast<uint8_t>(run[0]);
  if (lead <= 0xC3 || (lead <= 0xC5 && !next.empty() && is_letter(next[0]))) return false;
  return run.find_first_not_of(kPunctuation, 1) == run.npos;
}

// Nothing if Windows-1252 would not have one of them.
std::optional<Runs> count_runs(std::string_view text) {
  constexpr size_t kLongestRun = 3;  // As in Finnish "pää’", and rarely more.
  constexpr std::string_view kUnassigned = "\x81\x8D\x8F\x90\x9D";
  Runs runs;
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
    if (run.size() > kLongestRun || run.find_first_of(kUnassigned) != run.npos) return std::nullopt;
    // "Ã©" is é in UTF-8, even beside a stray byte.
    const size_t lead = run.find('\xC3');
    const bool has_letter = lead != run.npos && is_valid_utf8(run.substr(lead, 2));
    if (has_letter || is_valid_utf8(run)) {
      ++(!has_letter && could_end_a_word(run, text.substr(end)) ? runs.doubtful : runs.characters);
    } else {
      ++runs.others;
    }
  }
  return runs;
}

}  // namespace

Western judge_western(std::string_view text) {
  const std::optional<Runs> runs = count_runs(text);
  if (!runs || runs->characters * 20 > runs->others) return Western::No;
  if (runs->others > runs->doubtful) return Western::Yes;
  return runs->doubtful > 0 ? Western::No : Western::Maybe;
}

std::optional<std::string> from_western(std::string_view text, Western input) {
  if (input == Western::No) return std::nullopt;
  if (input == Western::Maybe) {
    if (is_valid_utf8(text) || judge_western(text) != Western::Yes) return std::nullopt;
  } else {
    const std::optional<Runs> runs = count_runs(text);
    if (!runs) return std::nullopt;
    if (runs->characters > 0 ? is_valid_utf8(text) : runs->doubtful + runs->others == 0)
      return std::nullopt;
  }
  thread_local Charset charset("WINDOWS-1252");
  const std::optional<std::string_view> converted = charset.decode(text);
  return converted ? std::optional<std::string>(*converted) : std::nullopt;
}

}  // namespace weir
