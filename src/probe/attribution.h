#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "probe/profile.h"
#include "probe/rules.h"

namespace weir::probe {

// A part of the processes' CPU time, known from samples.
struct Share {
  uint64_t samples = 0;
  double share = 0;
  double margin = 0;  // Either way, with 95% confidence. 0 for one that is not from samples.
  double cpu_seconds = 0;
  // Each process's instructions are shared out as its samples are, so this takes all operations to
  // run equally many in a cycle.
  std::optional<double> instructions;
};

struct Attribution {
  struct Function {
    std::string name;
    Share own;
    Share with_callees;
  };

  std::map<pid_t, std::string> engines;
  std::vector<std::pair<Operation, Share>> operations;  // By side, the largest first.
  std::map<Operation::Side, Share> sides;
  std::vector<Function> functions;  // The hottest.
  std::map<const Stack*, Operation> by_stack;
  uint64_t samples = 0;
};

// The user's rules go before those of each process's engine, which is detected unless it is given.
// The profile outlives the result.
Attribution attribute(const Profile& profile, std::span<const Rules> own_rules,
                      const std::optional<std::string>& engine);

}  // namespace weir::probe
