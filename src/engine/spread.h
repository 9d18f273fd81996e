#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "plan/plan.h"
#include "runtime/outbound.h"
#include "runtime/source.h"
#include "runtime/task.h"
#include "runtime/watermark_grain.h"
#include "runtime/watermark_merger.h"

// A query in a cluster is cut into **slots**, each a job on one worker of some node. The first are
// its **shards**, which have one instance of every keyed step, and so one run of key groups. The
// others are its **readers**, which have its sources and what is chained to those.
namespace weir {

// Leads to a slot's peers. Channels are numbered alike in all the slots of a query.
class Wiring {
 public:
  virtual std::shared_ptr<Outbound> outbound(int64_t channel, size_t to_slot, Task& sender,
                                             const RunControl& control, size_t limit_bytes) = 0;
  virtual std::shared_ptr<Input> inbound(int64_t channel, Task& receiver, const RunControl& control,
                                         size_t limit_bytes) = 0;
  virtual std::shared_ptr<Loop> add_loop(RunControl& control, size_t members) = 0;
  // Passes all on, and gives it to the other queries that read this step too.
  virtual std::unique_ptr<Stage> tee(const PlanNode& step, size_t instance, Task& task,
                                     const RunControl& control) = 0;
  // The other end of one of those.
  virtual std::shared_ptr<Input> tap(const PlanNode& step, size_t instance, Task& task,
                                     const RunControl& control) = 0;

 protected:
  ~Wiring() = default;
};

// The tasks that give a step's rows.
struct Outflow {
  size_t instances = 1;
  Senders senders = Senders::Instances;
};

struct Spread {
  struct Borrowed {
    Outflow outflow;
    std::string lender;
  };

  size_t shards = 1;
  size_t readers = 1;
  std::map<const PlanNode*, SplitShare> shares = {};  // For the scans with several readers.
  std::map<const PlanNode*, Borrowed> borrowed = {};  // Nothing behind these is built.
  std::set<const PlanNode*> offered = {};

  size_t slot = SIZE_MAX;  // With none, the job only makes its survey.
  Wiring* wiring = nullptr;
};

// What building any slot finds out about all.
struct Survey {
  std::set<size_t> slots;  // That have a task.
  // Those that may start only from a checkpoint that is committed.
  std::set<size_t> cautious_slots;
  std::map<const PlanNode*, Outflow> outflows;
  std::map<const PlanNode*, size_t> first_slots;  // Of those.
  WatermarkGrain grain;
  size_t cycles = 0;
  int64_t channels = 0;
};

}  // namespace weir
