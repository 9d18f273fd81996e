#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "bench/histogram.h"
#include "bench/process.h"

namespace weir::bench {

// One program on one input, with the cost of each time that it ran.
struct Measurement {
  std::string name;
  int64_t rows = 0;
  std::vector<Cost> runs;

  double median(double Cost::* figure) const;
};

// A figure, with the bound that the project holds itself to if there is one. Missing that is
// reported, and is no failure.
struct Figure {
  std::string name;
  double value = 0;
  std::optional<double> bound;
  bool is_upper_bound = true;

  bool is_met() const { return is_upper_bound ? value <= *bound : value >= *bound; }
};

struct CheckpointStats {
  int64_t count = 0;
  int64_t bytes = 0;
  int64_t longest_freeze_ns = 0;
  int64_t longest_duration_ns = 0;
};

// One run under an open loop. Latencies are in microseconds.
struct LiveRun {
  std::string name;
  int64_t rate = 0;
  int64_t seconds = 0;
  int64_t warm_up_s = 0;
  bool is_smoke_test = false;
  bool was_abandoned = false;  // For being far behind. Then it has no cost.
  Cost cost;                   // Of Weir alone.
  CheckpointStats checkpoints;
  Histogram computed;  // Until a result was handed to its sink.
  Histogram visible;   // Until another process could read it.
  std::optional<double> slope_ms_per_s;
  int64_t backlog_ms = 0;
  std::optional<int64_t> broker_stall_ms;  // The longest that a trade waited to be taken.

  bool keeps_up() const {
    return !was_abandoned && slope_ms_per_s.value_or(0) <= 1 && backlog_ms < 1000;
  }
};

// Figures in rows and columns of a workload's own.
struct Sheet {
  using Cell = std::variant<std::monostate, std::string, int64_t, double>;

  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;  // One may end early.
  std::string note;
};

struct Report {
  std::string workload;
  std::string method;
  std::vector<Measurement> measurements;
  std::vector<Figure> figures;
  std::vector<LiveRun> live_runs;
  std::vector<Sheet> sheets;
  bool checks_answers = true;
};

void print_table(const Report& report);
void print_json(const Report& report, FILE* file = stdout);

}  // namespace weir::bench
