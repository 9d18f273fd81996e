#include "runtime/event_outbox.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace weir {
namespace {

// A parcel is written and read while it is in the cache.

void check_sizes(size_t key_size, size_t value_size) {
  if (key_size > detail::EventHead::kMostKeyBytes) {
    throw RunError(fmt::format("it emitted an event whose key takes {}",
                               format_bytes(static_cast<int64_t>(key_size))),
                   "a key may take 65,535 bytes; key by a part or a hash of it");
  }
  if (value_size > detail::EventHead::kMostValueBytes) {
    throw RunError(
        fmt::format("it emitted an event of {}", format_bytes(static_cast<int64_t>(value_size))),
        "an event may take 1 GB; send it in pieces");
  }
}

}  // namespace

class EventOutbox::Outlet final : public detail::EventBuffer {
 public:
  Outlet(EventOutbox& outbox, uint32_t number) : outbox_(outbox), number_(number) {}

  // Little is copied out, so that a parcel holds no more than it is charged for.
  void seal() {
    if (count_ == 0) return;
    const auto size = static_cast<size_t>(next_ - room_.data());
    const bool is_little = size < room_.size() / 2;
    Buffer events = is_little ? room_.resized(size, size) : std::exchange(room_, {}).slice(0, size);
    next_ = room_.data();
    end_ = next_ + room_.size();
    outbox_.parcel_bytes_ += size;
    outbox_.parcels_.push_back(
        Element::parcel(std::move(events), std::exchange(count_, 0), number_));
  }

 private:
  void make_room(size_t key_size, size_t value_size) override {
    check_sizes(key_size, value_size);
    seal();
    if (outbox_.announcement_) *outbox_.announcement_ = true;
    if (outbox_.parcel_bytes_ > outbox_.most_bytes_) {
      throw RunError(fmt::format("one call has emitted {}, which is over the memory limit",
                                 format_bytes(static_cast<int64_t>(outbox_.parcel_bytes_))),
                     "emit less in each call; or raise --memory");
    }
    const size_t size = sizeof(detail::EventHead) + key_size + value_size;
    if (size <= room_.size()) return;
    room_ = Buffer(std::max(size, kParcelBytes));
    next_ = room_.data();
    end_ = next_ + room_.size();
  }

  EventOutbox& outbox_;
  uint32_t number_;
  Buffer room_;
};

EventOutbox::EventOutbox(const std::vector<detail::GraphOutput>& outputs, size_t most_bytes)
    : most_bytes_(most_bytes) {
  outputs_.reserve(outputs.size());
  for (const detail::GraphOutput& output : outputs) outputs_.push_back({output.type, output.name});
}

EventOutbox::~EventOutbox() = default;

uint32_t EventOutbox::add_outlet() {
  outlets_.push_back(std::make_unique<Outlet>(*this, outlets_.size()));
  return outlets_.size() - 1;
}

void EventOutbox::add_reader(uint32_t outlet, size_t output, const detail::Sender& sender,
                             uint16_t label) {
  outputs_[output].readers.push_back({&sender, outlets_[outlet].get(), label});
}

void EventOutbox::fail_on_output(std::string_view type, std::string_view name) {
  const std::string argument = name.empty() ? "" : fmt::format("\"{}\"", printable(name));
  throw RunError(fmt::format("it has no output {}for the {} that it emitted",
                             name.empty() ? "" : quote(name) + " ", type),
                 fmt::format("ask for output<{}>({}) where the app is built", type, argument));
}

void EventOutbox::seal() {
  for (const std::unique_ptr<Outlet>& outlet : outlets_) outlet->seal();
}

std::optional<Element> EventOutbox::take() {
  if (parcels_.empty()) return std::nullopt;
  Element parcel = std::move(parcels_.front());
  parcels_.pop_front();
  parcel_bytes_ -= parcel.events.size();
  return parcel;
}

}  // namespace weir
