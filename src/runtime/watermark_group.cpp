#include "runtime/watermark_group.h"

#include <algorithm>
#include <utility>

namespace weir {

size_t WatermarkGroup::join(Runnable& task) {
  members_.push_back({&task});
  return members_.size() - 1;
}

bool WatermarkGroup::is_ahead_of_backlog(const Member& member) const {
  return member.is_far_ahead || std::ranges::any_of(members_, [&](const Member& other) {
           return other.activity == Activity::Backlog && other.watermark < member.watermark;
         });
}

void WatermarkGroup::report(size_t member, Timestamp watermark, Activity activity) {
  const std::lock_guard lock(mutex_);
  members_[member].watermark = watermark;
  members_[member].activity = activity;
  members_[member].has_caught_up |= activity != Activity::Backlog;
  wake_those_who_may_go();
}

Timestamp WatermarkGroup::compare(Timestamp lowest_backlog) {
  constexpr size_t kCallsOfGrace = 5;
  const std::lock_guard lock(mutex_);
  Timestamp lowest = kEndOfTime;
  for (Member& member : members_) {
    if (!std::exchange(member.has_caught_up, false) && member.activity == Activity::Backlog)
      lowest = std::min(lowest, member.watermark);
    member.compared.push_back(member.watermark);
    if (member.compared.size() <= kCallsOfGrace) continue;
    member.is_far_ahead = member.compared.front() > lowest_backlog;
    member.compared.pop_front();
  }
  wake_those_who_may_go();
  return lowest;
}

void WatermarkGroup::wake_those_who_may_go() {
  for (Member& other : members_) {
    if (!other.paused || is_ahead_of_backlog(other)) continue;
    other.paused = false;
    other.task->wake();
  }
}

bool WatermarkGroup::must_pause(size_t member) {
  const std::lock_guard lock(mutex_);
  return members_[member].paused = is_ahead_of_backlog(members_[member]);
}

bool WatermarkGroup::holds_back(size_t member) {
  const std::lock_guard lock(mutex_);
  return std::ranges::none_of(members_, [&](const Member& other) {
    return other.activity != Activity::Idle && other.watermark < members_[member].watermark;
  });
}

}  // namespace weir
