#pragma once

#include <sys/types.h>

#include <string>

namespace weir::probe {

// The map that a process has written of its compiled code, for perf. Empty if there is none.
std::string read_perf_map(pid_t process);

// Has a JVM write that with jcmd, which needs no agent and no restart, and returns it. It takes
// about a second. Throws RunError, whose hint says how to make it work.
std::string ask_jvm_for_perf_map(pid_t process);

}  // namespace weir::probe
