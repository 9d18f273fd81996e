#pragma once

#include <exception>
#include <string>

#include "cli/live_table.h"
#include "cli/terminal.h"
#include "engine/job_report.h"
#include "engine/memory_limit.h"
#include "engine/monitor/run_monitor.h"

namespace weir {

struct JobOutcome {
  JobReport report;
  std::exception_ptr failure;
  bool stopped_early = false;  // By a signal or a closed pipe.
  std::string losses;          // As describe_losses() gives them.
  std::string summary;         // One line.
};

struct Supervision {
  Terminal& terminal;
  const MemoryLimit& memory;
  LiveTable* live_table = nullptr;
  size_t printing_sinks = 0;
  size_t other_sinks = 0;
  bool shows_progress = false;
  RunMonitor* monitor = nullptr;
  const Latencies* latencies = nullptr;  // The job's, if it has any.
};

// Runs a job on real threads until it ends, and keeps the screen up to date. Stops it at Ctrl-C,
// when its output is closed, and before the process outgrows its memory.
JobOutcome supervise(Job& job, Scheduler& scheduler, const Supervision& how);

}  // namespace weir
