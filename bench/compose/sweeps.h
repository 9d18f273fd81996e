#pragma once

#include <string>
#include <vector>

#include "simulate/wide_area/experiment.h"

namespace weir::bench {

constexpr wide_area::Scheme kSchemes[] = {wide_area::kFull,         wide_area::kComposition,
                                          wide_area::kGreedy,       wide_area::kRandom,
                                          wide_area::kWithoutReuse, wide_area::kWithoutProjection};
// Indices into those.
enum SchemeIndex : size_t {
  kFull,
  kComposition,
  kGreedy,
  kRandom,
  kWithoutReuse,
  kWithoutProjection
};

struct Metric {
  const char* column;
  const char* title;
  double wide_area::Outcome::* value;
};
extern const std::vector<Metric> kMetrics;

// One parameter varied, with the others at their defaults.
struct Sweep {
  struct Point {
    double value;
    std::vector<wide_area::Outcome> by_scheme;  // The means over the runs.
  };

  std::string name;
  std::vector<Point> points;
};

struct SweepSettings {
  wide_area::Parameters defaults;
  std::vector<std::string> names;  // Of sweeps. None means all.
  int runs = 10;
  bool is_coarse = false;  // Only the ends and the default of each.
  int threads = 1;
};

// Throws std::invalid_argument for an unknown name.
std::vector<Sweep> run_sweeps(const SweepSettings& settings);
// One point alone, with delays from events if `event_seconds` is not 0.
Sweep::Point run_point(const SweepSettings& settings, double event_seconds);

std::string sweeps_as_csv(const std::vector<Sweep>& sweeps);
std::string sweeps_as_page(const std::vector<Sweep>& sweeps);

}  // namespace weir::bench
