#pragma once

#include <nlohmann/json.hpp>

#include "engine/node/service.h"

// A node's state as the API gives it. docs/openapi.json describes these forms.
namespace weir {

using Json = nlohmann::ordered_json;

Json to_json(const QueryStatus& query, bool in_full);
Json to_json(const NodeStatus& node);
Json to_json(const Verdict& verdict);
Json to_json(const std::vector<GraphStep>& graph);
// Its names and types.
Json columns_of(const ResultFeed& feed);

}  // namespace weir
