#include "operators/element/instance_context.h"

#include <fmt/core.h>

#include "base/error.h"

namespace weir {
namespace {

Timestamp millis_of(Time time) { return time.time_since_epoch().count(); }

void require_hook(detail::Hooks::Hook hook, std::string_view what) {
  if (hook) return;
  throw RunError(fmt::format("it called set_{0}(), but has no on_{0}()", what),
                 fmt::format("give it `void on_{}(weir::Time, weir::Context&)`", what));
}

}  // namespace

void InstanceContext::set_timer(Time time) {
  require_hook(spec_.hooks.on_timer, "timer");
  // A timer that sets the next one would otherwise never let the input end.
  if (is_ending && is_in_timer) return;
  records_.timers.set(slot, millis_of(time));
  needs_attention |= millis_of(time) <= reached();
}

void InstanceContext::cancel_timer(Time time) { records_.timers.cancel(slot, millis_of(time)); }

void InstanceContext::set_alarm(Time time) {
  require_hook(spec_.hooks.on_alarm, "alarm");
  records_.alarms.set(slot, millis_of(time));
}

void InstanceContext::cancel_alarm(Time time) { records_.alarms.cancel(slot, millis_of(time)); }

std::string_view InstanceContext::key_bytes(std::string_view signature) const {
  if (signature == spec_.key_signature) return records_.keys.key(slot);
  if (spec_.is_singleton()) {
    throw RunError("it asked for its key, but is a singleton", "give its inputs a key in from()");
  }
  throw RunError(
      fmt::format("it asked for its key as {}, but that is {}", signature, spec_.key_signature),
      "give key<>() the type that from() takes the key as");
}

}  // namespace weir
