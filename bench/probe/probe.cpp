#include <stdexcept>

#include "bench/probe/parts.h"

namespace weir::bench {

Report run_probe(const Settings& settings) {
  for (const std::string& part : settings.parts) {
    if (part != "meters" && part != "overhead" && part != "ysb")
      throw std::invalid_argument("there is no part '" + part + "'");
  }
  Report report{"probe", "weir-probe at 999 Hz"};
  if (settings.has_part("meters")) compare_with_meters(settings, report);
  if (settings.has_part("overhead")) measure_probe_overhead(settings, report);
  if (settings.has_part("ysb", !settings.quick)) probe_ysb(settings, report);
  report.checks_answers = false;
  return report;
}

}  // namespace weir::bench
