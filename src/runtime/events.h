#pragma once

#include <cstring>
#include <string_view>

#include "base/buffer.h"
#include "weir/detail/sending.h"

namespace weir {

// One event of a parcel. It points into the parcel's bytes.
class PackedEvent {
 public:
  using Head = detail::EventHead;

  PackedEvent() = default;
  explicit PackedEvent(const char* start) : start_(start) {
    std::memcpy(&head_, start, sizeof head_);
  }

  std::string_view key() const { return {start_ + sizeof head_, head_.key_size}; }
  std::string_view value() const { return {key().end(), head_.value_size}; }
  size_t input() const { return head_.label & ~Head::kToAll; }
  bool is_broadcast() const { return (head_.label & Head::kToAll) != 0; }

  // All of it. The next event starts at the end of this.
  std::string_view bytes() const { return {start_, value().end()}; }

 private:
  const char* start_ = nullptr;
  Head head_{};
};

template <typename Visit>
void for_each_event(const Buffer& parcel, Visit visit) {
  for (const char *next = parcel.data(), *end = next + parcel.size(); next != end;) {
    const PackedEvent event(next);
    next = event.bytes().end();
    visit(event);
  }
}

}  // namespace weir
