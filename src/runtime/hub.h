#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/input.h"
#include "runtime/run_control.h"

namespace weir {

class Tap;

// Gives one task's output to readers in other jobs, which come and go at barriers. Safe for any
// thread.
//
// It waits for a reader that is merely short of CPU, as a channel would. It does not wait for one
// that is held up from outside, unless all are full: that one's queue grows, up to its quota.
class Hub {
 public:
  // `watcher` is woken when a tap overflows.
  Hub(const Clock& clock, Runnable& watcher) : clock_(clock), watcher_(watcher) {}

  // Null for none. What any other task sends is dropped.
  void set_feeder(Runnable* task);
  // The feeder is none once that barrier has passed.
  void hand_over_at(int64_t barrier);

  // For the feeder, which is woken when the answer may have changed.
  enum class Room { Enough, Busy, HeldUp };
  Room room_for(Runnable& task);
  bool is_fed_by(const Runnable& task) const;
  void send(const Runnable& task, const Element& element);

 private:
  friend class Tap;

  const Clock& clock_;
  Runnable& watcher_;
  mutable std::mutex mutex_;  // Also for the taps.
  std::vector<Tap*> taps_;
  size_t full_taps_ = 0;
  Runnable* feeder_ = nullptr;
  int64_t last_barrier_of_feeder_ = 0;
  Timestamp watermark_ = kNoWatermark;
  bool is_idle_ = false;
};

// One reader's end of a hub.
class Tap final : public Input {
 public:
  struct Settings {
    std::vector<size_t> columns;  // Of the hub's rows.
    int64_t after_barrier = 0;    // It gets all that follows this one; with 0, all from now on.
    bool needs_watermarks = true;
    bool may_be_waited_for = true;
    size_t quota_bytes = 0;
  };

  Tap(std::shared_ptr<Hub> hub, Settings settings);
  Tap(const Tap&) = delete;
  ~Tap() override { close(); }

  const Hub* hub() const { return hub_.get(); }
  // Both outlive the tap, or its close(). Until then it only gathers.
  void bind(Runnable& task, const RunControl& control);
  // It gets no barrier but this one, or End in its place.
  void expect_barrier(int64_t barrier, bool ends);
  // Then it has lost rows, and gives no more.
  bool has_overflowed() const { return has_overflowed_; }

  std::optional<Element> poll() override;
  void close() override;

 private:
  friend class Hub;

  // These need the mutex.
  void offer(const Element& element);
  void push(Element element);
  void set_bytes(size_t bytes);
  bool is_full() const;
  bool is_held_up(int64_t now_ns) const;

  std::shared_ptr<Hub> hub_;
  Settings settings_;
  Runnable* task_ = nullptr;
  const RunControl* control_ = nullptr;
  int64_t barrier_ = 0;
  bool ends_at_barrier_ = false;
  bool has_ended_ = false;
  bool is_closed_ = false;
  std::atomic<bool> has_overflowed_ = false;
  std::deque<Element> queue_;
  size_t bytes_ = 0;
  int64_t drained_ns_ = 0;  // When it last became full, or was read while it was.
};

}  // namespace weir
