#pragma once

#include <functional>
#include <span>
#include <string>

#include "plan/plan.h"
#include "state/snapshot.h"

namespace weir {

// Hands saved state to the plan of a script that may have been edited. The result has an image
// under each of name_states(plan), which is empty for a state that starts afresh.
//
// Throws SqlError if a query would lose state whose label is not among `dropped`. State that fits
// is kept whatever `dropped` says, so a command line can be run again. Tells `notify` what it drops
// and what starts afresh, unless it throws.
Snapshot match_state(const Plan& plan, Snapshot saved, std::span<const std::string> dropped,
                     const std::function<void(const std::string&)>& notify);

// The same, as the saved name that each of name_states(plan) takes, if it takes any.
std::map<std::string, std::string> match_names(
    const Plan& plan, Snapshot saved, std::span<const std::string> dropped,
    const std::function<void(const std::string&)>& notify);

}  // namespace weir
