#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "runtime/pending.h"

namespace weir {

// Work that may block, on few threads however much there is, and on more only when those are stuck.
// It outlives the scheduler's run. Safe for any thread.
class Errands {
 public:
  explicit Errands(Runnable& owner) : owner_(owner) {}

  template <typename Make>
  auto start(Make make) {
    Pending<decltype(make())> result(owner_);
    add([result, make = std::move(make)] { result.fulfil(make); });
    return result;
  }

  // Returns when to call it again, if some errand waits.
  std::optional<int64_t> unstick();

 private:
  void add(Chore errand);
  void add_lane();

  Runnable& owner_;
  std::mutex mutex_;
  std::deque<Chore> waiting_;
  size_t lanes_ = 0;
  int64_t last_start_ns_ = 0;
};

}  // namespace weir
