#pragma once

#include "compose/admission.h"

namespace weir {

// Past this, one worker would leave no room for a burst.
constexpr double kLoadToSpread = 0.45;

// Gives workers to each work that has none, by the least balance score.
void place(Workload& workload);

// Spreads what has outgrown its worker, and moves work from a hot one to a cool one.
void rebalance(Workload& workload);

}  // namespace weir
