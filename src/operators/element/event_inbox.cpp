#include "operators/element/event_inbox.h"

namespace weir {

std::optional<EventInbox::Run> EventInbox::next(KeyTable& keys) {
  constexpr size_t kLongestRun = 256;
  for (; !parcels_.empty() && offset_ == parcels_.front().size(); offset_ = 0) parcels_.pop_front();
  if (parcels_.empty()) return std::nullopt;
  events_.resize(kLongestRun);
  keys_.resize(kLongestRun);

  const char* const start = parcels_.front().data() + offset_;
  const char* const end = parcels_.front().data() + parcels_.front().size();
  const char* next = start;
  size_t count = 0;
  for (; next != end && count < kLongestRun; ++count) {
    const PackedEvent event(next);
    events_[count] = event;
    if (event.is_broadcast()) break;
    keys_[count] = StringView::from_padded(event.key().data(), event.key().size());
    next = event.bytes().end();
  }
  keys.find_or_add(std::span(keys_).first(count), slots_);
  if (count == 0) next = events_[count++].bytes().end();
  offset_ += next - start;
  return Run{std::span(events_).first(count), slots_};
}

}  // namespace weir
