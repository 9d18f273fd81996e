#include "simulate/wide_area/worked_examples.h"

#include <array>

#include "compose/discovery.h"
#include "compose/probe.h"
#include "simulate/wide_area/queues.h"

namespace weir::wide_area {
namespace {

using Figures = std::vector<WorkedFigure>;

// src -> a -> b -> c -> d, where the outputs of a and c exist.
void discover(Figures& figures) {
  double lookups = 0;
  const std::vector<size_t> cuts = discover_cuts({{}, {0}, {1}, {2}, {3}}, [&](size_t step) {
    ++lookups;
    return step == 0 || step == 1 || step == 3;
  });
  figures.push_back({"discovery: look-ups", 2, lookups, 0});
  figures.push_back(
      {"discovery: operators left to run", 1, 4 - static_cast<double>(cuts.at(0)), 0});
}

// X takes 2 ms for each of 100 events a second, and Y 5 ms for 60. X is to get 100 more.
void project_impact(Figures& figures) {
  const Probe request{.query = 3, .steps = {{.load = 0.2, .turn = 0.002}}};
  ProbedSite site{.id = 1, .load = 0.5};
  const auto is_refused = [&](const Tenant& tenant, const char* name, double expected_ms) {
    site.tenants = {{1, tenant}};
    Probe judged = request;
    const bool refused = bind_step(judged, site).has_value();
    site.tenants[1].target = 1;
    Probe projected = request;
    bind_step(projected, site);
    figures.push_back({std::string("impact on ") + name + ", ms", expected_ms,
                       1e3 * projected.impacts().at(1).delay, 0.0005});
    return static_cast<double>(refused);
  };
  const double by_x = is_refused({.turn = 0.002, .latency = 0.040, .target = 0.045}, "X", 2.667);
  const double by_y = is_refused({.turn = 0.005, .latency = 0.055, .target = 0.060}, "Y", 6.667);
  figures.push_back({"refused for X's sake", 0, by_x, 0});
  figures.push_back({"refused for Y's sake", 1, by_y, 0});
}

// The same processor for 4,000 s, which leaves about 1% of noise.
void follow_events(Figures& figures) {
  const std::vector<double> before = measure_delays({{1, 100, 0.002}, {1, 60, 0.005}}, 4'000, 1);
  const std::vector<double> after = measure_delays({{1, 200, 0.002}, {1, 60, 0.005}}, 4'000, 2);
  const auto add = [&](const char* name, double expected_ms, double found) {
    figures.push_back({std::string("event by event: ") + name + ", ms", expected_ms, 1e3 * found,
                       0.025 * expected_ms});
  };
  add("X before", 4, before[0]);
  add("Y before", 10, before[1]);
  add("X after", 6.667, after[0]);
  add("Y after", 16.667, after[1]);
}

// Operators that need 0.2 and 0.1 processors, behind streams of 2 and 1 Mbit/s.
double balance_score(std::array<double, 2> spare_cpu, std::array<double, 2> spare_mbits) {
  Probe probe{.steps = {{.layer = 0, .delay_so_far = 0.001},
                        {.layer = 1, .load = 0.2, .inputs = {{0, 2e6}}},
                        {.layer = 2, .load = 0.1, .inputs = {{1, 1e6}}}}};
  bind_step(probe, {.id = 1});
  for (const NodeId i : {0, 1}) {
    bind_step(probe, {.id = i + 2,
                      .load = 1 - spare_cpu[i],
                      .links = {{i + 1, {.capacity = 1e6 * spare_mbits[i]}}}});
  }
  return probe.score();
}

}  // namespace

std::vector<WorkedFigure> work_the_examples() {
  Figures figures;
  discover(figures);
  project_impact(figures);
  follow_events(figures);
  figures.push_back(
      {"balance score of graph A", 0.6968, balance_score({0.5, 0.8}, {8, 9}), 0.00005});
  figures.push_back(
      {"balance score of graph B", 0.8000, balance_score({0.8, 0.3}, {18, 3}), 0.00005});
  return figures;
}

}  // namespace weir::wide_area
