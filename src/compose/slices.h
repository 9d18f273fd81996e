#pragma once

#include <vector>

#include "plan/plan.h"

// A window aggregate can be cut in two, where its rows have become states by key and slice. The
// first half then serves any window that is made of those slices.
namespace weir {

bool can_be_sliced(const PlanNode& node);

int64_t slice_width(const WindowSpec& window);

// The same aggregate over tumbling windows that are its slices.
PlanNode slices_of(PlanNode aggregate);

// The columns of the first half that a window with these of its aggregates takes.
std::vector<size_t> slice_columns(const std::vector<size_t>& aggregates);

}  // namespace weir
