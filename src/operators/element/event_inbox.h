#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "runtime/events.h"
#include "state/key_table.h"

namespace weir {

// Cuts parcels into runs, each of which is either events whose keys were looked up together, or one
// event for all instances.
class EventInbox {
 public:
  struct Run {
    std::span<const PackedEvent> events;
    Slots slots;  // By event. Empty for a broadcast.
  };

  void add(Buffer parcel) { parcels_.push_back(std::move(parcel)); }
  // Adds the keys that are new. The run is valid until the next call.
  std::optional<Run> next(KeyTable& keys);

 private:
  std::deque<Buffer> parcels_;
  size_t offset_ = 0;  // In the first.
  std::vector<PackedEvent> events_;
  std::vector<StringView> keys_;
  std::vector<uint32_t> slots_;
};

}  // namespace weir
