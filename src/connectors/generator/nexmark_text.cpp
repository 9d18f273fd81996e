#include "connectors/generator/nexmark_text.h"

#include "connectors/generator/draws.h"

namespace weir {

const NexmarkText& NexmarkText::get() {
  static const auto* const text = new NexmarkText;
  return *text;
}

NexmarkText::NexmarkText() {
  constexpr std::array<std::string_view, kFirstNames> kFirst = {
      "Ada", "Boris", "Chen", "Dara", "Emil", "Farah", "Gus", "Hana", "Ivan", "June", "Kofi"};
  constexpr std::array<std::string_view, kLastNames> kLast = {
      "Abbott", "Baker", "Castro", "Dietrich", "Endo", "Fontaine", "Gupta", "Holm", "Ibarra"};
  for (const std::string_view first : kFirst) {
    for (const std::string_view last : kLast)
      names_.push_back(arena_.copy(std::string(first).append(" ").append(last)));
  }
  std::string letters;
  for (size_t i = 0; i < kPlaces + kLongestRun; ++i)
    letters += static_cast<char>('a' + mix(i) % 26);
  letters_ = arena_.copy(letters);
  for (size_t i = 0; i < kPlainChannels + kHotChannels; ++i) channels_.push_back(make_channel(i));
}

// Nine in ten plain channels give their number in the URL.
NexmarkText::Channel NexmarkText::make_channel(size_t number) {
  constexpr std::array<const char*, kHotChannels> kHot = {"Google", "Facebook", "Baidu", "Apple"};
  Random draws = draws_for_row(0, number);
  std::string url = "https://example.com/";
  for (int folder = 0; folder < 3; ++folder) {
    const size_t length = 3 + draws.below(3);
    url.append(letters(length, draws.next())).append("/");
  }
  url += "item.htm?query=1";
  if (number >= kPlainChannels)
    return {arena_.copy(kHot[number - kPlainChannels]), arena_.copy(url)};
  if (!draws.one_in(10)) url += "&channel_id=" + std::to_string(number);
  return {arena_.copy("channel-" + std::to_string(number)), arena_.copy(url)};
}

}  // namespace weir
