#include "connectors/generator/nexmark_events.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "base/divisor.h"
#include "connectors/generator/nexmark_text.h"

namespace weir {
namespace {

using Event = NexmarkEvent;
using Text = NexmarkText;

constexpr uint64_t kFirstId = 1000;
constexpr int kPriceSteps = 1024;

// What the numbers of a column are made from.
struct Settings : NexmarkSettings {
  explicit Settings(const NexmarkSettings& settings)
      : NexmarkSettings(settings), rate(events_per_second) {
    static const auto all_steps = [] {
      std::array<double, kPriceSteps> steps{};
      for (int i = 0; i < kPriceSteps; ++i) steps[i] = 100 * std::pow(10.0, 6.0 * i / kPriceSteps);
      return steps;
    }();
    price_steps = all_steps.data();
  }

  Divisor rate;
  const double* price_steps;
};

[[gnu::noinline]] uint64_t remainder_of(uint64_t draw, uint64_t bound) { return draw % bound; }

// Nearly every bound is the usual one, which takes no division.
template <uint64_t kUsual>
uint64_t below(uint64_t bound, uint64_t draw) {
  if (bound != kUsual) [[unlikely]]
    return remainder_of(draw, bound);
  return draw % kUsual;
}

// The makers of values. `kDraw` is the first of the draws that one takes.

uint64_t time_of(Event event, const Settings& settings) {
  return settings.start + event.number * kMillisPerSecond / settings.rate;
}

template <int kDraw>
uint64_t expiry(Event event, const Settings& settings) {
  constexpr uint64_t kEventsPer100Auctions = 1666;
  const uint64_t mean_ms = kEventsPer100Auctions * kMillisPerSecond / settings.rate;
  return time_of(event, settings) + 1 + event.draw(kDraw) % std::max<uint64_t>(2 * mean_ms, 1);
}

// round(100 * 10^(6U)). A table and a short series are much cheaper than pow, and round alike
// except very near a half.
template <int kDraw>
[[gnu::always_inline]] inline uint64_t price(Event event, const Settings& settings) {
  constexpr int64_t kPerStep = (int64_t{1} << 53) / kPriceSteps;
  const uint64_t bits = event.draw(kDraw) >> 11;
  const double x = static_cast<double>(static_cast<int64_t>(bits % kPerStep)) *
                   (6 * std::numbers::ln10 * 0x1p-53);
  const double rise =
      (1 + x) + x * x * ((1.0 / 2 + x * (1.0 / 6)) + x * x * (1.0 / 24 + x * (1.0 / 120)));
  const double close = settings.price_steps[bits / kPerStep] * rise;
  const auto rounded = static_cast<int64_t>(close + 0.4999);
  if (rounded == static_cast<int64_t>(close + 0.5001)) [[likely]]
    return rounded;
  return std::llround(100 * std::pow(10.0, 6 * (static_cast<double>(bits) * 0x1p-53)));
}

template <int kDraw>
uint64_t sum_of_two_prices(Event event, const Settings& settings) {
  return price<kDraw>(event, settings) + price<kDraw + 1>(event, settings);
}

// Without a branch, which would be mispredicted as often as the choice is random.
uint64_t choose(bool is_hot, uint64_t hot, uint64_t other) {
  return other ^ ((hot ^ other) & -uint64_t{is_hot});
}

// The hot one of the newest hundred, or else any of the newest thousand or the next ten.
template <int kDraw, uint64_t kHotPlace>
uint64_t some_person(Event event, const Settings&) {
  const uint64_t persons = event.round() + 1;
  const uint64_t active = std::min<uint64_t>(persons, 1000);
  const uint64_t any = persons - active + below<1010>(active + 10, event.draw(kDraw + 1));
  return kFirstId + choose(event.draw(kDraw) % 4 > 0, event.round() / 100 * 100 + kHotPlace, any);
}

template <int kDraw>
uint64_t some_auction(Event event, const Settings&) {
  const uint64_t newest = 3 * event.round() + 2;
  const uint64_t older = std::min<uint64_t>(newest, 100);
  const uint64_t any = newest - older + below<111>(older + 11, event.draw(kDraw + 1));
  return kFirstId + choose(event.draw(kDraw) % 2 > 0, newest / 100 * 100, any);
}

uint64_t person_id(Event event, const Settings&) { return kFirstId + event.round(); }

uint64_t auction_id(Event event, const Settings&) {
  return kFirstId + 3 * event.round() + event.number % kNexmarkRound - 1;
}

template <int kDraw>
uint64_t category(Event event, const Settings&) {
  return 10 + event.draw(kDraw) % 5;
}

template <int kDraw, size_t kShortest, size_t kLongest>
StringView letters(Event event, const Text& text) {
  const size_t count = kShortest + event.draw(kDraw) % (kLongest - kShortest + 1);
  return StringView::from_padded(text.letters(count, event.draw(kDraw + 1)).data(), count);
}

template <int kDraw, size_t kMean>
StringView filler(Event event, const Text& text) {
  return letters<kDraw, kMean - kMean / 5, kMean + kMean / 5>(event, text);
}

template <int kDraw>
StringView full_name(Event event, const Text& text) {
  return text.name(event.draw(kDraw) % Text::kFirstNames, event.draw(kDraw + 1) % Text::kLastNames);
}

template <int kDraw>
std::string email(Event event, const Text& text) {
  const StringView name = letters<kDraw, 3, 7>(event, text);
  const StringView host = letters<kDraw + 2, 3, 5>(event, text);
  return fmt::format("{}@{}.com", name.view(), host.view());
}

template <int kDraw>
std::string credit_card(Event event, const Text&) {
  const auto group = [&](int place) { return event.draw(kDraw + place) % 10'000; };
  return fmt::format("{:04} {:04} {:04} {:04}", group(0), group(1), group(2), group(3));
}

template <int kDraw, const auto& kChoices>
std::string_view one_of(Event event, const Text&) {
  return kChoices[event.draw(kDraw) % kChoices.size()];
}

template <int kDraw, StringView Text::Channel::* kPart>
StringView channel(Event event, const Text& text) {
  const uint64_t which = event.draw(kDraw + 1);
  const uint64_t hot = Text::kPlainChannels + which % Text::kHotChannels;
  return text.channel(choose(event.draw(kDraw) % 2 > 0, hot, which % Text::kPlainChannels)).*kPart;
}

template <auto kValue>
NexmarkField number_field(const char* name, const std::vector<Type>& types = {Type::bigint()}) {
  const auto make = [](const Type& type, std::span<const Event> events,
                       const NexmarkSettings& given) {
    const Settings settings(given);
    const auto column = Column::make(type, events.size());
    int64_t* out = column->mutable_values<int64_t>().data();
    for (const Event event : events) *out++ = static_cast<int64_t>(kValue(event, settings));
    return ColumnPtr(column);
  };
  return {{name, types}, make};
}

template <auto kValue>
NexmarkField text_field(const char* name) {
  const auto make = [](const Type& type, std::span<const Event> events, const NexmarkSettings&) {
    const Text& text = Text::get();
    const auto column = Column::make(type, events.size());
    StringView* out = column->mutable_values<StringView>().data();
    for (const Event event : events) {
      if constexpr (std::is_same_v<decltype(kValue(event, text)), StringView>) {
        *out++ = kValue(event, text);
      } else {
        *out++ = column->mutable_text().copy(kValue(event, text));
      }
    }
    return ColumnPtr(column);
  };
  return {{name, {Type::string()}}, make};
}

std::vector<NexmarkField> person_fields() {
  return {number_field<person_id>("id"),
          text_field<full_name<0>>("name"),
          text_field<email<2>>("email"),
          text_field<credit_card<6>>("credit_card"),
          text_field<one_of<10, Text::kCities>>("city"),
          text_field<one_of<11, Text::kStates>>("state"),
          number_field<time_of>("ts", time_types()),
          text_field<filler<12, 132>>("extra")};
}

std::vector<NexmarkField> auction_fields() {
  return {number_field<auction_id>("id"),
          text_field<letters<0, 3, 19>>("item"),
          text_field<letters<2, 3, 99>>("description"),
          number_field<price<4>>("initial_bid"),
          number_field<sum_of_two_prices<4>>("reserve"),
          number_field<category<6>>("category"),
          number_field<time_of>("ts", time_types()),
          number_field<expiry<7>>("expires", time_types()),
          number_field<some_person<8, 0>>("seller"),
          text_field<filler<10, 382>>("extra")};
}

std::vector<NexmarkField> bid_fields() {
  return {number_field<some_auction<0>>("auction"),
          number_field<some_person<2, 1>>("bidder"),
          number_field<price<4>>("price"),
          text_field<channel<5, &Text::Channel::name>>("channel"),
          text_field<channel<5, &Text::Channel::url>>("url"),
          number_field<time_of>("ts", time_types()),
          text_field<filler<7, 68>>("extra")};
}

}  // namespace

uint64_t NexmarkKind::rows_among(uint64_t events) const {
  const uint64_t reached =
      std::clamp(events % kNexmarkRound, first_in_round, first_in_round + per_round);
  return events / kNexmarkRound * per_round + reached - first_in_round;
}

std::vector<NexmarkEvent> NexmarkKind::events(uint64_t seed, uint64_t first_row,
                                              size_t count) const {
  std::vector<NexmarkEvent> events(count);
  uint64_t first_of_round = first_row / per_round * kNexmarkRound + first_in_round;
  uint64_t place = first_row % per_round;
  for (NexmarkEvent& event : events) {
    event.number = first_of_round + place;
    event.first_draw = mix(mix(seed) + event.number);
    if (++place < per_round) continue;
    place = 0;
    first_of_round += kNexmarkRound;
  }
  return events;
}

const std::vector<NexmarkKind>& nexmark_kinds() {
  static const std::vector<NexmarkKind> kinds = {{"person", "a person", 0, 1, person_fields()},
                                                 {"auction", "an auction", 1, 3, auction_fields()},
                                                 {"bid", "a bid", 4, 46, bid_fields()}};
  return kinds;
}

}  // namespace weir
