#include "runtime/run_control.h"

#include <algorithm>
#include <chrono>

namespace weir {

size_t RunControl::add_task(Runnable& task) {
  const std::lock_guard lock(mutex_);
  members_.push_back({&task});
  return members_.size() - 1;
}

void RunControl::wake_all() {
  const std::lock_guard lock(mutex_);
  for (const Member& member : members_) member.task->wake();
  wake_keeper();
}

void RunControl::wake_keeper() {
  if (keeper_) keeper_->wake();
}

void RunControl::set_keeper(Runnable& keeper) {
  keeper_ = &keeper;
  keeper_is_working_ = true;
  held_ = true;
}

void RunControl::release() {
  held_ = false;
  wake_all();
}

void RunControl::keeper_finished() {
  const std::lock_guard lock(mutex_);
  keeper_is_working_ = false;
  all_finished_.notify_all();
}

void RunControl::hurry() {
  if (!hurried_.exchange(true)) wake_keeper();
}

void RunControl::stop() {
  if (!stopping_.exchange(true)) wake_all();
}

void RunControl::wind_up() {
  winding_up_ = true;
  stop();
}

void RunControl::abort() {
  stopping_ = true;
  if (!aborted_.exchange(true)) wake_all();
}

void RunControl::fail(std::exception_ptr failure) {
  if (const std::lock_guard lock(mutex_); !failure_) failure_ = std::move(failure);
  stop();
  wake_keeper();
}

std::exception_ptr RunControl::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void RunControl::request_barrier(int64_t number) {
  barrier_ = number;
  wake_all();
}

std::optional<RunControl::Frozen> RunControl::take_frozen() {
  const std::lock_guard lock(mutex_);
  const auto has_state = [](const Member& member) { return member.at_barrier || member.at_end; };
  if (failure_ || !std::ranges::all_of(members_, has_state)) return std::nullopt;
  Frozen frozen{.is_final = true};
  for (size_t task = 0; task < members_.size(); ++task) {
    Member& member = members_[task];
    TaskState& states = member.at_barrier ? *member.at_barrier : *member.at_end;
    for (NamedState& state : states) state.task = task;
    frozen.states.insert(frozen.states.end(), states.begin(), states.end());
    std::erase_if(states, std::mem_fn(&NamedState::is_output));
    for (NamedState& state : states) state.is_repeat = true;
    frozen.is_final &= !member.at_barrier;
    member.at_barrier.reset();
  }
  return frozen;
}

void RunControl::task_passed_barrier(size_t task, TaskState state) {
  {
    const std::lock_guard lock(mutex_);
    members_[task].at_barrier = std::move(state);
  }
  wake_keeper();
}

void RunControl::task_finished(size_t task, std::optional<TaskState> state) {
  {
    const std::lock_guard lock(mutex_);
    members_[task].at_end = std::move(state);
    if (++finished_ == members_.size()) all_finished_.notify_all();
  }
  wake_keeper();
}

bool RunControl::tasks_finished() const {
  const std::lock_guard lock(mutex_);
  return finished_ == members_.size();
}

bool RunControl::finished() const {
  const std::lock_guard lock(mutex_);
  return is_over();
}

bool RunControl::wait_for(int64_t millis) {
  std::unique_lock lock(mutex_);
  return all_finished_.wait_for(lock, std::chrono::milliseconds(millis), [&] { return is_over(); });
}

}  // namespace weir
