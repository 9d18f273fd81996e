#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/resumption.h"
#include "tests/engine/simulated_job.h"

namespace weir {

// The usual connectors, and stand-ins for the databases.
const ConnectorCatalog& fake_connectors();

struct RunSettings {
  Schedule schedule;  // Its seed is also the run's id, so it should differ from run to run.
  Timestamp start = SimulatedJob::kNow;
  int64_t interval_ms = kMillisPerDay;
  CheckpointStore::Settings store;
  std::string state_path = "state";  // Empty for no checkpoints.
  std::string savepoint_path;
  bool final_only = false;
  GraphPtr app;
  Lines dropped;
};

// One process of `weir run --state`, simulated, with the real checkpointer and store. To kill it,
// destroy it.
class CheckpointedJob {
 public:
  // Throws what the command would report before the start.
  CheckpointedJob(MemoryStorage& storage, const std::string& sql, const RunSettings& settings);

  Simulation& simulation() { return simulation_; }
  RunControl& control() { return job_->control(); }
  Timestamp now() { return simulation_.clock().now(); }

  void run_for(int64_t millis) { simulation_.run_for(millis); }
  // Each returns false if the job takes more than an hour of simulated time.
  bool run_to_end();
  bool stop();
  // Runs until one more checkpoint is committed, or the job has ended.
  void checkpoint();
  int64_t commits() const;
  JobReport report() const { return JobReport(*job_); }
  std::string losses() const { return describe_losses(*job_); }

  // The newest checkpoint in its folder.
  std::optional<Manifest> latest() const;
  const std::string& output() const { return output_.text; }
  const Lines& warnings() const { return warnings_; }
  // As the user would see it; empty if there is none.
  std::string failure();

 private:
  struct Output final : WritableFile {
    void append(std::string_view bytes) override { text += bytes; }
    void sync() override {}
    std::string text;
  };

  Output output_;
  Lines warnings_;
  RunEnvironment environment_;
  CompiledScript script_;
  std::optional<StateFolder> savepoint_;
  std::optional<StateFolder> folder_;
  Resumption resumption_;
  Simulation simulation_;
  std::unique_ptr<Job> job_;
};

bool has_layers_of_changes(const Manifest& manifest);

// The contents of what a reader of a sink's folder would take, by path.
using FileContents = std::map<std::string, std::string>;
FileContents committed_files(const MemoryStorage& storage, const std::string& folder);

Lines lines_of(std::string_view text);
// In the order of their paths.
Lines lines_of(const FileContents& files);

}  // namespace weir
