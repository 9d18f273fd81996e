#pragma once

#include <thread>
#include <vector>

#include "runtime/scheduler.h"

namespace weir {

// Is told, on a worker's own thread, when that runs out of work and when it looks for more.
class RestWatcher {
 public:
  virtual ~RestWatcher() = default;
  virtual void begin_rest(size_t worker) = 0;
  virtual void end_rest(size_t worker) = 0;
};

// Runs a scheduler for as long as it lives: a thread per worker, and threads for blocking chores
// as they are needed. The destructor waits for steps in progress, and drops all other work.
class WorkerThreads {
 public:
  static constexpr size_t kMostBlocking = 32;

  explicit WorkerThreads(Scheduler& scheduler, size_t most_blocking = kMostBlocking,
                         RestWatcher* watcher = nullptr);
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
