#pragma once

#include <functional>

#include "base/clock.h"
#include "base/hash.h"
#include "runtime/scheduler.h"

namespace weir {

// Runs any number of workers in the calling thread, in an order that a seed fixes.
//
// Time stands still while there is work, and jumps to the next alarm when there is none.
class Simulation {
 public:
  Simulation(size_t workers, uint64_t seed, Timestamp start = 0);

  Scheduler& scheduler() { return scheduler_; }
  ManualClock& clock() { return clock_; }

  // Runs one piece of work, and returns whether there was any at the present time.
  bool step();
  // Returns whether `done` came true within `limit_ms` of simulated time.
  bool run_until(const std::function<bool()>& done, int64_t limit_ms);
  void run_for(int64_t millis);

 private:
  ManualClock clock_;
  Scheduler scheduler_;
  Random random_;
  std::vector<size_t> lanes_;  // A worker, or workers() for blocking chores. Some come often.
};

}  // namespace weir
