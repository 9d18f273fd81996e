#include "runtime/spread_loop.h"

#include <algorithm>
#include <utility>

namespace weir {

void LoopTally::add(const LoopTally& other) {
  members = std::max(members, other.members);
  sent += other.sent;
  handled += other.handled;
  parcels += other.parcels;
  open_inputs += other.open_inputs;
  exits += other.exits;
  open_exits += other.open_exits;
  is_cut_short |= other.is_cut_short;
}

void SpreadLoop::follow(const LoopCue& cue) {
  const std::lock_guard lock(mutex_);
  if (cue.is_abandoned && !is_given_up_.exchange(true)) wake_all();
  if (std::exchange(turn_, cue.turn) != cue.turn) {
    const size_t member = (cue.turn - 1) % members_;
    turns_given_ += std::ranges::count(seats_, member, &Seat::member);
    give_turn(member);
  }
  if (!cue.is_over || is_closed_) return;
  is_finished_ = cue.is_finished;
  close();
}

LoopTally SpreadLoop::tally() {
  const std::lock_guard lock(mutex_);
  const int64_t handled = handled_;
  const int64_t parcels = parcels_;
  return {static_cast<int64_t>(members_),
          std::ssize(seats_) + turns_given_ + parcels,
          handled,
          parcels,
          static_cast<int64_t>(open_inputs_),
          std::ssize(exits_),
          std::ssize(exits_) - std::ranges::count_if(exits_, &Outbound::is_closed),
          is_cut_short_};
}

void SpreadLoop::close_if_over() {
  if (open_inputs_ == 0 && control_.stopping()) close();
}

bool LoopConductor::end_if_ready() {
  return is_ready_to_end_ && !std::exchange(cue_.is_over, true);
}

bool LoopConductor::hear(const LoopTally& total) {
  if (is_ready_to_end_) return false;
  cue_.is_abandoned |= total.exits > 0 && total.open_exits == 0;
  if (total.open_inputs > 0) return false;
  if (cue_.is_abandoned || total.is_cut_short) return is_ready_to_end_ = true;
  if (total.sent != total.handled) return false;
  if (std::exchange(sent_before_, total.sent) != total.sent) return true;
  if (cue_.turn % total.members == 0) {
    if (parcels_at_round_ == total.parcels) return is_ready_to_end_ = cue_.is_finished = true;
    parcels_at_round_ = total.parcels;
  }
  ++cue_.turn;
  return true;
}

}  // namespace weir
