#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "plan/plan.h"

// Sharing between nodes, which know each other's streams only by name.
namespace weir {

using StreamNames = std::map<const PlanNode*, std::string>;

// For each step whose rows another query could read in place of computing them. A name is the
// SHA-256 of the step, its inputs' names and the `components` that its functions come from.
StreamNames name_streams(const Plan& plan, const std::vector<std::string>& components);

// The step and all that it reads, each after its inputs.
std::vector<PlanPtr> upstream_of(const PlanPtr& step);

// The steps nearest to the sinks whose streams exist. Nothing behind one
// is needed by the rest of the plan.
std::vector<PlanPtr> find_cuts(const Plan& plan, const StreamNames& names,
                               const std::function<bool(const std::string&)>& exists);

}  // namespace weir
