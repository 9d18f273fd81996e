#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/outbound.h"
#include "runtime/run_control.h"

namespace weir {

// What the tasks of one cycle share, so that it takes checkpoints and ends although its own output
// is always among its inputs. Safe to call from any thread.
//
// It is busy while an input from outside is open or a parcel inside is unhandled. Whenever it comes
// to rest, the next member has a turn to wind up, which may send more. It is finished after a round
// of turns in which nothing was sent.
class Loop {
 public:
  explicit Loop(RunControl& control) : control_(control) {}
  virtual ~Loop() = default;

  // Assembly. A seat is one task of a member; members are numbered from 0 in the order of turns.
  size_t add_seat(size_t member, Runnable& task);
  void add_exit(std::shared_ptr<const Outbound> channel) { exits_.push_back(std::move(channel)); }

  // Before a parcel is sent inside, and after it or a turn has been handled.
  virtual void hold();
  virtual void release();
  // A hold() may come soon. This fetches its count from the core that had it last.
  void expect_hold() const { __builtin_prefetch(&holds_, 1); }
  bool take_turn(size_t seat);
  void wake(size_t seat) const { seats_[seat]->task.wake(); }

  // All that read its results have had enough.
  virtual bool is_unwanted() const;
  // A barrier has come in from outside, so every seat must pass it.
  void note_barrier(int64_t number);
  // A seat's input from outside has ended: with event time, or because it was cut short.
  void note_end(bool is_complete);
  // From then on the seat takes its markers from here. `barrier` is the last that it has passed.
  // All seats get the same barriers before End.
  std::optional<Element> next_marker(int64_t barrier);
  // Whether End came because it was finished. Requires: it has come.
  bool is_finished() const { return is_finished_; }

 protected:
  struct Seat {
    size_t member;
    Runnable& task;
    std::atomic<bool> has_turn = false;
  };

  void come_to_rest();
  // These three need the mutex.
  void give_turn(size_t member);
  virtual void close_if_over();
  void close();
  void wake_all() const;

  RunControl& control_;
  std::vector<std::unique_ptr<Seat>> seats_;
  std::vector<std::shared_ptr<const Outbound>> exits_;
  std::atomic<bool> is_closed_ = false;
  std::atomic<bool> has_sent_ = true;  // In this round.

  alignas(64) std::atomic<int64_t> holds_ = 0;  // It changes with every parcel.

  alignas(64) std::mutex mutex_;
  size_t next_member_ = 0;
  size_t open_inputs_ = 0;
  int64_t barrier_ = 0;
  bool is_cut_short_ = false;
  bool is_abandoned_ = false;
  bool is_finished_ = false;
};

}  // namespace weir
