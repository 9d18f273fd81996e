#pragma once

#include <optional>

#include "runtime/loop.h"

// A cycle whose tasks are in many jobs. No count is shared, so a conductor asks all for their
// tallies, again and again. Two answers in a row with the same sums, in which all that was sent has
// been handled, show that nothing is on its way.
namespace weir {

struct LoopTally {
  void add(const LoopTally& other);

  int64_t members = 0;
  int64_t sent = 0;  // With inputs and turns.
  int64_t handled = 0;
  int64_t parcels = 0;
  int64_t open_inputs = 0;
  int64_t exits = 0;
  int64_t open_exits = 0;
  bool is_cut_short = false;
};

struct LoopCue {
  int64_t turn = 0;  // From 1, through the members in a circle.
  bool is_abandoned = false;
  bool is_over = false;
  bool is_finished = false;
};

// One job's part of it.
class SpreadLoop final : public Loop {
 public:
  SpreadLoop(RunControl& control, size_t members) : Loop(control), members_(members) {}

  // Requires: no turn is left out.
  void follow(const LoopCue& cue);
  LoopTally tally();

  void hold() override { ++parcels_; }
  void release() override { ++handled_; }
  bool is_unwanted() const override { return is_given_up_; }

 private:
  void close_if_over() override;

  size_t members_;
  std::atomic<int64_t> parcels_ = 0;
  std::atomic<int64_t> handled_ = 0;
  std::atomic<bool> is_given_up_ = false;
  int64_t turn_ = 0;
  int64_t turns_given_ = 0;
};

class LoopConductor {
 public:
  // Takes the sum of all tallies since the cue was last sent. Returns whether to ask again at once.
  bool hear(const LoopTally& total);
  bool is_ready_to_end() const { return is_ready_to_end_; }
  // So that all seats get the same barriers, call it only while none is on its way. Returns whether
  // the cue has changed.
  bool end_if_ready();
  const LoopCue& cue() const { return cue_; }

 private:
  LoopCue cue_;
  bool is_ready_to_end_ = false;
  std::optional<int64_t> sent_before_;
  std::optional<int64_t> parcels_at_round_;
};

}  // namespace weir
