#pragma once

#include "plan/plan.h"

// These refuse, with SqlError, what can be seen only in the whole of a plan.
namespace weir {

void check_scans(const Plan& plan);
// Of an app. A part that was bound twice is one again once optimised, unless a setting changed its
// meaning.
void check_parts(const Plan& plan);

}  // namespace weir
