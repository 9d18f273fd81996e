#pragma once

#include <string>
#include <vector>

#include "bench/race/live.h"

namespace weir::bench {

// An SVG with a panel for each job: latency by percentile, with a line for each engine.
std::string plot_latencies(const std::vector<LiveResult>& results);

}  // namespace weir::bench
