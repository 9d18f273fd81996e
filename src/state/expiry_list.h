#pragma once

#include <algorithm>
#include <optional>

#include "base/time.h"
#include "state/linked_lists.h"

namespace weir {

// Finds the items, such as slots or rows, that nobody has written for a time to live. With a time
// of 0 nothing expires, and it takes no memory. Copying freezes the deadlines, as with a PageTable.
class ExpiryList {
 public:
  explicit ExpiryList(int64_t ttl_ms) : ttl_ms_(ttl_ms) {}

  bool is_enabled() const { return ttl_ms_ > 0; }
  size_t bytes() const { return order_.bytes() + deadlines_.bytes(); }

  // Starts the item's time anew.
  void touch(uint32_t item, Timestamp now) {
    if (is_enabled()) set_deadline(item, now + ttl_ms_);
  }
  // Takes a saved deadline(), in any order. The time to live may have been added or shortened.
  void restore(uint32_t item, Timestamp deadline, Timestamp now) {
    if (!is_enabled()) return;
    set_deadline(item, deadline == 0 ? now + ttl_ms_ : std::min(deadline, now + ttl_ms_));
  }
  // 0 for an item that is not listed.
  Timestamp deadline(uint32_t item) const {
    return item < deadlines_.capacity() ? deadlines_[item] : 0;
  }
  // Does nothing for an item that is not listed.
  void forget(uint32_t item);

  // The item whose deadline comes first.
  std::optional<uint32_t> first();
  // Forgets and returns an item whose deadline is not after `now`.
  std::optional<uint32_t> pop_expired(Timestamp now);
  // When to look again: a little after the first deadline, so that items expire in batches.
  // kEndOfTime if there is none.
  Timestamp next_sweep() const;

 private:
  void set_deadline(uint32_t item, Timestamp deadline);
  void sort();

  int64_t ttl_ms_;
  bool sorted_ = true;
  Unfrozen<LinkedLists> order_;
  PagedArray<Timestamp> deadlines_;
};

}  // namespace weir
