#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/state_identity.h"
#include "runtime/committer.h"
#include "runtime/hub.h"
#include "runtime/memory_budget.h"

namespace weir {

struct Spread;

// Whoever takes a job's checkpoints, as its sinks see it.
class OutputKeeper {
 public:
  // As CommitRequest has it, for the sink whose state has this name.
  virtual uint64_t lineage_of(const std::string& name) const = 0;
  virtual void add_committer(std::string name, std::unique_ptr<Committer> committer) = 0;

 protected:
  ~OutputKeeper() = default;
};

// Where a job that is one part of a node's graph meets the rest.
struct Seams {
  // Drops the rows of windows that start no later than `after`.
  struct WindowGate {
    size_t start_column = 0;
    Timestamp after = 0;
  };

  // The rows of these nodes come from elsewhere, and nothing behind them is built.
  std::map<const PlanNode*, std::shared_ptr<Tap>> inlets;
  std::shared_ptr<Hub> outlet;  // Takes the rows of the plan's one root, if that is no sink.
  // Of a window aggregate, as compose/slices.h has it.
  enum class Half { Whole, ToSlices, FromSlices } half = Half::Whole;
  std::set<const PlanNode*> sliced;  // Both halves run, as they would if they were shared.
  std::map<const PlanNode*, WindowGate> gates;

  std::map<StateOwner, std::string> state_names;
  std::vector<size_t> workers;
  OutputKeeper* keeper = nullptr;
  MemoryPool* memory = nullptr;
  const Spread* spread = nullptr;  // For a slot. It outlives the job.
};

// Where a lineage comes from. It is stored in staged files' names and in Kafka's transactional ids,
// so it never changes.
uint64_t lineage(uint64_t folder, const std::string& query, const std::string& name);

}  // namespace weir
