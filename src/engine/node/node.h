#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compose/placement.h"
#include "engine/monitor/monitor.h"
#include "engine/node/prepared_query.h"
#include "state/layer_chains.h"

namespace weir {

// What the kernel says of the CPU, in cores.
struct CpuUse {
  double own = 0;    // This process's, of late.
  double spare = 0;  // What it may use, after other processes and limits.
};

struct NodeSettings {
  const ConnectorCatalog& connectors;
  RunEnvironment environment;  // What queries see. Their warnings get their names.
  GraphPtr app = {};
  int64_t checkpoint_interval_ms = 10'000;
  int64_t memory_bytes = INT64_MAX;
  size_t batch_rows = 4096;
  size_t quota_bytes = 64 << 20;  // By how much a query may lag behind what it shares.
  bool shares = true;
  bool admits_all = false;
  LayerChains::Settings layers = {};
  int64_t sample_interval_ms = 1'000;  // How often the two below are called.
  std::function<CpuUse()> cpu_use = {};
  std::function<void(Workload&)> mover = rebalance;
};

// A request that suits neither the query's state nor the other queries.
class Conflict : public Error {
 public:
  Conflict(std::string message, std::string hint)
      : Error(std::move(message), std::move(hint), {}, {}) {}
};

// A query on its way in. The node changes it, under its lock.
struct Application;
class NodeGraph;

struct Verdict {
  struct Step {
    std::string name;
    std::string details;
    size_t sharers = 0;  // The running queries that it is reused from.
  };

  std::optional<Refusal> refusal;
  std::vector<Step> steps;
  // These are known after a trial.
  std::optional<double> added_cores;
  std::optional<double> projected_p99_ms;
  std::vector<std::string> notices;
  std::shared_ptr<ResultFeed> preview;  // What a dry run's trial gave.
};

// Runs many queries as one graph, and keeps them across restarts. docs/architecture.md says how.
//
// Its methods are safe for any thread. Those that change something return at once, and is_settled()
// says when that has happened and is durable. It must outlive the scheduler's run.
class Node final : public Monitor {
 public:
  enum class Intent { Add, Replace, Resume };

  // Goes on with what the folder holds. Both outlive it. Throws SqlError or RunError.
  Node(Scheduler& scheduler, StateFolder& folder, NodeSettings settings);
  ~Node();

  // Only compiles. It may block. Throws SqlError.
  void check(Script script) const;
  // Compiles a script, and starts a trial if admission needs one. To resume, only the name counts.
  // It may block. Throws SqlError, Conflict or NoSuchQuery.
  std::shared_ptr<Application> apply(QuerySpec spec, Intent intent, bool is_dry_run);
  bool is_ready(const Application& application) const;
  // Admits it or not, and unless that is a dry run reserves its share and starts it. Throws as
  // apply() does. Requires: it is ready.
  Verdict decide(Application& application);

  // Both throw NoSuchQuery. The first keeps the query's state.
  void stop(const std::string& name);
  void cancel(const std::string& name);
  // Stops all, so that they go on at the next start.
  void shut_down();

  // An empty name stands for the catalog.
  bool is_settled(const std::string& name) const;
  bool is_at_rest() const;
  // Returns done(), sooner if that comes true. It is asked whenever the node has changed.
  bool await(const std::function<bool()>& done, int64_t millis) const;

  std::map<std::string, std::string> catalog() const;
  NodeStatus status() const override;
  std::vector<QueryStatus> queries() const override;
  std::vector<GraphStep> graph() const override;
  QueryStatus query(const std::string& name) const override;
  std::shared_ptr<ResultFeed> results(const std::string& name) const override;

 private:
  std::unique_ptr<NodeGraph> graph_;
};

}  // namespace weir
