#pragma once

#include <cstdint>

#include "base/time.h"
#include "state/sorted_lists.h"

namespace weir {

// A set of times for each slot, from which the earliest of all can be taken. Each call takes
// logarithmic time, and a cancelled timer leaves nothing behind. Copying freezes what each slot
// has, as with a PageTable.
class TimerTable {
 public:
  struct Timer {
    uint32_t slot;
    Timestamp time;
  };

  size_t bytes() const {
    return by_slot_.bytes() + by_time_.bytes() + slots_.bytes() + free_.bytes();
  }

  // Each does nothing if that is so already.
  void set(uint32_t slot, Timestamp time);
  void cancel(uint32_t slot, Timestamp time);
  void clear(uint32_t slot);

  // kEndOfTime if there is none.
  Timestamp earliest() const { return empty() ? kEndOfTime : time_of(by_time_.first(0)); }
  bool has_due(Timestamp time) const { return !empty() && earliest() <= time; }
  // Among equal times, the one that was set first. Requires: there is one.
  Timer pop();

  // Visits the slot's times, rising.
  template <typename Visit>
  void for_each(uint32_t slot, Visit visit) const {
    for (uint32_t item = by_slot_.first(slot); item != SortedLists::kNone;
         item = by_slot_.next(item)) {
      visit(time_of(item));
    }
  }

 private:
  static constexpr uint64_t kSign = uint64_t{1} << 63;

  static uint64_t prefix_of(Timestamp time) { return static_cast<uint64_t>(time) ^ kSign; }
  Timestamp time_of(uint32_t item) const {
    return static_cast<Timestamp>(by_slot_.prefix(item) ^ kSign);
  }
  bool empty() const { return slots_.size() == free_.size(); }
  void erase(uint32_t item);

  SortedLists by_slot_;
  Unfrozen<SortedLists> by_time_;         // One list.
  Unfrozen<PagedStack<uint32_t>> slots_;  // By item.
  Unfrozen<PagedStack<uint32_t>> free_;
};

}  // namespace weir
