#pragma once

#include <optional>
#include <vector>

#include "simulate/forecast/pipeline.h"

namespace weir::forecast {

struct Conditions {
  double rate = 0;
  double crowding = 0;       // From 0 for the paced sample's costs to 1 for those flat out.
  double slowdown = 1;       // All work takes this much longer, and no more CPU.
  bool is_flat_out = false;  // Batches are full, and only loads are of interest.
  bool fires = true;
};

// What a simulation has seen, as means over time.
struct Demand {
  struct Part {
    double cores = 0;  // On workers.
    double aside_cores = 0;
    double rows_per_second = 0;
    double calls_per_second = 0;
    size_t instances = 0;
    std::vector<double> pinned_cores;  // By worker: what no other could take over.
  };

  std::vector<Part> parts;         // By stage.
  std::vector<double> node_cores;  // On workers.
  std::vector<double> link_loads;  // By node: the busier direction.
  double rests_per_second = 0;
  std::optional<double> p50, p99;  // Nothing without results.
};

// Follows batches through workers, queues and links. Any rate may be asked for: what a worker
// cannot do in time waits, and shows as a load above 1.
//
// A long window is made to fire more often than it would, with its real size, and what it causes
// counts for that much less.
Demand simulate(const Pipeline& pipeline, const Machines& machines, const Conditions& conditions);

}  // namespace weir::forecast
