#include "runtime/simulation.h"

#include <algorithm>

namespace weir {

Simulation::Simulation(size_t workers, uint64_t seed, Timestamp start)
    : clock_(start), scheduler_(workers, clock_), random_(seed) {
  // Uneven speeds make queues fill up, which even ones rarely do.
  for (size_t lane = 0; lane <= workers; ++lane) {
    lanes_.insert(lanes_.end(), random_.one_in(2) ? 1 : 1 + random_.below(30), lane);
  }
}

bool Simulation::step() {
  const size_t lanes = scheduler_.workers() + 1;
  const size_t first = lanes_[random_.below(lanes_.size())];
  for (size_t i = 0; i < lanes; ++i) {
    const size_t lane = (first + i) % lanes;
    const bool ran = lane < scheduler_.workers() ? scheduler_.step(lane, random_.next())
                                                 : scheduler_.step_blocking(random_.next());
    if (ran) return true;
  }
  return false;
}

bool Simulation::run_until(const std::function<bool()>& done, int64_t limit_ms) {
  const int64_t deadline_ns = clock_.steady_ns() + limit_ms * kNanosPerMilli;
  while (!done()) {
    if (step()) continue;
    if (clock_.steady_ns() >= deadline_ns) return false;
    const int64_t next_ns = std::min(scheduler_.next_alarm_ns().value_or(deadline_ns), deadline_ns);
    clock_.advance_ns(next_ns - clock_.steady_ns());
  }
  return true;
}

void Simulation::run_for(int64_t millis) {
  run_until([] { return false; }, millis);
}

}  // namespace weir
