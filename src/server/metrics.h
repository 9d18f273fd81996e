#pragma once

#include <string>

#include "engine/node/node.h"

namespace weir {

// In Prometheus's text format.
std::string render_metrics(const NodeStatus& node, const std::vector<QueryStatus>& queries);

}  // namespace weir
