#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/state_name.h"
#include "plan/plan.h"

// What each state of a plan is called in a checkpoint.
namespace weir {

struct PlannedState {
  const PlanNode* node = nullptr;
  StateIdentity identity;
  std::string name;
  // The states whose rows can be taken back from this one, as indices into the same list, and by
  // how many ways.
  std::map<size_t, uint64_t> producers;
  size_t member = 0;  // Of an ElementNode, which has a state for each: its node in the App's graph.
};

// One for every node that can hold state, each after those that feed it.
std::vector<PlannedState> identify_states(const Plan& plan);

using StateOwner = std::pair<const PlanNode*, size_t>;  // With its member.

// The same, as names that are unique in the plan. A table sink's depends only on the table's name,
// the place that it writes to, and how many INSERTs into that table come before it.
std::map<StateOwner, std::string> name_states(const Plan& plan);

}  // namespace weir
