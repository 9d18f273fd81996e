#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "bench/report.h"

namespace weir::bench {

struct Settings {
  std::string weir;    // The program to measure.
  std::string folder;  // An empty one, for input files.
  bool quick = false;

  // Not every workload takes these.
  std::vector<std::string> queries;  // None means all.
  std::optional<int64_t> events;
  std::optional<int> threads;
  std::optional<int> nodes;
  bool only_check = false;
  bool skew = false;
  std::optional<int64_t> keys;
  std::string transport;  // Empty for each that is live.
  std::string kafka;      // A broker's address. Empty to start one.
  std::optional<int64_t> window_s;
  std::optional<int64_t> rate;
  std::optional<int64_t> seconds;
  std::optional<int64_t> latency_ms;
  std::optional<int> runs;
  std::optional<int64_t> requests;
  std::string output;  // A folder for what is worth keeping. Empty for none.
  bool commits = false;
  std::vector<std::string> parts;    // None means all.
  std::vector<std::string> engines;  // The same.

  bool has_part(std::string_view part, bool by_default = true) const {
    return parts.empty() ? by_default : std::ranges::count(parts, part) > 0;
  }
  bool has_engine(std::string_view engine) const {
    return engines.empty() || std::ranges::count(engines, engine) > 0;
  }
  int threads_or_cores() const {
    return threads.value_or(static_cast<int>(std::thread::hardware_concurrency()));
  }
};

// Each throws std::runtime_error if an answer is wrong.
Report run_race(const Settings& settings);
Report run_trades(const Settings& settings);
Report run_trades_from_file(const Settings& settings);
Report run_checkpoints(const Settings& settings);
Report run_cluster(const Settings& settings);
Report run_compose(const Settings& settings);
Report run_predict(const Settings& settings);
Report run_probe(const Settings& settings);
Report run_nexmark(const Settings& settings);
Report run_sharing(const Settings& settings);
Report run_admission(const Settings& settings);
Report run_s4(const Settings& settings);
Report run_ysb(const Settings& settings);
Report run_ysb_latency(const Settings& settings);

}  // namespace weir::bench
