#pragma once

#include <gmock/gmock.h>

#include "cluster/member.h"
#include "tests/cluster/simulated_directory.h"
#include "tests/cluster/simulated_network.h"
#include "tests/engine/checkpointed_job.h"

namespace weir {

struct ClusterSetup {
  Schedule schedule = {.workers = 1};
  int64_t interval_ms = 100;
  size_t least_shards = 6;
  size_t inline_bytes = 64 << 10;
  int64_t step_ns = 5'000;  // What each piece of work takes, on average.
  GraphPtr app = {};
};

// How one node differs from the others.
struct NodeQuirks {
  bool lacks_app = false;
  bool shares = true;
  MemoryStorage* own_files = nullptr;
};

// Processes of `weir serve --zookeeper`, their directory, their network and their shared folder, in
// one thread and in an order that a seed fixes.
class SimulatedCluster {
 public:
  static constexpr int64_t kTimeoutMs = 300;

  struct Process {
    Process(SimulatedCluster& cluster, size_t number, size_t workers, const NodeQuirks& quirks);
    Member* operator->() { return &member; }
    bool step(Random& random);

    Scheduler scheduler;
    SimulatedEnsemble::Client directory;
    SimulatedWires::Port port;
    Member member;
    uint64_t pace = 1;  // It runs in one turn of this many.
  };

  SimulatedCluster(MemoryStorage& storage, const ClusterSetup& setup = {});

  static std::string name_of(size_t number) { return "node-" + std::to_string(number); }
  Process& operator[](size_t number) { return *processes_.at(number); }
  // Those that are neither dead nor frozen.
  std::vector<size_t> awake() const;
  bool is_up(size_t number) const { return processes_.contains(number); }
  Timestamp now() const { return clock_.now(); }

  void start(size_t number, size_t workers = 1, const NodeQuirks& quirks = {});
  // Returns once nodes 0 to `count` - 1 are members.
  void start_all(size_t count);
  void kill(size_t number, bool is_silent = false);
  // As SIGTERM does, in its own time.
  void ask_to_leave(size_t number);

  bool run_until(const std::function<bool()>& done, int64_t limit_ms);
  void run_for(int64_t millis);

  // These go through the first node that is awake, and return once they are carried out.
  Verdict submit(const QuerySpec& spec, Intent intent = Intent::Add, bool is_dry_run = false);
  Verdict submit(const std::string& name, const std::string& sql, size_t most_nodes = 0);
  void settle(const std::string& name);
  void stop(const std::string& name);
  QueryStatus query(const std::string& name);
  // The key groups that it has on each node, by their names.
  std::map<std::string, size_t> placement(const std::string& name);

 private:
  ManualClock clock_{SimulatedJob::kNow};

 public:
  Random random;
  SimulatedEnsemble ensemble;
  SimulatedWires wires;
  Lines warnings;
  std::function<void()> on_turn;

 private:
  bool step();
  void pass_time(int64_t nanos);

  MemoryStorage& storage_;
  ClusterSetup setup_;
  int64_t upkeep_ns_ = 0;
  std::unique_ptr<WritableFile> output_;
  std::optional<ClusterStore> store_;
  std::map<size_t, std::unique_ptr<Process>> processes_;
  std::set<size_t> leaving_;
};

}  // namespace weir
