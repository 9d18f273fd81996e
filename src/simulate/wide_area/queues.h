#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compose/node_id.h"

namespace weir::wide_area {

// A stream, and what each of its events costs to make.
struct Flow {
  NodeId node = 0;
  double events_per_second = 0;
  double turn = 0;
  std::optional<size_t> input = {};  // An earlier flow. Without one, events come at random.
  double link_delay = 0;             // From that.
};

// Follows every event through processors that are shared equally among the events in them. Returns
// each flow's mean delay since its source, leaving out the first tenth of the time. It uses no
// formula, so it can check the one that admission relies on.
std::vector<double> measure_delays(const std::vector<Flow>& flows, double seconds, uint64_t seed);

}  // namespace weir::wide_area
