#pragma once

#include <atomic>
#include <ctime>
#include <vector>

#include "runtime/worker_threads.h"

namespace weir::forecast {

double seconds_on(clockid_t clock);

// What the machine does to workers: how late it wakes them, and when it takes their cores away.
struct Jitter {
  void add(const Jitter& more);

  std::vector<double> wake_delays;
  std::vector<double> stalls;
  double worker_seconds = 0;  // In which those were seen.
};

// Tells the CPU that workers spend on waiting, by spinning or in the kernel, from that of their
// work.
class RestLog final : public RestWatcher {
 public:
  explicit RestLog(const Scheduler& scheduler);

  void begin_rest(size_t worker) override;
  void end_rest(size_t worker) override;

  // These two are for any thread. The first is without the second, which is the log's own cost.
  double resting_cpu() const;
  double own_cpu() const;
  // Requires: the workers have ended.
  Jitter jitter() const;

 private:
  struct alignas(64) Worker {
    double wall = 0;  // These two are of its last change.
    double cpu = 0;
    std::optional<int64_t> alarm_ns;
    std::atomic<double> resting_cpu = 0;
    std::atomic<int64_t> rests = 0;
    Jitter jitter;
  };

  const Scheduler& scheduler_;
  std::vector<Worker> workers_;
  double reading_cost_;
};

}  // namespace weir::forecast
