#pragma once

#include <algorithm>
#include <vector>

#include "bench/cluster/zookeeper.h"
#include "bench/workloads.h"

// The parts of `weir-bench cluster`. Each adds to the report, and throws std::runtime_error if an
// answer is wrong.
namespace weir::bench {

void measure_failover(const Settings& settings, const ZooKeeper& zookeeper, Report& report);
void measure_moves(const Settings& settings, const ZooKeeper& zookeeper, Report& report);
void compare_throughput(const Settings& settings, const ZooKeeper& zookeeper, Report& report);
void compare_ping_pong(const Settings& settings, const ZooKeeper& zookeeper, Report& report);

// A figure's value in each round.
struct Rounds {
  double median() const {
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    return sorted[sorted.size() / 2];
  }
  double least() const { return std::ranges::min(values); }
  double most() const { return std::ranges::max(values); }

  std::vector<double> values;
};

}  // namespace weir::bench
