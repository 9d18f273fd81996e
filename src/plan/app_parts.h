#pragma once

#include <string>
#include <string_view>

#include "plan/plan.h"

// What a plan needs to know of the App that its ElementNodes come from.
namespace weir {

bool has_timers(const ElementNode& part);
bool is_query(const ElementNode& part);

// "element", "adapter", "sink" or "query".
std::string_view kind_of_member(const detail::Graph& graph, size_t member);
// "element 'count'".
std::string member_in_words(const detail::Graph& graph, size_t member);

// The member whose events it gives. Requires: the node is an OutletNode.
const std::string& outlet_source(const PlanNode& node);
// Whether it only stands at the end of a part that nothing else reads.
bool is_loose_end(const PlanNode& node);

}  // namespace weir
