#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "engine/monitor/diagnosis.h"
#include "engine/monitor/timeline.h"
#include "runtime/source.h"

namespace weir {

// What a user has asked a node to run.
struct QuerySpec {
  std::string name;
  Script script;
  std::vector<std::string> preamble = {};  // The catalog's statements that it uses, as they were.
  std::optional<int64_t> latency_ms = {};
  std::vector<std::string> dropped = {};  // As --drop-state.
  size_t most_nodes = 0;                  // In a cluster. 0 leaves it to that.
};

// These are stored.
enum class QueryState : uint8_t {
  Running = 0,
  Recovering = 1,
  Stopped = 2,
  Finished = 3,
  Failed = 4
};
std::string_view name_of(QueryState state);
constexpr bool is_active(QueryState state) { return state <= QueryState::Recovering; }

// Where a query has joined streams that were being read already.
struct Joining {
  struct Split {
    std::string table;
    std::string key;
    SplitProgress progress;
  };

  Timestamp highest_time = kNoWatermark;  // Its windows start after this.
  std::vector<Split> splits;
};

struct RowCounts {
  void add(const RowCounts& other, int64_t times = 1) {
    read += times * other.read;
    written += times * other.written;
    late += times * other.late;
    bad += times * other.bad;
  }

  int64_t read = 0;
  int64_t written = 0;
  int64_t late = 0;
  int64_t bad = 0;
};

// What one node of a cluster does for a query.
struct Placement {
  std::string node;
  bool is_leader = false;
  size_t key_groups = 0;
  size_t readers = 0;
  double cores = 0;
  int64_t state_bytes = 0;
};

struct QueryStatus {
  QuerySpec spec;
  QueryState state = QueryState::Running;
  std::string error;  // Why it has failed, or was last cut off.
  bool has_run = false;
  bool is_cut_off = false;
  bool skips_windows = false;  // Those that began before it joined.
  Joining joining;
  std::vector<Joining::Split> position;  // At its last checkpoint.
  int64_t checkpoint = 0;
  Timestamp checkpoint_time = 0;

  RowCounts rows;  // Since this run of it began.
  int64_t state_bytes = 0;

  // Since it was submitted, or the node started.
  int64_t results = 0;
  int64_t results_over_target = 0;
  double cpu_seconds = 0;

  // Of late. Its cores are its own work and its share of what it shares.
  std::optional<double> p50_ms, p99_ms, projected_p99_ms;
  double cores = 0;
  double cores_alone = 0;

  std::vector<std::string> warnings;  // The last few.
  Diagnosis diagnosis;

  // In a cluster. The generation rises whenever it starts from a checkpoint, or ends.
  int64_t generation = 0;
  std::vector<Placement> placement;

  // These are left out of a list.
  int64_t now_ns = 0;
  std::vector<Step> steps;
  std::deque<Timeline::Point> points;
  std::deque<Timeline::Checkpoint> checkpoints;
};

// A step among those of all queries.
struct GraphStep {
  Step step;
  std::vector<std::string> queries;
};

struct MemberStatus {
  struct Link {
    std::string node;
    double delay_ms = 0;
    double capacity_mbits = 0;
    double traffic_mbits = 0;
  };

  std::string name;
  std::string url;
  std::string state;  // "working", "standby", "draining", "drained" or "unreachable".
  bool is_coordinator = false;
  size_t workers = 0;
  double cores = 0;
  int64_t state_bytes = 0;
  std::vector<std::string> queries;
  std::vector<std::string> plugins;
  std::vector<Link> links;
};

struct ClusterStatus {
  std::string name;
  std::string node;  // That answers.
  std::vector<MemberStatus> members;
};

// In a cluster, the figures are those of all its nodes together.
struct NodeStatus {
  std::vector<double> worker_loads;  // As admission counts them.
  double spare_cores = 0;
  double cores = 0;  // The whole process's, which the queries' add up to.
  double saved_cores = 0;
  double busy_seconds = 0;  // Of all workers, since the start.
  size_t shared_parts = 0;
  size_t jobs = 0;  // With those that are still leaving.
  int64_t state_bytes = 0;
  int64_t memory_bytes = 0;
  int64_t checkpoint = 0;
  bool is_read_only = false;
  std::string trouble;  // Why nothing can be stored just now.
  std::optional<ClusterStatus> cluster = {};
};

}  // namespace weir
