#pragma once

#include <algorithm>
#include <optional>

#include "state/expiry_list.h"

namespace weir {

// Slots in the exact order of their last use, and the time of each. Copying freezes the stamps, as
// with a PageTable.
class UseOrder {
 public:
  size_t bytes() const { return list_.bytes(); }

  void touch(uint32_t slot, Timestamp now) {
    restore(slot, std::max(latest_ + 1, now * kPerMilli));
  }
  void forget(uint32_t slot) { list_.forget(slot); }

  // The time of its last use times 2^20, plus what keeps stamps apart. 0 if it is not listed.
  int64_t stamp(uint32_t slot) const { return list_.deadline(slot); }
  // Takes stamps in any order.
  void restore(uint32_t slot, int64_t stamp) {
    latest_ = std::max(latest_, stamp);
    list_.touch(slot, stamp - 1);
  }

  // The slot that has been unused for longest.
  std::optional<uint32_t> oldest() { return list_.first(); }
  Timestamp last_use(uint32_t slot) const { return stamp(slot) / kPerMilli; }

 private:
  static constexpr int64_t kPerMilli = 1 << 20;

  ExpiryList list_{1};  // Its deadlines are the stamps.
  int64_t latest_ = 0;
};

}  // namespace weir
