#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "base/clock.h"

namespace weir {

class Crew;
class Poller;
class Scheduler;

// Work that belongs to one worker, and runs whenever it has been woken.
class Runnable {
 public:
  Runnable(Scheduler& scheduler, size_t worker);
  virtual ~Runnable() = default;

  // Does a bounded amount of work without blocking, and wakes itself if more is left.
  virtual void step() = 0;

  // From any thread. A step is sure to begin after the call.
  void wake();
  // From its own step. Only the earliest time is kept, so ask again at each step that needs it.
  void wake_at(int64_t steady_ns);

  Scheduler& scheduler() const { return scheduler_; }
  size_t worker() const { return worker_; }

 private:
  friend class Scheduler;

  Scheduler& scheduler_;
  size_t worker_;
  Crew* crew_;
  int64_t due_ns_ = 0;  // While it is ready.
  std::atomic<bool> queued_ = false;
  Runnable* woken_before_ = nullptr;  // While it is in its worker's inbox.
  std::optional<int64_t> alarm_ns_;
};

// Wakes a Runnable when another thread has set a flag. Until its worker next sleeps, that watches
// a few of the flags in use itself, which spares the other thread all the writes of a wake.
class Doorbell {
 public:
  explicit Doorbell(Runnable& owner)
      : owner_(owner), scheduler_(owner.scheduler()), worker_(owner.worker()) {}
  Doorbell(const Doorbell&) = delete;
  // Requires: the owner's worker is in no step.
  ~Doorbell();

  // From the owner's step, for one wake. `is_in_use` says that it has just found a flag set.
  void wait_for(const std::atomic<bool>& flag, bool is_in_use);
  // After setting a flag.
  void ring() {
    if (!is_watched_) owner_.wake();
  }

 private:
  friend class Scheduler;

  bool has_rung() const { return flag_ && *flag_; }

  Runnable& owner_;
  Scheduler& scheduler_;
  size_t worker_;
  std::atomic<bool> is_watched_ = false;
  alignas(64) const std::atomic<bool>* flag_ = nullptr;
};

// Work that any thread may do, once. It does not throw.
using Chore = std::function<void()>;

// The queues of a node's workers. It has no threads: WorkerThreads calls its steps, or a
// Simulation does. Every Runnable must outlive the last step, unless its Crew is gone.
class Scheduler {
 public:
  Scheduler(size_t workers, const Clock& clock);

  size_t workers() const { return workers_.size(); }
  const Clock& clock() const { return clock_; }

  // Before any step. It outlives the run.
  void set_poller(Poller& poller) { poller_ = workers_[0].poller = &poller; }
  Poller* poller() const { return poller_; }

  // The worker whose step the calling thread is in.
  static size_t current_worker();
  static bool is_in_chore();

  // For the first worker with no task to run. One of a crew also goes before tasks that are due
  // much later.
  void submit(Chore chore);
  // For a thread that is not a worker, and may block.
  void submit_blocking(Chore chore);

  // Each runs one piece of work and returns whether there was any. `choice` picks among what is
  // ready: 0 is the task that is due first, or failing that the oldest chore.
  bool step(size_t worker, uint64_t choice = 0);
  bool step_blocking(uint64_t choice = 0);
  // Requires: no worker is in a step.
  std::optional<int64_t> next_alarm_ns() const;
  // The same for one worker, on its own thread.
  std::optional<int64_t> next_alarm_ns(size_t worker) const;

  // Each sleeps until its step may have work, and returns false once shut_down() was called.
  bool wait(size_t worker, bool may_spin);
  bool wait_blocking();
  void shut_down();
  // Called when a blocking chore is submitted and no thread is waiting for one.
  void on_blocking_shortage(std::function<void()> handler) { on_shortage_ = std::move(handler); }

 private:
  friend class Doorbell;
  friend class Runnable;

  // Waking a task on a worker that is awake takes no lock, and touches one line of its cache.
  struct Worker {
    alignas(64) std::atomic<Runnable*> inbox = nullptr;  // The last that was woken.
    std::atomic<bool> asleep = false;
    Poller* poller = nullptr;  // In which it sleeps.

    alignas(64) std::deque<Runnable*> ready;  // These four are for its own thread only.
    std::multimap<int64_t, Runnable*> alarms;
    std::vector<Doorbell*> watched;
    int spins = 0;
    std::mutex mutex;
    std::condition_variable signal;
  };

  struct DueChore {
    int64_t due_ns;
    Chore chore;
  };

  void enqueue(Runnable& runnable);
  void set_alarm(Runnable& runnable, int64_t steady_ns);
  void gather(Worker& worker);
  void make_ready(Worker& worker, Runnable& runnable);
  void step_in_crew(Worker& worker, Runnable& runnable);
  void dismiss(Worker& worker, Runnable& runnable);
  void cancel_alarm(Runnable& runnable);
  Chore in_crew(Chore chore, bool is_on_worker) const;
  bool run_chore(size_t index);
  bool has_news(const Worker& worker) const;
  // Returns whether it was asleep.
  static bool rouse(Worker& worker);
  bool sleep(Worker& worker, int64_t now_ns);
  void rouse_any();
  void note_chores();

  const Clock& clock_;
  std::vector<Worker> workers_;
  Poller* poller_ = nullptr;
  std::function<void()> on_shortage_;
  std::atomic<bool> shut_down_ = false;

  alignas(64) std::atomic<size_t> chore_count_ = 0;  // These let a worker watch without the lock.
  std::atomic<int64_t> first_chore_due_ns_ = INT64_MAX;
  alignas(64) std::mutex mutex_;
  std::deque<DueChore> chores_;
  std::deque<Chore> blocking_chores_;
  std::condition_variable blocking_signal_;
  size_t blocking_waiters_ = 0;
};

}  // namespace weir
