#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compose/sharing.h"
#include "engine/monitor/query.h"
#include "engine/node/script_catalog.h"
#include "state/manifest.h"

// What a node stores. docs/state-format.md has the format.
namespace weir {

// It stands by itself: shared states are there under the query's own names.
struct QueryCheckpoint {
  Manifest manifest;
  std::map<std::string, PartId> parts;  // Which part each of those came from.
  Joining joining;
  std::vector<Joining::Split> position;  // In its live tables.
  // How far it has read and written each named stream.
  std::map<std::string, uint64_t> streams;
  std::map<std::string, uint64_t> published;
};

struct QueryRecord {
  QuerySpec spec;
  int64_t serial = 0;  // No other query of the node has had it.
  QueryState state = QueryState::Running;
  std::string error;
  std::optional<QueryCheckpoint> checkpoint;
};

struct NodeRecord {
  int64_t next_id = 1;  // For parts and queries.
  int64_t epoch = 0;    // The last checkpoint that was begun.
  ScriptCatalog catalog;
  std::map<std::string, uint64_t> stream_ends;
  std::vector<QueryRecord> queries;
};

std::string encode_node(const NodeRecord& node);
// Throws RunError, which names `path`.
NodeRecord decode_node(std::string_view bytes, const std::string& path);

}  // namespace weir
