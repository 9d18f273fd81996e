#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/resumption.h"
#include "engine/seams.h"
#include "runtime/pending.h"
#include "runtime/run_control.h"

namespace weir {

// May be read at any time.
struct CheckpointMeter {
  Counter count;
  Counter last_number;
  Counter bytes;
  Counter longest_duration_ns;  // From the barrier's start to the commit of the output.
  Meter work;
};

// Takes a job's checkpoints, one at a time: the first at once, and the last when every task has
// ended. It holds the tasks back until its sinks have recovered.
class Checkpointer final : public Runnable, public OutputKeeper {
 public:
  // Requires: the resumption has a store, and outlives this.
  Checkpointer(Scheduler& scheduler, RunControl& control, Resumption& resumption);

  uint64_t lineage_of(const std::string& name) const override;
  void add_committer(std::string name, std::unique_ptr<Committer> committer) override;

  void step() override;
  const CheckpointMeter& meter() const { return meter_; }

 private:
  enum class Phase { New, Recovering, Resting, Aligning, Writing, Finished };

  struct Output {
    std::string name;
    std::unique_ptr<Committer> committer;
    std::optional<StateImage> saved;
  };

  void advance();
  void rest();
  void start_writing(RunControl::Frozen frozen);
  template <typename Work>
  void start_chore(Phase phase, Work work);

  // These block.
  void recover();
  void write_and_commit(RunControl::TaskState states, Manifest::Moment moment);

  RunControl& control_;
  Resumption& resumption_;
  std::vector<Output> outputs_;
  CheckpointMeter meter_;

  Phase phase_ = Phase::New;
  std::optional<Pending<bool>> chore_;
  std::optional<int64_t> started_ns_;  // Of the last checkpoint.
  bool has_taken_last_ = false;
};

}  // namespace weir
