#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "bench/s4/parts.h"

namespace weir::bench {
namespace {

struct Part {
  std::string_view name;
  void (*run)(const Settings&, Report&);
};

constexpr Part kParts[] = {{"counter", compare_counters},    {"round-trip", compare_round_trips},
                           {"instances", measure_instances}, {"expiry", measure_expiry},
                           {"ping-pong", run_ping_pong},     {"router", run_router},
                           {"hashtags", run_hashtags},       {"words", run_words},
                           {"classifier", run_classifier},   {"search", run_search},
                           {"steps", measure_steps}};

}  // namespace

Report run_s4(const Settings& settings) {
  for (const std::string& name : settings.parts) {
    if (std::ranges::count(kParts, name, &Part::name) == 0) {
      throw std::invalid_argument(fmt::format("s4 has no part '{}'", name));
    }
  }
  if (settings.nodes && (!settings.only_check || settings.threads))
    throw std::invalid_argument("--nodes goes with --check, and without --threads");
  if (settings.nodes > 3) throw std::invalid_argument("s4 takes 2 or 3 nodes");
  if (settings.nodes) return check_on_nodes(settings);
  Report report{"s4",
                "processing elements in C++, flat out (a closed loop) and without checkpoints, "
                "each run in a process of its own"};
  for (const Part& part : kParts) {
    if (settings.has_part(part.name)) {
      part.run(settings, report);
    }
  }
  return settings.only_check ? Report{"s4", "a little input, not timed"} : report;
}

}  // namespace weir::bench
