#pragma once

#include "bench/compose/sweeps.h"
#include "bench/report.h"

namespace weir::bench {

// Whether each direction that Synergy's authors report holds here. Those whose sweep was not run
// are left out.
Sheet judge_findings(const Sweep::Point& at_defaults, const std::vector<Sweep>& sweeps);

}  // namespace weir::bench
