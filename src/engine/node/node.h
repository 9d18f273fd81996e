#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compose/placement.h"
#include "engine/node/prepared_query.h"
#include "engine/node/service.h"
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

// A query on its way in. The node changes it, under its lock.
struct Application;
class NodeGraph;

// Runs many queries as one graph, and keeps them across restarts. docs/architecture.md says how.
// It must outlive the scheduler's run.
class Node final : public Service {
 public:
  // Goes on with what the folder holds. Both outlive it. Throws SqlError or RunError.
  Node(Scheduler& scheduler, StateFolder& folder, NodeSettings settings);
  ~Node();

  void check(Script script) override;
  Verdict admit(QuerySpec spec, Intent intent, bool is_dry_run) override;
  // The same in steps. This compiles a script, and starts a trial if admission needs one.
  std::shared_ptr<Application> apply(QuerySpec spec, Intent intent, bool is_dry_run);
  bool is_ready(const Application& application) const;
  // Admits it or not, and unless that is a dry run reserves its share and starts it.
  // Requires: it is ready.
  Verdict decide(Application& application);

  void stop(const std::string& name) override;
  void cancel(const std::string& name) override;
  void drain(const std::string& node, bool is_undone) override;
  // Stops all, so that they go on at the next start.
  void shut_down();

  bool is_settled(const std::string& name) const override;
  bool is_at_rest() const;
  bool await(const std::function<bool()>& done, int64_t millis) const override;

  std::map<std::string, std::string> catalog() const override;
  NodeStatus status() const override;
  std::vector<QueryStatus> queries() const override;
  std::vector<GraphStep> graph() const override;
  QueryStatus query(const std::string& name) const override;
  std::shared_ptr<ResultFeed> results(const std::string& name) const override;

 private:
  std::unique_ptr<NodeGraph> graph_;
};

}  // namespace weir
