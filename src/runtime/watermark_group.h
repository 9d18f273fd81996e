#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "base/time.h"
#include "runtime/scheduler.h"

namespace weir {

// Keeps in step the sources whose rows meet downstream. One that is ahead in event time pauses
// while another still has input waiting, so a backfill's state follows the watermark's delay and
// not the backlog. Nobody waits for a source that has nothing to read. Safe for any thread.
class WatermarkGroup {
 public:
  enum class Activity { Backlog, CaughtUp, Idle };

  // Returns the member's number. Requires: no member has started.
  size_t join(Runnable& task);

  size_t size() const { return members_.size(); }

  void report(size_t member, Timestamp watermark, Activity activity);
  // If true, the member's task will be woken.
  bool must_pause(size_t member);
  // Whether no other member that is not idle is behind this one.
  bool holds_back(size_t member);

  // For a group with members in other jobs, called at a steady pace. Returns the lowest watermark
  // of those here that have had a backlog since the last call, and takes that of all. News is slow,
  // so a member pauses only if it was ahead of that several calls ago.
  Timestamp compare(Timestamp lowest_backlog);

 private:
  struct Member {
    Runnable* task;
    Timestamp watermark = kNoWatermark;
    Activity activity = Activity::Backlog;
    bool paused = false;
    bool has_caught_up = false;  // Since the last comparison.
    bool is_far_ahead = false;
    std::deque<Timestamp> compared = {};
  };

  bool is_ahead_of_backlog(const Member& member) const;
  void wake_those_who_may_go();

  std::mutex mutex_;
  std::vector<Member> members_;
};

}  // namespace weir
