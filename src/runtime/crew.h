#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "runtime/meter.h"

namespace weir {

class Runnable;

// Runnables that leave a running scheduler together, with all the chores that come of them.
//
// A runnable or a chore joins the crew of the thread that makes it: that of the Scope, the step or
// the chore which the thread is in.
class Crew {
 public:
  class Scope {
   public:
    explicit Scope(Crew* crew);
    Scope(const Scope&) = delete;
    ~Scope();

   private:
    Crew* outer_;
  };

  // `watcher` outlives it, and is woken when it is gone.
  explicit Crew(Runnable& watcher) : watcher_(watcher) {}

  // Null outside any.
  static Crew* current();
  // Makes a chore one of the current crew's, on whichever thread it runs. It must be run once.
  static std::function<void()> enlist(std::function<void()> chore);

  // No step of its runnables begins after this, however they are woken.
  void disband();
  // Then they may be destroyed.
  bool is_gone() const { return is_disbanded_ && members_ == 0; }

  // How long a runnable may wait once woken. The one that is due first runs first.
  std::atomic<int64_t> slack_ns = 0;
  // Time on workers.
  Counter step_ns;
  Counter chore_ns;
  Counter steps;

 private:
  friend class Runnable;
  friend class Scheduler;

  void leave();

  Runnable& watcher_;
  std::vector<Runnable*> runnables_;
  std::atomic<int64_t> members_ = 1;  // One is its own, until it is disbanded.
  std::atomic<bool> is_disbanded_ = false;
};

}  // namespace weir
