#include "runtime/gathering_input.h"

#include <deque>

#include <gmock/gmock.h>

namespace weir {
namespace {

struct WaitingElements final : Input {
  std::optional<Element> poll() override {
    if (elements.empty()) return std::nullopt;
    Element first = std::move(elements.front());
    elements.pop_front();
    return first;
  }
  void close() override {}

  std::deque<Element> elements;
};

// Each letter stands for an event.
Element parcel_of(std::string_view letters, size_t outlet = 0) {
  Buffer bytes(letters.size());
  std::ranges::copy(letters, bytes.data());
  return Element::parcel(bytes, letters.size(), outlet);
}

TEST(GatheringInput, JoinsWhatWaitsUpToAMarkerAnotherOutletOrTheLimit) {
  const auto waiting = std::make_shared<WaitingElements>();
  waiting->elements = {parcel_of("a"),       parcel_of("bc"),   Element::watermark(7),
                       parcel_of("d"),       parcel_of("e", 1), parcel_of("fgh", 1),
                       parcel_of("ijklm", 1)};
  const std::shared_ptr<Input> input = make_gathering_input(waiting, 8);
  std::vector<std::string> seen;
  while (const std::optional<Element> element = input->poll()) {
    EXPECT_EQ(element->batch.rows, element->events.size());
    seen.emplace_back(element->events.data(), element->events.data() + element->events.size());
  }
  EXPECT_THAT(seen, testing::ElementsAre("abc", "", "d", "efgh", "ijklm"));
}

}  // namespace
}  // namespace weir
