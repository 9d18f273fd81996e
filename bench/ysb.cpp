// The Yahoo Streaming Benchmark: views per campaign and ten seconds, from a file of JSON events.
#include <fmt/core.h>

#include "bench/input_file.h"
#include "bench/ysb_queries.h"

namespace weir::bench {

Report run_ysb(const Settings& settings) {
  const ysb::Load load{
      .start_ms = 1'700'000'000'000, .events_per_second = 1'000, .skewed = settings.skew};
  const auto make_tables = [&](int64_t events) {
    const std::string path = fmt::format("{}/events-{}.jsonl", settings.folder, events);
    write_input(path, events, [&](FILE* file, int64_t i) { ysb::write_event(file, load, i); });
    return ysb::make_tables(load, ysb::from_file(path), settings.folder);
  };
  return run_suite({.name = "ysb",
                    .input = fmt::format("JSON events{} parsed from a cached file",
                                         load.skewed ? " with skew," : ""),
                    .events = 5'000'000,
                    .quick_events = 500'000,
                    .steady_events = 200 * load.events_per_second,
                    .make_tables = make_tables,
                    .queries = {ysb::updating_query(load), ysb::windowed_query(load)}},
                   settings);
}

}  // namespace weir::bench
