#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/job.h"

namespace weir {

// A job's meters at one moment.
struct JobReport {
  struct Operator {
    std::string name;
    std::string details;
    size_t line = 0;  // Of its SQL; 0 if it has none.
    std::vector<size_t> inputs;
    size_t instances = 0;
    int64_t rows_in = 0;
    int64_t rows_out = 0;
    int64_t late_rows = 0;
    int64_t bad_rows = 0;
    int64_t cpu_ns = 0;
    int64_t state_bytes = 0;  // The most that it has held.
    int64_t shed_rows = 0;
    int64_t instances_created = 0;  // Of an element: one for each key, where `instances` are tasks.
    int64_t instances_left = 0;
    int64_t blocked_ns = 0;  // For which its output had no room, in the mean over its instances.
    std::optional<EventCounts> events = {};
  };

  struct Checkpoints {
    int64_t count = 0;
    int64_t last_number = 0;
    int64_t bytes = 0;
    int64_t cpu_ns = 0;
    int64_t longest_freeze_ns = 0;
    int64_t longest_duration_ns = 0;
  };

  explicit JobReport(const Job& job);

  std::vector<Operator> operators;
  std::optional<Checkpoints> checkpoints;
  Latencies::Counts latencies{};  // Of results after the first second, if those were watched.
  int64_t rows_read = 0;
  int64_t rows_written = 0;
  int64_t late_rows = 0;
  int64_t bad_rows = 0;
  int64_t shed_rows = 0;
  int64_t cpu_ns = 0;
  Timestamp watermark = kNoWatermark;  // The lowest among the sources that have one.
};

}  // namespace weir
