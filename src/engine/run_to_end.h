#pragma once

#include <exception>
#include <functional>

#include "engine/job.h"
#include "engine/memory_limit.h"

namespace weir {

class RestWatcher;

// Runs a job on real threads until it ends, and stops it before the process outgrows its memory.
// Meanwhile calls `look` every few milliseconds. Returns the job's failure, if it has one.
std::exception_ptr run_to_end(Job& job, Scheduler& scheduler, const MemoryLimit& memory,
                              const std::function<void()>& look, RestWatcher* watcher = nullptr);

}  // namespace weir
