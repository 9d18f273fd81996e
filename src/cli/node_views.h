#pragma once

#include <string>
#include <vector>

#include "cli/node_client.h"

// A node's answers, for people.
namespace weir {

std::string view_of_verdict(const std::string& name, const NodeClient::Json& verdict,
                            bool is_dry_run);
std::string view_of_queries(const NodeClient::Json& queries);
std::string view_of_query(const NodeClient::Json& query);
std::vector<std::string> view_of_nodes(const NodeClient::Json& cluster);
std::string view_of_tables(const NodeClient::Json& tables);
// The lines of `weir top`, which are ASCII.
std::vector<std::string> view_of_load(const NodeClient::Json& node, NodeClient::Json queries,
                                      NodeClient::Json graph);

}  // namespace weir
