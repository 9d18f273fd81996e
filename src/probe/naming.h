#pragma once

#include "probe/process_tree.h"
#include "probe/profile.h"

namespace weir::probe {

// Fills in the profile's stacks, and the gaps that show in them. A stack ends at the first address
// that is no code, since what follows a broken chain of frames would be made up.
void name_stacks(const RawStacks& stacks, std::map<pid_t, Process>& processes, Profile& profile);

}  // namespace weir::probe
