#include "runtime/channel.h"

namespace weir {

void Channel::send(Element element) {
  const size_t bytes = element.bytes();
  std::unique_lock lock(mutex_);
  if (closed_) return;
  queue_.push_back({std::move(element), bytes});
  queued_bytes_ += bytes;
  const bool was_empty = queue_.size() == 1;
  lock.unlock();
  if (was_empty) receiver_.wake();
}

std::optional<Element> Channel::poll() {
  if (queued_bytes_ == 0) return closed_ ? std::optional(Element::end()) : std::nullopt;
  std::unique_lock lock(mutex_);
  Queued first = std::move(queue_.front());
  queue_.pop_front();
  const bool was_full = !has_credit();
  queued_bytes_ -= first.bytes;
  const bool freed = was_full && has_credit();
  lock.unlock();
  if (freed) sender_.wake();
  return std::move(first.element);
}

void Channel::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  queue_.clear();
  queued_bytes_ = 0;
  lock.unlock();
  sender_.wake();
}

}  // namespace weir
