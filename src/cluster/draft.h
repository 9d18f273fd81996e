#pragma once

#include "cluster/store.h"
#include "compose/stream_names.h"
#include "engine/node/node.h"

namespace weir {

// The plugins of one node.
struct Components {
  std::map<std::string, std::string> names;  // Their file names, by their hashes.
  // The app that some of them make. Null for none.
  std::function<GraphPtr(const std::vector<std::string>&)> app_of;
};

// What a member's errands may use. It never changes, and outlives them.
struct MemberSite {
  Scheduler& scheduler;
  NodeSettings settings;
  ClusterStore store;
  Components components;
  size_t least_shards = 24;
};

// A query's script as every node compiles it. Immutable.
struct Draft {
  // These two block, and throw SqlError. The second finds the fewest components that it needs.
  Draft(const MemberSite& site, QuerySpec spec, std::vector<std::string> components);
  static Draft of_new(const MemberSite& site, const QuerySpec& spec);

  size_t index_of(const PlanNode* step) const;
  // Null if it has none of that name.
  PlanPtr step_of(const std::string& stream) const;
  Spread spread_in(const RunLayout& layout) const;
  // Fills in what follows from the layout's numbers and borrowings, but for its seats.
  Survey survey(const MemberSite& site, RunLayout& layout) const;
  // Gives each table as many readers as it has use for. It blocks.
  void share_out_tables(const MemberSite& site, RunLayout& layout) const;
  // Throws SqlError if this node lacks a file that was shared out, which it would pass over.
  void check_files(const MemberSite& site, const RunLayout& layout) const;

  std::vector<std::string> components;
  std::shared_ptr<const PreparedQuery> query;
  StreamNames streams;  // Also with --no-share, since other nodes may lend or borrow them.
};

uint64_t fingerprint_of(const Job& job);

}  // namespace weir
