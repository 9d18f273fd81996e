#include "base/event_counters.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace weir {
namespace {

int open_counter(const EventKind& kind, const EventCounters::Scope& scope, int leader) {
  perf_event_attr event{.type = kind.type, .size = sizeof event, .config = kind.config};
  event.read_format =
      PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  // The group starts as one, once it is whole.
  event.disabled = leader < 0;
  event.exclude_kernel = event.exclude_hv = !scope.with_kernel;
  event.inherit = event.inherit_thread = scope.with_new_threads;
  return static_cast<int>(
      syscall(SYS_perf_event_open, &event, scope.thread, -1, leader, PERF_FLAG_FD_CLOEXEC));
}

}  // namespace

const EventKinds kProcessorEvents = {{{PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
                                      {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}}};

EventCounters::EventCounters(const EventKinds& kinds, const Scope& scope) {
  const int leader = open_counter(kinds[0], scope, -1);
  descriptors_ = {leader, leader < 0 ? -1 : open_counter(kinds[1], scope, leader)};
  if (descriptors_[1] >= 0 && ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) == 0) return;
  const int cause = errno;
  for (const int descriptor : descriptors_) close(descriptor);
  throw std::system_error(cause, std::generic_category());
}

EventCounters::~EventCounters() {
  for (const int descriptor : descriptors_) close(descriptor);
}

std::optional<EventCounts> EventCounters::read() const {
  struct {
    uint64_t events, enabled_ns, running_ns, values[2];
  } group{};
  if (::read(descriptors_[0], &group, sizeof group) != sizeof group) return std::nullopt;
  if (group.enabled_ns == 0) return EventCounts{};
  if (group.running_ns == 0) return std::nullopt;
  const double scale =
      static_cast<double>(group.enabled_ns) / static_cast<double>(group.running_ns);
  return EventCounts{static_cast<int64_t>(static_cast<double>(group.values[0]) * scale),
                     static_cast<int64_t>(static_cast<double>(group.values[1]) * scale)};
}

}  // namespace weir
