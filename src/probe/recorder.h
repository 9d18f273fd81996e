#pragma once

#include <functional>
#include <optional>

#include "probe/profile.h"

namespace weir::probe {

struct Recording {
  pid_t root = 0;
  int frequency = 999;
  double delay_seconds = 0;
  std::optional<double> seconds;  // Without them, until all processes have ended.
  bool may_use_bpf = true;
  EventKinds events = kProcessorEvents;
  // Lets the root run, if it waits for the probe.
  std::function<void()> release = {};
  std::function<bool()> is_interrupted = [] { return false; };
};

// Takes the best means that the kernel allows. Throws RunError if the delay is never over.
// Requires: the root exists.
Profile record(const Recording& recording);

}  // namespace weir::probe
