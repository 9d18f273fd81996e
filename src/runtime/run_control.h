#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/meter.h"
#include "runtime/scheduler.h"
#include "state/named_state.h"

namespace weir {

// What the tasks of one job share: requests to stop or to take a snapshot, and how it all ended.
// Safe to call from any thread.
class RunControl {
 public:
  using TaskState = std::vector<NamedState>;

  // Returns the task's number. Requires: no task has started.
  size_t add_task(Runnable& task);
  void wake_all();

  // Sources end without ending event time, and what they have sent drains to the sinks.
  void stop();
  bool stopping() const { return stopping_; }
  // The same, but event time ends too, so that all windows fire.
  void wind_up();
  bool is_winding_up() const { return winding_up_; }
  // Stops the job, and drops the rows that are on their way.
  void abort();
  bool is_aborted() const { return aborted_; }
  // Stops the job. The first failure is the one kept.
  void fail(std::exception_ptr failure);
  std::exception_ptr failure() const;

  // Whoever takes the job's checkpoints. It is woken when there may be one to take. Tasks start
  // only at its release(), and the job is not finished until it is.
  void set_keeper(Runnable& keeper);
  void release();
  bool is_held() const { return held_; }
  void keeper_finished();
  // Asks for the next checkpoint to come now, since much waits for it.
  void hurry();
  bool take_hurry() { return hurried_.exchange(false); }

  // Asks sources for a barrier. Requires: the last one's state has been taken.
  void request_barrier() { request_barrier(barrier_ + 1); }
  void request_barrier(int64_t number);
  int64_t requested_barrier() const { return barrier_; }
  // The job goes on elsewhere from that barrier, which is yet to come. Its sinks finish there, and
  // its tasks then wait to be aborted.
  void halt_at(int64_t barrier) { last_barrier_ = barrier; }
  bool halts_at(int64_t barrier) const { return barrier == last_barrier_; }
  struct Frozen {
    TaskState states;       // Those of one name are in the order of their instances.
    bool is_final = false;  // Every task had ended.
  };
  // What the tasks froze, once all are past the barrier or have ended. Nothing after a failure.
  std::optional<Frozen> take_frozen();

  // Whether a task waits for something outside the engine, such as a sink.
  bool is_held_up() const { return hold_ups_.get() > 0; }
  void note_hold_up(bool begins) { hold_ups_.add(begins ? 1 : -1); }

  // The longest that any task has spent on freezing one state.
  int64_t longest_freeze_ns() const { return longest_freeze_ns_.get(); }
  void note_freeze(int64_t nanos) { longest_freeze_ns_.raise_to(nanos); }
  void task_passed_barrier(size_t task, TaskState state);
  // A task that was cut short has no state, and after it no snapshot is whole.
  void task_finished(size_t task, std::optional<TaskState> state);
  bool tasks_finished() const;
  bool finished() const;
  // Returns finished(), sooner if that comes true.
  bool wait_for(int64_t millis);

 private:
  struct Member {
    Runnable* task;
    std::optional<TaskState> at_barrier;
    std::optional<TaskState> at_end;  // Stands in for barriers that came too late for the task.
  };

  bool is_over() const { return finished_ == members_.size() && !keeper_is_working_; }
  void wake_keeper();

  Counter longest_freeze_ns_;
  Counter hold_ups_;
  std::atomic<bool> winding_up_ = false;
  Runnable* keeper_ = nullptr;
  std::atomic<bool> held_ = false;
  std::atomic<bool> hurried_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> aborted_ = false;
  std::atomic<int64_t> barrier_ = 0;
  std::atomic<int64_t> last_barrier_ = -1;

  mutable std::mutex mutex_;
  std::condition_variable all_finished_;
  std::vector<Member> members_;
  size_t finished_ = 0;
  bool keeper_is_working_ = false;
  std::exception_ptr failure_;
};

}  // namespace weir
