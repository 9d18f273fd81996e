#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/job.h"

// A running job's operators, as those who watch it see them.
namespace weir {

// Of late. The first two are per second.
struct Rates {
  double rows_in = 0;
  double rows_out = 0;
  double cores = 0;
  double blocked = 0;        // The share of the time in which its output had no room.
  bool has_backlog = false;  // Of a source: it never ran out of input.
};

// An operator, with the plumbing that brings it its rows.
struct Step {
  std::string id;
  std::vector<std::string> inputs;
  std::string name;
  std::string details;
  JobOperator::Role role = {};
  enum class Timing { None, Waits, SetsItsOwn } timing = {};  // As to the watermark.
  Span span;
  int64_t rows_in = 0;
  int64_t rows_out = 0;
  int64_t late_rows = 0;
  int64_t cpu_ns = 0;
  int64_t state_bytes = 0;
  Rates rates;
  std::shared_ptr<const SourceView> source;  // Null unless it reads a table.

  int64_t part = 0;  // Steps with the same number run together.
  std::vector<size_t> workers = {};
  size_t queries = 1;                   // That it serves.
  std::vector<std::string> nodes = {};  // In a cluster.
  int64_t bad_rows = 0;
};

// Turns one job's counters into rates.
class Gauges {
 public:
  // The rates are then those of the `interval_ns` that have passed since the last call.
  void sample(const Job& job, int64_t now_ns, int64_t interval_ns);

  // Each comes after its inputs. `feeder_of` gives the id of the step behind a tap.
  std::vector<Step> steps_of(
      const Job& job, int64_t part,
      const std::function<std::string(const PlanNode*)>& feeder_of = {}) const;

 private:
  struct Gauge {
    int64_t rows_in = 0, rows_out = 0, cpu_ns = 0, blocked_ns = 0, pauses = 0;
    Rates rates;
  };

  std::vector<Gauge> gauges_;
};

// The id of the job's last step.
std::string last_step_of(const Job& job, int64_t part);

}  // namespace weir
