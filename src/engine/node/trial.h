#pragma once

#include "engine/node/members.h"

// A short run of a query on its real input, which writes nothing and tells what its steps cost.
namespace weir {

constexpr int64_t kLongestTrialNs = 2'000 * kNanosPerMilli;
constexpr int64_t kTrialLookNs = 20 * kNanosPerMilli;

// Called that often. Returns true once the application has its estimates or its failure, and its
// trial can be retired.
bool tend_trial(Application& application, int64_t now_ns, bool must_end);

}  // namespace weir
