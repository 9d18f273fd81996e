#pragma once

#include <filesystem>

#include "bench/workloads.h"

namespace weir::bench {

inline std::string probe_program(const Settings& settings) {
  return std::filesystem::path(settings.weir).replace_filename("weir-probe");
}

// Each adds to the report.
void compare_with_meters(const Settings& settings, Report& report);
void measure_probe_overhead(const Settings& settings, Report& report);
void probe_ysb(const Settings& settings, Report& report);

}  // namespace weir::bench
