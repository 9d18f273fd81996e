#pragma once

#include <map>

#include "plan/plan.h"

namespace weir {

// The column that says which window a row belongs to.
struct WindowStart {
  size_t column = 0;
  TimeZone zone;  // Of the wall clock that it is on.
};

// For each node whose rows belong to windows in the event time of a live table, and still say so.
std::map<const PlanNode*, WindowStart> find_window_starts(const Plan& plan);

// Null if it makes no windows.
const WindowSpec* window_made_by(const PlanNode& node);

}  // namespace weir
