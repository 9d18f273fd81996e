#include "state/key_index.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/error.h"
#include "state/page_memory.h"

namespace weir {
namespace {

constexpr size_t kSegmentBytes = (KeyIndex::kSegmentEntries + 1) * sizeof(KeyIndex::Entry);

}  // namespace

void KeyIndex::open() { directory_ = {add_segment(0)}; }

size_t KeyIndex::bytes() const {
  return segments_.size() * (kSegmentBytes + sizeof(Segment)) + directory_.size() * sizeof(Place);
}

KeyIndex::Place KeyIndex::add_segment(uint32_t depth) {
  Segment segment{{reinterpret_cast<Entry*>(allocate_page(kSegmentBytes, bytes())), {}}, depth, 0};
  std::uninitialized_fill_n(segment.entries.get(), kSegmentEntries + 1, Entry{});
  return {segments_.emplace_back(std::move(segment)).entries.get(), segments_.size() - 1};
}

void KeyIndex::split(uint32_t hash) {
  const Place old = place_of(hash);
  const uint32_t depth = segments_[old.segment].depth + 1;
  if (depth > 32 - kSegmentBits) {
    throw RunError("one operator holds more keys than it can index",
                   "use shorter windows, a shorter watermark delay or more threads");
  }
  if (depth > 32 - shift_) {
    directory_.resize(2 * directory_.size());
    for (size_t i = directory_.size(); i-- > 0;) directory_[i] = directory_[i / 2];
    --shift_;
  }
  const size_t span = size_t{1} << (32 - shift_ - depth);
  const size_t upper_half = (size_t{hash >> (32 - depth)} | 1) * span;
  std::ranges::fill(std::span(directory_).subspan(upper_half, span), add_segment(depth));
  segments_[old.segment].depth = depth;
  segments_[old.segment].count = 0;

  std::array<Entry, kSegmentEntries / 2 + 1> moved;
  size_t count = 0;
  for (Entry& entry : std::span(old.entries, kSegmentEntries)) {
    moved[count] = std::exchange(entry, {});
    count += moved[count].slot_plus_one != 0;
  }
  for (const Entry entry : std::span(moved).first(count))
    fill(probe(entry.hash, [](uint32_t) { return false; }), entry.hash, entry.slot_plus_one - 1);
}

void KeyIndex::clear() {
  for (Segment& segment : segments_) {
    std::fill_n(segment.entries.get(), kSegmentEntries, Entry{});
    segment.count = 0;
  }
}

void KeyIndex::erase(uint32_t hash, uint32_t slot) {
  const Place place = place_of(hash);
  auto hole = static_cast<uint32_t>(&probe(hash, [&](uint32_t other) { return other == slot; }) -
                                    place.entries);
  // Later entries move back into the hole unless that would put them before their home.
  for (uint32_t at = hole + 1;; ++at) {
    const Entry entry = place.entries[at % kSegmentEntries];
    if (entry.slot_plus_one == 0) break;
    const bool moves = (at - entry.hash) % kSegmentEntries >= at - hole;
    place.entries[hole % kSegmentEntries] = entry;
    hole = moves ? at : hole;
  }
  place.entries[hole % kSegmentEntries] = {};
  --segments_[place.segment].count;
}

}  // namespace weir
