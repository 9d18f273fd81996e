#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <vector>

#include "base/hash.h"

namespace weir {

// The future of a discrete-event simulation, in seconds. Events of one time keep their order.
template <typename Event>
class Agenda {
 public:
  double now() const { return now_; }
  bool empty() const { return heap_.empty(); }
  uint64_t added() const { return added_; }

  // A time in the past means now.
  void add_at(double time, Event event) {
    size_t slot = events_.size();
    if (free_.empty()) {
      events_.push_back(std::move(event));
    } else {
      events_[slot = free_.back()] = std::move(event);
      free_.pop_back();
    }
    heap_.push_back({std::max(time, now_), added_++, slot});
    std::ranges::push_heap(heap_, is_later);
  }
  void add_in(double delay, Event event) { add_at(now_ + delay, std::move(event)); }

  // Moves the time on to the next event. Requires: there is one.
  Event take() {
    std::ranges::pop_heap(heap_, is_later);
    now_ = heap_.back().time;
    free_.push_back(heap_.back().slot);
    heap_.pop_back();
    return std::move(events_[free_.back()]);
  }

 private:
  struct Entry {
    double time;
    uint64_t order;
    size_t slot;
  };
  static constexpr auto is_later = [](const Entry& a, const Entry& b) {
    return std::tie(a.time, a.order) > std::tie(b.time, b.order);
  };

  double now_ = 0;
  uint64_t added_ = 0;
  std::vector<Entry> heap_;
  std::vector<Event> events_;
  std::vector<size_t> free_;
};

// The time until the next event of a Poisson process.
inline double draw_gap(Random& random, double per_second) {
  return -std::log1p(-random.uniform()) / per_second;
}

inline double draw_between(Random& random, double low, double high) {
  return low + (high - low) * random.uniform();
}

}  // namespace weir
