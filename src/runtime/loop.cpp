#include "runtime/loop.h"

#include <algorithm>

namespace weir {

size_t Loop::add_seat(size_t member, Runnable& task) {
  seats_.emplace_back(new Seat{member, task});
  ++open_inputs_;
  ++holds_;
  return seats_.size() - 1;
}

void Loop::hold() {
  if (!has_sent_.load(std::memory_order_relaxed)) has_sent_ = true;
  ++holds_;
}

void Loop::release() {
  if (--holds_ == 0) come_to_rest();
}

bool Loop::take_turn(size_t seat) {
  std::atomic<bool>& has_turn = seats_[seat]->has_turn;
  return has_turn && has_turn.exchange(false);
}

void Loop::come_to_rest() {
  const std::lock_guard lock(mutex_);
  // Until its first turn, a member's alarms may send at any time.
  if (holds_ != 0 || is_closed_) return;
  if (next_member_ == 0 && !has_sent_.exchange(false)) {
    is_finished_ = true;
    return close_if_over();
  }
  const size_t member = next_member_;
  next_member_ = (member + 1) % (seats_.back()->member + 1);
  holds_ += std::ranges::count(seats_, member, &Seat::member);
  give_turn(member);
}

void Loop::give_turn(size_t member) {
  for (const std::unique_ptr<Seat>& seat : seats_) {
    if (seat->member != member) continue;
    seat->has_turn = true;
    seat->task.wake();
  }
}

bool Loop::is_unwanted() const {
  return !exits_.empty() && std::ranges::all_of(exits_, &Outbound::is_closed);
}

void Loop::note_barrier(int64_t number) {
  const std::lock_guard lock(mutex_);
  barrier_ = std::max(barrier_, number);
}

void Loop::note_end(bool is_complete) {
  std::unique_lock lock(mutex_);
  --open_inputs_;
  is_cut_short_ |= !is_complete;
  close_if_over();
  lock.unlock();
  if (is_complete) release();
}

void Loop::close_if_over() {
  // Those whose inputs are still open must learn to close them.
  if (!is_abandoned_ && is_unwanted()) {
    is_abandoned_ = true;
    wake_all();
  }
  const bool is_over = is_finished_ || is_cut_short_ || is_abandoned_ || control_.stopping();
  if (open_inputs_ == 0 && is_over) close();
}

void Loop::close() {
  if (!is_closed_.exchange(true)) wake_all();
}

void Loop::wake_all() const {
  for (const std::unique_ptr<Seat>& seat : seats_) seat->task.wake();
}

std::optional<Element> Loop::next_marker(int64_t barrier) {
  const int64_t requested = control_.requested_barrier();
  if (requested == barrier && !is_closed_ && !control_.stopping() && !is_unwanted()) {
    return std::nullopt;
  }
  const std::lock_guard lock(mutex_);
  close_if_over();
  if (!is_closed_) barrier_ = std::max(barrier_, requested);
  if (barrier_ > barrier) return Element::barrier(barrier_);
  return is_closed_ ? std::optional(Element::end()) : std::nullopt;
}

}  // namespace weir
