#pragma once

#include <optional>

#include "engine/column_meanings.h"
#include "engine/state_name.h"

namespace weir {

// The kind and traits of the node's state: all that its saved bytes depend on, and nothing else.
// Absent if it keeps none.
std::optional<StateIdentity> state_traits(const PlanNode& node, const ColumnMeanings& meanings);
// Of an element, an adapter or a sink of an App, whose fields are compared when it is restored.
StateIdentity member_traits(const detail::Graph& graph, size_t member);

}  // namespace weir
