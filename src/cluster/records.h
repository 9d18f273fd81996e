#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compose/node_id.h"
#include "engine/monitor/query.h"
#include "engine/node/script_catalog.h"
#include "engine/spread.h"
#include "state/manifest.h"

// What a cluster stores. A struct is stored as all its fields in their order, so a change to any of
// these needs a new version. docs/state-format.md has the rest.
namespace weir {

struct MemberRecord {
  NodeId id = 0;
  std::string address;  // Which is also its name.
  std::string url;
  size_t workers = 1;
  std::map<std::string, std::string> components;  // Their file names, by their hashes.
  bool is_draining = false;
  bool is_leaving = false;
};

// One generation of one query.
struct RunKey {
  auto operator<=>(const RunKey&) const = default;

  int64_t serial = 0;
  int64_t generation = 0;
};

struct StreamOffer {
  Outflow outflow;
  WatermarkGrain grain;
};

// A stream that a query reads from another in place of computing it.
struct Borrowing {
  RunKey lender;
  std::string lender_name;
  std::string stream;
  Outflow outflow;
};

// The same, as the lender knows it. The borrower gets one barrier for each of its own checkpoints.
struct Grant {
  RunKey borrower;
  size_t borrowing = 0;  // Its index there.
  std::string stream;
  NodeId reader = 0;
  int64_t since = 0;   // The lender's barrier after which it gets rows.
  int64_t marked = 0;  // The lender's barrier that it gets next or got last,
  int64_t mark = 0;    // and as which number. That is negative for its end.
};

struct SlotSeat {
  NodeId node = 0;
  int64_t since = 0;  // The checkpoint that it started from there.
};

// How one generation is cut up, and where the pieces are. Steps go by their index in the plan.
struct RunLayout {
  std::set<NodeId> nodes() const;

  size_t shards = 1;
  size_t readers = 1;
  std::map<size_t, SplitShare> shares;
  std::vector<Borrowing> borrowings;
  std::map<std::string, StreamOffer> offers;
  uint64_t fingerprint = 0;  // Of its operators, which must be the same on every node.
  bool moves_live = true;    // Otherwise it must stop at a checkpoint to move.
  int64_t start = 0;         // The checkpoint that it began from.

  std::map<size_t, SlotSeat> seats;
  std::set<NodeId> welcomed;  // Those that have been given their share.
  std::vector<Grant> grants;
};

// What was admitted.
struct Charter {
  std::set<NodeId> nodes() const;

  QuerySpec spec;
  std::vector<std::string> components;
  std::set<std::string> publications;
  bool takes_all_nodes = true;  // Otherwise it keeps to as many as it was given.
  bool is_small = false;        // It has one shard and one reader.
  std::vector<NodeId> reader_nodes;
  std::vector<NodeId> shard_nodes;
  std::vector<Borrowing> borrowings;
};

struct CheckpointRef {
  int64_t generation = 0;
  int64_t number = 0;
  Timestamp time = 0;  // No node's clock was later.
  int64_t bytes = 0;
  int64_t duration_ns = 0;
  bool is_published = false;  // The query ended there, and its sinks have all of it.
  Timestamp windows_after = kNoWatermark;
};

struct RunRecord {
  enum class Wish : uint8_t { None = 0, Stop = 1, Cancel = 2 };

  RunKey key() const { return {serial, generation}; }
  bool needs_leader() const { return is_active(state) || wish != Wish::None; }

  int64_t serial = 0;
  Charter charter;
  std::optional<Charter> next;  // For the next generation.
  QueryState state = QueryState::Recovering;
  Wish wish = Wish::None;
  std::string error;
  bool has_run = false;
  NodeId leader = 0;
  bool is_handed_over = false;  // Its generation is running, and waits for that leader.
  int64_t generation = 0;
  RunLayout layout;  // As of the checkpoint.
  std::optional<CheckpointRef> checkpoint;
};

// A file in the query's folder.
struct StoredCheckpoint {
  Manifest manifest;
  Joining joining;
};

// For a MemberRecord, a RunRecord, a ScriptCatalog or a StoredCheckpoint. The second throws
// RunError, which names `path`.
template <typename Record>
std::string encode_record(const Record& record);
template <typename Record>
Record decode_record(std::string_view bytes, const std::string& path);

}  // namespace weir
