#pragma once

#include <thread>
#include <vector>

#include "runtime/scheduler.h"

namespace weir {

// Runs a scheduler for as long as it lives: a thread per worker, and threads for blocking chores
// as they are needed. The destructor waits for steps in progress, and drops all other work.
class WorkerThreads {
 public:
  explicit WorkerThreads(Scheduler& scheduler, size_t most_blocking = 32);
  ~WorkerThreads();

 private:
  void add_blocking_thread();

  Scheduler& scheduler_;
  size_t most_blocking_;
  std::vector<std::jthread> workers_;
  std::vector<std::jthread> blocking_;
};

constexpr size_t kMostWorkers = 256;

// The cores that this process may use.
size_t available_cores();

}  // namespace weir
