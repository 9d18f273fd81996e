#pragma once

#include <string>

#include "bench/trade_monitor.h"
#include "bench/workloads.h"

namespace weir::bench {

struct LiveCase {
  LiveLoad load;
  WindowShape shape;
  std::string kafka;  // A broker's address. Empty for Weir's own generator.
  int64_t warm_up_s;
};

// The warm-up that the rules ask for, and what they then measure.
constexpr int64_t full_warm_up_s(WindowShape shape) {
  return std::max<int64_t>(20, shape.size_ms / 1000);
}
constexpr int64_t kMeasuredSeconds = 60;
constexpr int64_t kTrialSeconds = 15;

// The three shapes, or the one that the settings name.
std::vector<WindowShape> chosen_shapes(const Settings& settings);

// Weir's script. It writes into `folder`, or to standard output if that is empty.
std::string monitor_script(WindowShape shape, std::string_view source_options,
                           const std::string& folder);

// Doubles from `first` until a trial fails, bisects to within a tenth, and then goes down until a
// rate is confirmed. 0 if none is, of at least `least`.
int64_t highest_rate(int64_t first, int64_t least, const std::function<bool(int64_t rate)>& trial,
                     const std::function<bool(int64_t rate)>& confirm);

// Runs the trade monitor with a checkpoint every 10 s, and checks every row. Gives up on a run that
// is seconds behind. Throws std::runtime_error for a wrong answer.
LiveRun run_live(const Settings& settings, const LiveCase& live);

// How many trades a second the case's source makes when they are thrown away.
double fastest_source(const Settings& settings, const LiveCase& live);

}  // namespace weir::bench
