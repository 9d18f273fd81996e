#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compose/window_starts.h"
#include "connectors/connector.h"
#include "engine/monitor/query.h"
#include "engine/state_identity.h"
#include "sql/compile.h"

namespace weir {

// A query's script, compiled. Immutable.
struct PreparedQuery {
  QuerySpec spec;
  Plan plan;  // Without sinks if the script only defines things.
  Plan as_written;
  std::vector<PlanPtr> nodes;
  std::map<StateOwner, std::string> state_names;
  std::map<const PlanNode*, WindowStart> window_starts;
  // How often the windows at a node or behind it fire, for the nodes that have any.
  std::map<const PlanNode*, int64_t> periods_ms;
  std::map<std::string, const PlanNode*> subscriptions;  // The scans of named streams, by stream.
  std::map<std::string, const PlanNode*> publications;   // Their sinks.
  std::optional<int64_t> checkpoint_interval_ms;
  std::vector<std::string> notices;
  std::string pipe;  // A table of its whose rows can be read only once.
  bool has_elements = false;

  // Whether a trial or a move, which start it once more, could lose or repeat nothing.
  bool can_run_twice() const { return pipe.empty() && !has_elements; }
  const std::string& state_name(const PlanNode* node) const { return state_names.at({node, 0}); }
};

// It may block, to look at files. Throws SqlError.
std::shared_ptr<const PreparedQuery> prepare_query(QuerySpec spec,
                                                   const ConnectorCatalog& connectors,
                                                   const GraphPtr& app,
                                                   const RunEnvironment& environment);

}  // namespace weir
