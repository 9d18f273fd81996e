#pragma once

#include <vector>

#include "engine/monitor/steps.h"

// The steps of a query that runs in many slots.
namespace weir {

// Adds the figures of other instances of the same steps.
void merge_steps(std::vector<Step>& steps, const std::vector<Step>& more);
// Leaves only what they have counted.
void bring_to_rest(std::vector<Step>& steps);
// For times that are by the steady clock of another node.
void shift_times(std::vector<Step>& steps, int64_t nanos);

}  // namespace weir
