#pragma once

#include <algorithm>
#include <cstdint>

#include "bench/workloads.h"

// The parts of `weir-bench s4`. Each adds to the report, and throws std::runtime_error if an answer
// is wrong.
namespace weir::bench {

void compare_counters(const Settings& settings, Report& report);
void compare_round_trips(const Settings& settings, Report& report);
void measure_instances(const Settings& settings, Report& report);
void measure_expiry(const Settings& settings, Report& report);
void run_ping_pong(const Settings& settings, Report& report);
void run_router(const Settings& settings, Report& report);
void run_hashtags(const Settings& settings, Report& report);
void run_words(const Settings& settings, Report& report);
void run_classifier(const Settings& settings, Report& report);
void run_search(const Settings& settings, Report& report);
void measure_steps(const Settings& settings, Report& report);

// In place of all those.
Report check_on_nodes(const Settings& settings);

inline int64_t size_for(const Settings& settings, int64_t full, int64_t quick) {
  if (settings.only_check) return std::min(quick, full / 50);
  return settings.quick ? quick : full;
}

inline int rounds_for(const Settings& settings, int full, int quick = 1) {
  return settings.only_check ? 1 : settings.quick ? quick : full;
}

}  // namespace weir::bench
