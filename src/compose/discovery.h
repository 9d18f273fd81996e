#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace weir {

// The inputs of each step of an acyclic graph, which come before it.
using StepInputs = std::vector<std::vector<size_t>>;

// Maximum sharing discovery. It goes backwards from the steps that nothing reads, and stops at each
// whose stream exists. Returns those, the last first. `exists` is asked at most once for a step,
// and only for one that would otherwise have to run.
std::vector<size_t> discover_cuts(const StepInputs& inputs,
                                  const std::function<bool(size_t step)>& exists);

}  // namespace weir
