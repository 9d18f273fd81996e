#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/event_counters.h"
#include "probe/sampler.h"

namespace weir::probe {

struct Stack {
  pid_t process = 0;
  std::string thread;
  std::vector<std::string> frames;  // The innermost first.

  auto operator<=>(const Stack&) const = default;
};

// Something that was not measured, or not well.
struct Gap {
  std::string what;
  std::string remedy;
};

// What was measured. All that is optional may not have been.
struct Profile {
  struct Member {
    pid_t id =
        0;  // 0 for all that ended before they were found, whose CPU time is by their samples.
    std::string name;
    int64_t threads = 0;  // The most at once.
    double cpu_seconds = 0;
    double kernel_seconds = 0;  // Those of them, to a clock tick.
    std::optional<EventCounts> events;
    std::optional<BytesRead> bytes;
    bool is_running = false;
  };

  std::string method;  // "ebpf", "perf_event" or "none".
  int frequency = 0;
  double seconds = 0;
  std::vector<Member> processes;
  std::map<Stack, uint64_t> stacks;
  uint64_t lost_samples = 0;
  bool samples_kernel = false;
  bool counts_kernel = false;  // In the events.

  // Of all processes.
  double cpu_seconds = 0;
  double kernel_seconds = 0;
  std::optional<EventCounts> events;
  std::optional<BytesRead> bytes;
  // Without those: what read() and its kin gave, which leaves out recv().
  std::optional<uint64_t> read_call_bytes;

  std::vector<Gap> gaps;
};

}  // namespace weir::probe
