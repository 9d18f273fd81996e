#pragma once

#include <atomic>
#include <functional>

#include "runtime/scheduler.h"

namespace weir {

// Has a state machine tended on a thread that may block, one call at a time, whenever it is woken.
class Bell final : public Runnable {
 public:
  Bell(Scheduler& scheduler, std::function<void()> tend)
      : Runnable(scheduler, 0), tend_(std::move(tend)) {}

  // In place of the time that was set before. INT64_MAX is never.
  void ring_at(int64_t steady_ns) { timer_.set(steady_ns); }
  void step() override;

 private:
  class Timer final : public Runnable {
   public:
    explicit Timer(Runnable& bell) : Runnable(bell.scheduler(), 0), bell_(bell) {}
    void set(int64_t steady_ns);
    void step() override;

   private:
    Runnable& bell_;
    std::atomic<int64_t> due_ns_ = INT64_MAX;
  };

  std::function<void()> tend_;
  std::atomic<int64_t> rings_ = 0;
  Timer timer_{*this};
};

// Lets threads wait for what a state machine does.
class Turns {
 public:
  void count();
  // Returns done(), sooner if that comes true. It is asked after each turn.
  bool await(const std::function<bool()>& done, int64_t millis) const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  int64_t count_ = 0;
};

}  // namespace weir
