#pragma once

#include "engine/node/logbook.h"
#include "engine/node/prepared_query.h"
#include "engine/seams.h"

// What a query that starts takes over from the past.
namespace weir {

// The saved states under the query's own names. `names` gets the one that each had. Throws SqlError
// if it would lose one.
Snapshot inherit_state(const PreparedQuery& query, const Snapshot& saved, const Warner& notify,
                       std::map<std::string, std::string>* names = nullptr);

// Adds where a running scan is.
void note_joining(Joining& joining, const PlanNode& scan, const StateImage& image);

// Where it must drop the windows that began before it joined.
std::map<const PlanNode*, Seams::WindowGate> window_gates(
    const PreparedQuery& query, const Joining& joining,
    const std::function<bool(const PlanNode*)>& is_inlet);

}  // namespace weir
