#pragma once

#include <functional>
#include <utility>

#include "runtime/meter.h"
#include "runtime/scheduler.h"

namespace weir {

// The memory of all the jobs of a node. Its keeper decides which must go when there is too little.
struct MemoryPool {
  int64_t limit_bytes;
  Runnable& keeper;
  Counter used = {};
};

// The memory that a job's operators may hold between them. Safe for any thread.
class MemoryBudget {
 public:
  // `refuse` throws the error that says who is to blame.
  MemoryBudget(int64_t limit_bytes, std::function<void()> refuse, MemoryPool* pool = nullptr)
      : limit_bytes_(limit_bytes), refuse_(std::move(refuse)), pool_(pool) {}
  MemoryBudget(const MemoryBudget&) = delete;
  ~MemoryBudget() {
    if (pool_) pool_->used.add(-used());
  }

  int64_t used() const { return used_.get(); }

  // Notes that an operator's state has grown or shrunk. Throws if it has grown past the limit.
  void charge(Meter& meter, int64_t bytes) {
    if (bytes == 0) return;
    meter.peak_state_bytes.raise_to(meter.state_bytes.add(bytes));
    if (pool_ && pool_->used.add(bytes) > pool_->limit_bytes && bytes > 0) pool_->keeper.wake();
    if (used_.add(bytes) > limit_bytes_ && bytes > 0) refuse_();
  }

 private:
  int64_t limit_bytes_;
  std::function<void()> refuse_;
  MemoryPool* pool_;
  Counter used_;
};

}  // namespace weir
