#include "state/timer_table.h"

namespace weir {

void TimerTable::set(uint32_t slot, Timestamp time) {
  const uint32_t successor = by_slot_.first_at_least(slot, prefix_of(time));
  if (successor != SortedLists::kNone && time_of(successor) == time) return;
  if (free_.empty()) {
    free_.push(slots_.size());
    slots_.push(0);
  }
  const uint32_t item = free_.pop();
  slots_.edit(item) = slot;
  by_slot_.insert_before(slot, successor, item, prefix_of(time));
  by_time_.insert(0, item, prefix_of(time));
}

void TimerTable::cancel(uint32_t slot, Timestamp time) {
  const uint32_t item = by_slot_.first_at_least(slot, prefix_of(time));
  if (item != SortedLists::kNone && time_of(item) == time) erase(item);
}

void TimerTable::clear(uint32_t slot) {
  while (by_slot_.first(slot) != SortedLists::kNone) erase(by_slot_.first(slot));
}

TimerTable::Timer TimerTable::pop() {
  const uint32_t item = by_time_.first(0);
  const Timer timer{slots_[item], time_of(item)};
  erase(item);
  return timer;
}

void TimerTable::erase(uint32_t item) {
  by_slot_.erase(slots_[item], item);
  by_time_.erase(0, item);
  free_.push(item);
}

}  // namespace weir
