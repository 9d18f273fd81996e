#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "connectors/connector.h"
#include "formats/result_format.h"
#include "plan/plan.h"
#include "runtime/run_control.h"
#include "runtime/source_input.h"
#include "runtime/task.h"

namespace weir {

class Checkpointer;
class Latencies;
class OutputKeeper;
class TableWatcher;
struct CheckpointMeter;
struct Resumption;
struct Sampling;
struct Seams;
struct Survey;

// One operator of a running job, with all its parallel instances.
struct JobOperator {
  enum class Role { Source, Step, Sink };

  Role role = Role::Step;
  std::string name;
  std::string details;
  Span span;
  std::string in_words;            // For messages: "the window at line 3".
  std::string state_hint;          // What would make its state smaller.
  std::vector<size_t> inputs;      // Indices of earlier operators.
  const PlanNode* node = nullptr;  // That it works for.
  size_t instances = 0;
  std::vector<const Task*> tasks;       // Empty for an exchange.
  const SourceInput* source = nullptr;  // For a table's.
  std::optional<Route> route;           // For an exchange with several receivers.
  bool is_keyed = false;                // Its input starts with encoded keys, or is events.
  Meter meter;
};

struct JobOptions {
  enum class Mode {
    Run,
    Rehearse,  // Reads and computes, but writes nothing.
    Describe,  // Opens nothing, and cannot be started.
  };

  Mode mode = Mode::Run;
  size_t batch_rows = 4096;
  int64_t memory_bytes = INT64_MAX;  // For the state of all operators.
  ResultFormat result_format = ResultFormat::Table;
  // Whether a SELECT that updates gives only its last table, and who may watch that change.
  bool final_only = false;
  TableWatcher* watcher = nullptr;
  // Takes a SELECT's rows in place of the environment's output.
  std::function<std::unique_ptr<Sink>()> result_sink;
  // State to start from, taken from the same plan with any number of workers.
  const Snapshot* restore = nullptr;
  // In its place: stored state to start from, and where checkpoints go. It outlives the job.
  Resumption* resumption = nullptr;
  // Both are optional. The second is shown what the plan's first sink takes, on any thread.
  Latencies* latencies = nullptr;
  std::function<void(const Batch&)> onlooker = {};
  // For a job on a node. They outlive it.
  const Seams* seams = nullptr;
  // For a rehearsal that is measured. It outlives the job.
  const Sampling* sampling = nullptr;
};

// A plan made into tasks on a scheduler's workers.
//
// The plan, the scheduler and the environment must outlive the job, and the job must outlive the
// scheduler's last step, since chores may still be running when it has finished.
class Job {
 public:
  // Opens every source and sink. Throws SqlError if one cannot be used.
  Job(const Plan& plan, Scheduler& scheduler, const RunEnvironment& environment,
      const JobOptions& options);
  // The same in two steps, for a scheduler that is running: if open() throws, the job lives on
  // until its Crew is gone.
  explicit Job(const JobOptions& options);
  void open(const Plan& plan, Scheduler& scheduler, const RunEnvironment& environment,
            const JobOptions& options);
  ~Job();

  void start() { control_.wake_all(); }
  RunControl& control() { return control_; }

  // Each after its inputs. Their meters may be read at any time.
  const std::deque<JobOperator>& operators() const { return operators_; }
  // Null for a job without checkpoints.
  const CheckpointMeter* checkpoints() const;
  int64_t state_bytes() const { return budget_.used(); }
  int64_t longest_freeze_ns() const { return control_.longest_freeze_ns(); }
  // These two are for a slot. Its peers have the same groups in the same order.
  const Survey& survey() const { return *survey_; }
  const std::vector<std::shared_ptr<WatermarkGroup>>& watermark_groups() const { return groups_; }
  // Requires: the job has finished.
  std::vector<SourceReport> source_reports() const;
  // The error for a limit that is reached, which blames the operator with the most state.
  RunError memory_error(std::string_view limit, std::string_view other_fix) const;

 private:
  friend class JobBuilder;

  RunControl control_;
  MemoryBudget budget_;
  std::deque<JobOperator> operators_;
  Meter loose_ends_;  // For the markers that end where nothing reads an element.
  std::deque<SourceContext> source_contexts_;
  std::unique_ptr<Checkpointer> checkpointer_;
  OutputKeeper* keeper_ = nullptr;  // Null without checkpoints.
  std::vector<PlanPtr> nodes_;      // With those that the builder has added.
  std::vector<std::unique_ptr<Task>> tasks_;
  std::vector<const SourceInput*> sources_;
  std::shared_ptr<const Survey> survey_;
  std::vector<std::shared_ptr<WatermarkGroup>> groups_;
};

}  // namespace weir
