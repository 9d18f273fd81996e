#pragma once

#include <map>
#include <set>
#include <vector>

#include "plan/plan.h"

namespace weir {

// How the windows of one job are put together from the same slices. No state changes by it.
struct SiblingWindows {
  struct Reading {
    const PlanNode* slices = nullptr;  // In place of the window's input.
    std::vector<size_t> columns;
  };

  // The job's, each after what it reads. Slices and their Calcs are added, and windows' Calcs gone.
  std::vector<PlanPtr> nodes;
  std::set<const PlanNode*> slices;  // Tumbling aggregates, of which only the first half is to run.
  std::map<const PlanNode*, Reading> readings;  // By window.
};

SiblingWindows find_sibling_windows(const std::vector<PlanPtr>& nodes);

}  // namespace weir
