#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>

namespace weir {

// An event as perf_event_open names it.
struct EventKind {
  uint32_t type = 0;
  uint64_t config = 0;
};

// Which events stand for instructions and for cycles. Tests put in software events, which every
// machine has.
using EventKinds = std::array<EventKind, 2>;
extern const EventKinds kProcessorEvents;

struct EventCounts {
  int64_t instructions = 0;
  int64_t cycles = 0;
};

// The kernel's counters for one thread, from now on.
class EventCounters {
 public:
  struct Scope {
    pid_t thread = 0;  // The caller's by default.
    bool with_kernel = false;
    bool with_new_threads = false;
  };

  // Throws std::system_error, with ENOENT if the machine cannot count those.
  EventCounters(const EventKinds& kinds, const Scope& scope);
  EventCounters(const EventCounters&) = delete;
  ~EventCounters();

  // It takes a system call, and works after the thread has ended. Counts are scaled up for any time
  // in which others had the processor's counters. Nothing if that was all the time.
  std::optional<EventCounts> read() const;

 private:
  std::array<int, 2> descriptors_;
};

}  // namespace weir
