#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/event_counters.h"
#include "probe/code_map.h"

namespace weir::probe {

// One process, since the probe began or since its own start.
struct Process {
  Process(pid_t process, CodeFiles& files) : id(process), code(process, files) {}

  // Nothing unless every thread was counted.
  std::optional<EventCounts> events() const;

  pid_t id;
  CodeMap code;
  ProcessStatus first, last;
  bool has_ended = false;
  bool has_vanished = false;  // Between two looks, so its last counts are missing.
  int64_t most_threads = 0;
  int64_t first_cpu_ns = 0, last_cpu_ns = 0;
  // By read() and its kin, which the kernel tells without root.
  std::optional<int64_t> first_read_bytes, last_read_bytes;
  std::deque<EventCounters> counters;
  bool lacks_counters = false;
};

// A process and its descendants, as far as looking at /proc now and then finds them.
class ProcessTree {
 public:
  // Requires: the root exists.
  ProcessTree(pid_t root, const EventKinds& events);

  std::vector<pid_t> ids() const;
  // Sets all counts to 0. Those that are found later count from their own start.
  void begin();
  // Finds new processes, and reads the counts of all.
  void look();
  // For a descendant that has lost its parent. Nothing happens if it is known, or has gone.
  void adopt(pid_t id);
  bool has_ended() const;

  std::map<pid_t, Process>& processes() { return processes_; }
  bool counts_kernel() const { return counts_kernel_; }
  // Why there are no counters, if that is so.
  std::error_code counter_failure() const { return counter_failure_; }

 private:
  void discover();
  void add(pid_t id, const ProcessStatus& status);
  void open_counters(Process& process);
  static void update(Process& process);

  pid_t root_;
  EventKinds events_;
  CodeFiles files_;
  std::map<pid_t, Process> processes_;
  std::set<pid_t> strangers_;
  bool has_begun_ = false;
  bool counts_kernel_ = true;
  std::error_code counter_failure_;
};

}  // namespace weir::probe
