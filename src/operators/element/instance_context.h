#pragma once

#include <algorithm>

#include "base/clock.h"
#include "operators/element/instances.h"
#include "runtime/event_outbox.h"

namespace weir {

// The Context of whichever instance is being called. It notes what the call has asked for. A
// call needs attention if it asks for removal, sets a timer that is due, or fills a parcel.
class InstanceContext final : public Context, public detail::Cursor {
 public:
  // All that it is given outlives it.
  InstanceContext(const ElementSpec& spec, InstanceRecords& records, EventOutbox& outbox,
                  const Clock& clock)
      : Context(outbox.outputs()), spec_(spec), records_(records), clock_(clock) {
    outbox.announce_parcels(needs_attention);
  }

  Time now() const override { return Time(Duration(clock_.now())); }
  Time watermark() const override { return Time(Duration(reached())); }
  void set_timer(Time time) override;
  void cancel_timer(Time time) override;
  void set_alarm(Time time) override;
  void cancel_alarm(Time time) override;
  void remove() override { asks_removal = needs_attention = true; }

  // The watermark that timers go by.
  Timestamp reached() const { return is_ending ? kEndOfTime : records_.watermark; }

  bool is_ending = false;
  bool is_in_timer = false;
  bool asks_removal = false;

 private:
  std::string_view key_bytes(std::string_view signature) const override;
  [[noreturn]] void fail_on_output(std::string_view type, std::string_view name) const override {
    EventOutbox::fail_on_output(type, name);
  }

  const ElementSpec& spec_;
  InstanceRecords& records_;
  const Clock& clock_;
};

}  // namespace weir
