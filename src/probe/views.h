#pragma once

#include <string>

#include "probe/attribution.h"

namespace weir::probe {

std::string as_table(const Profile& profile, const Attribution& attribution);
// What was not measured is null.
std::string as_json(const Profile& profile, const Attribution& attribution);
// "process;thread;outermost;innermost 12", a line for each stack.
std::string as_folded_stacks(const Profile& profile);
// An SVG picture with no script. Its first two levels are the sides and the operations.
std::string as_flame_graph(const Profile& profile, const Attribution& attribution);

}  // namespace weir::probe
