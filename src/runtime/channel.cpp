#include "runtime/channel.h"

#include <algorithm>
#include <utility>

namespace weir {

Channel::Channel(Runnable& sender, Runnable& receiver, size_t limit_bytes)
    : sender_(sender), limit_bytes_(limit_bytes), bell_(receiver) {
  head_ = tail_ = cells_.emplace_back(std::make_unique<Cell>()).get();
  tail_->next = tail_;
  keep_a_cell_ahead();
}

// It asks to be woken before its last look, so one of the two sides sees the other.
bool Channel::look_again(size_t bytes) {
  const auto look = [&] {
    return sent_bytes_ - (known_taken_bytes_ = taken_bytes_) < bytes || closed_;
  };
  if (look()) return true;
  wake_sender_at_ = sent_bytes_ - limit_bytes_ + 1;
  return look();
}

void Channel::send(Element element) {
  if (closed_) return;
  const size_t bytes = element.bytes();
  sent_bytes_ += bytes;
  Cell& cell = *std::exchange(tail_, tail_->next);
  cell.bytes = bytes;
  cell.events = element.events.data();
  cell.element = std::move(element);
  cell.is_full = true;
  bell_.ring();
  keep_a_cell_ahead();
}

// The receiver reads a cell's link only once that cell is full.
void Channel::keep_a_cell_ahead() {
  if (tail_->next != tail_ && !tail_->next->is_full.load(std::memory_order_acquire)) return;
  Cell* added = cells_.emplace_back(std::make_unique<Cell>()).get();
  added->next = std::exchange(tail_->next, added);
}

std::optional<Element> Channel::poll() {
  if (closed_) return Element::end();
  std::optional<Element> element = take();
  bell_.wait_for(head_->is_full, element.has_value());
  return element;
}

std::optional<Element> Channel::take() {
  Cell& cell = *head_;
  if (!cell.is_full) return std::nullopt;
  for (size_t line = 0; cell.events && line < std::min<size_t>(cell.bytes, 192); line += 64)
    __builtin_prefetch(cell.events + line);
  std::optional<Element> element = std::move(cell.element);
  const size_t bytes = cell.bytes;
  head_ = cell.next;
  cell.is_full.store(false, std::memory_order_release);
  const size_t taken = taken_bytes_ += bytes;
  // A request that this wipes out is made again after the wake.
  if (taken >= wake_sender_at_) {
    wake_sender_at_ = SIZE_MAX;
    sender_.wake();
  }
  return element;
}

void Channel::close() {
  closed_ = true;
  while (take()) {
  }
  sender_.wake();
}

}  // namespace weir
