#pragma once

#include <gmock/gmock.h>

#include "connectors/catalog.h"
#include "engine/node/node.h"
#include "tests/engine/checkpointed_job.h"

namespace weir {

// The built-in connectors, and 'valve': a sink that takes no row while it is shut.
struct ValvedConnectors final : ConnectorCatalog {
  std::shared_ptr<const TableProvider> provide(const TableDefinition& table) const override;

  bool is_shut = false;
};

struct NodeSetup {
  Schedule schedule = {};
  Timestamp start = SimulatedJob::kNow;
  int64_t interval_ms = 100;
  int64_t memory_bytes = INT64_MAX;
  size_t inline_bytes = 64 << 10;
  bool shares = true;
  int64_t sample_interval_ms = 1'000;
  std::function<void(Workload&)> mover = rebalance;
};

// One process of `weir serve`, simulated. To kill it, destroy it.
class SimulatedNode {
 public:
  SimulatedNode(MemoryStorage& storage, const NodeSetup& setup = {});

  Node* operator->() { return &node_; }
  Simulation& simulation() { return simulation_; }
  Timestamp now() { return simulation_.clock().now(); }
  void run_for(int64_t millis) { simulation_.run_for(millis); }

  // Returns once it is admitted or not.
  Verdict start(QuerySpec spec, Intent intent = Intent::Add, bool is_dry_run = false);
  // These return once they are carried out.
  Verdict submit(const std::string& name, const std::string& sql, Intent intent = Intent::Add);
  void stop(const std::string& name);
  void cancel(const std::string& name);
  void settle(const std::string& name);
  void shut_down();

  ValvedConnectors connectors;
  Lines warnings;

 private:
  std::unique_ptr<WritableFile> output_;
  StateFolder folder_;
  Simulation simulation_;
  Node node_;
};

// Declares t, with two tickers.
std::string trades(int rate = 1000);
std::string windowed(std::string_view what, std::string_view seconds = "0.1",
                     std::string_view where = "");
// The times of a paced stream of 1,000 rows a second have no gap and no repeat.
void expect_each_once(const Lines& rows, size_t least);

// What a query has committed in the folder of its name, sorted.
Lines output_of(const MemoryStorage& storage, const std::string& name);
// An INSERT of the SELECT's rows into that folder.
std::string into(const std::string& name, const std::string& select, bool updates = false);

}  // namespace weir
