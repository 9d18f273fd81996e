#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace weir {

// The tables and views that scripts have left on a node, as the statements that made them. Methods
// throw SqlError for a script that does not parse.
struct ScriptCatalog {
  // Those that the script relies on, each after those that it does in turn. A script's own CREATE
  // takes the place of the catalog's, so that it can be submitted again.
  std::vector<std::string> preamble_for(const Script& script) const;
  // Takes in its CREATE and DROP statements, but for what is temporary or made from a query.
  void apply(const Script& script);

  std::map<std::string, std::string> statements;  // By name.
};

// An empty view in place of the one that the statement makes, if the script only drops things.
std::optional<std::string> stand_in_to_drop(const std::string& statement, const Script& script);

}  // namespace weir
