#include "engine/run_to_end.h"

#include "runtime/worker_threads.h"

namespace weir {
namespace {

constexpr int64_t kLookMs = 10;

bool is_out_of_memory(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
    return false;
  } catch (const std::bad_alloc&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace

std::exception_ptr run_to_end(Job& job, Scheduler& scheduler, const MemoryLimit& memory,
                              const std::function<void()>& look, RestWatcher* watcher) {
  RunControl& control = job.control();
  {
    const WorkerThreads threads(scheduler, WorkerThreads::kMostBlocking, watcher);
    const MemoryWatch watch(memory);
    job.start();
    while (!control.wait_for(kLookMs)) {
      if (watch.is_exhausted()) {
        control.fail(
            std::make_exception_ptr(job.memory_error(memory.ceiling_name, memory.ceiling_fix)));
        control.abort();
      }
      look();
    }
  }
  if (!is_out_of_memory(control.failure())) return control.failure();
  return std::make_exception_ptr(
      job.memory_error("the most memory that the system grants", "allow the process more"));
}

}  // namespace weir
