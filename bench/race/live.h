#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/race/race.h"

namespace weir::bench {

// Thrown by a LineHandler that has seen enough.
struct Enough {};

// What a live job costs between the end of its warm-up and its last result. Both are taken as a
// result arrives, so that the time between holds whole windows.
class SteadyCost {
 public:
  // For a LineHandler.
  void begin_once();
  void end();

  // These require both.
  double cores() const { return (last_.cpu_s - first_->cpu_s) / seconds_; }
  double peak_mb() const { return last_.peak_mb; }

 private:
  std::optional<Usage> first_;
  Usage last_{};
  int64_t first_us_ = 0;
  double seconds_ = 0;
};

// One engine's runs of one live job. Latencies are in microseconds.
struct LiveResult {
  void add(const Histogram& run_latency, const Histogram& run_visible, const SteadyCost& cost);
  // Whether any run gave results that can be compared.
  bool has_figures() const { return latency.count() > 0; }

  std::string job;
  std::string engine;
  int64_t rate = 0;
  int runs = 0;
  int runs_behind = 0;  // Those that did not keep up, whether or not they have figures.
  Histogram latency;
  Histogram visible;  // Until the benchmark had read the row.
  Spread p99_ms;
  Spread cpu_ns;  // For each event.
  Spread peak_mb;
};

Sheet sheet_of(std::string title, const std::vector<LiveResult>& results);

// A lighter load can only help a rival's latency, but adds to its cost for each event.
enum class Rates { kEqual, kRivalsMayBeLower };

// For each job in which Weir always kept up, its figure over the least of its rivals'.
void compare_with_best(Race& race, const std::vector<LiveResult>& results, const std::string& name,
                       double (*figure)(const LiveResult&), std::optional<double> most,
                       Rates rates = Rates::kEqual);
// Of when rows were seen. The latency that an engine writes is in whole ms, and can be 0 or less.
void compare_latency(Race& race, const std::vector<LiveResult>& results,
                     std::optional<double> most);

}  // namespace weir::bench
