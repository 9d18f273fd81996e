#include "runtime/worker_threads.h"

#include <pthread.h>
#include <sched.h>

#include <string>
#include <system_error>

#include "base/error.h"
#include "runtime/poller.h"

namespace weir {

WorkerThreads::WorkerThreads(Scheduler& scheduler, size_t most_blocking, RestWatcher* watcher)
    : scheduler_(scheduler), most_blocking_(most_blocking) {
  scheduler_.on_blocking_shortage([this] { add_blocking_thread(); });
  // Spinning pays only if whoever brings work, a worker or another node, has a core of its own.
  const size_t busy = scheduler.workers() == 1 && scheduler.poller() ? 2 : scheduler.workers();
  const bool spins = busy > 1 && busy <= available_cores();
  try {
    for (size_t worker = 0; worker < scheduler.workers(); ++worker) {
      workers_.emplace_back([this, worker, spins, watcher] {
        pthread_setname_np(pthread_self(), ("weir-work-" + std::to_string(worker)).c_str());
        for (bool goes_on = true; goes_on;) {
          const bool has_worked = scheduler_.step(worker);
          if (Poller* poller = scheduler_.poller()) poller->tend(!has_worked);
          if (has_worked) continue;
          if (watcher) watcher->begin_rest(worker);
          goes_on = scheduler_.wait(worker, spins);
          if (watcher) watcher->end_rest(worker);
        }
      });
    }
  } catch (const std::system_error& error) {
    scheduler_.shut_down();
    throw RunError(std::string("cannot start a worker thread: ") + error.what(), "lower --threads");
  }
}

WorkerThreads::~WorkerThreads() { scheduler_.shut_down(); }

// The scheduler calls this under its lock, and never after shut_down().
void WorkerThreads::add_blocking_thread() {
  if (blocking_.size() == most_blocking_) return;
  blocking_.emplace_back([this] {
    pthread_setname_np(pthread_self(), "weir-io");
    while (scheduler_.step_blocking() || scheduler_.wait_blocking()) {
    }
  });
}

size_t available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace weir
