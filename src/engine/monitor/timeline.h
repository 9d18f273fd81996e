#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "base/time.h"
#include "runtime/latencies.h"

namespace weir {

// A query's last few minutes.
class Timeline {
 public:
  // Each is of the time since the one before.
  struct Point {
    Timestamp time = 0;
    float read_per_second = 0;
    float written_per_second = 0;
    float cores = 0;
    std::optional<float> lag_ms, p50_ms, p99_ms;
  };

  struct Checkpoint {
    int64_t number = 0;
    Timestamp time = 0;
    int64_t bytes = 0;
    std::optional<double> duration_ms;
  };

  struct Totals {
    int64_t read = 0;
    int64_t written = 0;
  };

  void add(Timestamp time, double seconds, Totals totals, double cores,
           std::optional<double> lag_ms, const Latencies& latencies);
  void add(const Checkpoint& checkpoint);

  const std::deque<Point>& points() const { return points_; }
  const std::deque<Checkpoint>& checkpoints() const { return checkpoints_; }

 private:
  std::deque<Point> points_;
  std::deque<Checkpoint> checkpoints_;
  Totals totals_;
  int64_t results_ = 0;
  std::unique_ptr<Latencies::Counts> counts_;
};

std::optional<double> millis_at(const Latencies::Counts& counts, double share);

}  // namespace weir
