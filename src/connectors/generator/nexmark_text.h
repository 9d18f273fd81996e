#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "data/text_arena.h"

namespace weir {

// The words from which Nexmark's events are made. They are the same for every seed, and last for
// ever, so columns point at them.
class NexmarkText {
 public:
  static constexpr size_t kFirstNames = 11;
  static constexpr size_t kLastNames = 9;
  static constexpr size_t kPlainChannels = 10'000;
  static constexpr size_t kHotChannels = 4;
  static constexpr std::array<std::string_view, 10> kCities = {
      "Tucson", "Mesa",  "Fresno", "San Diego", "Boise",
      "Eugene", "Salem", "Tacoma", "Yakima",    "Casper"};
  static constexpr std::array<std::string_view, 6> kStates = {"AZ", "CA", "ID", "OR", "WA", "WY"};

  struct Channel {
    StringView name;
    StringView url;
  };

  static const NexmarkText& get();

  StringView name(size_t first, size_t last) const { return names_[first * kLastNames + last]; }
  // The hot channels come after the plain ones.
  const Channel& channel(size_t number) const { return channels_[number]; }
  // A run of a fixed random text, from a place that `draw` picks. Requires: at most 512 letters.
  std::string_view letters(size_t count, uint64_t draw) const {
    return {letters_.data() + draw % kPlaces, count};
  }

 private:
  static constexpr size_t kPlaces = 4096;
  static constexpr size_t kLongestRun = 512;

  NexmarkText();
  Channel make_channel(size_t number);

  TextArena arena_;
  StringView letters_;
  std::vector<StringView> names_;
  std::vector<Channel> channels_;
};

}  // namespace weir
