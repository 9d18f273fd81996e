#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "base/hash.h"
#include "base/memory_storage.h"
#include "engine/job_report.h"
#include "engine/losses.h"
#include "runtime/simulation.h"
#include "sql/compile.h"

namespace weir {

using Lines = std::vector<std::string>;

// Declares t, which gives a thousand ever new ids a second.
constexpr std::string_view kEndlessIds =
    "CREATE TABLE t (id BIGINT, pt AS PROCTIME()) WITH ('connector' = 'datagen',"
    " 'rows-per-second' = '1000', 'fields.id.kind' = 'sequence', 'fields.id.start' = '1',"
    " 'fields.id.end' = '1000000000');\n";

struct Schedule {
  uint64_t seed = 1;
  size_t workers = 2;
  size_t batch_rows = 4096;
  size_t chunk_bytes = 128 << 10;
  int64_t memory_bytes = INT64_MAX;
  bool optimizes = true;
  const ConnectorCatalog* connectors = nullptr;  // Null for the built-in ones.

  // Any number of workers, and batches and chunks from tiny to large.
  static Schedule random(uint64_t seed);
};

// A script's only job, run in this thread on files in memory and a clock that it controls.
class SimulatedJob {
 public:
  // 2024-01-01 00:00:00.
  static constexpr Timestamp kNow = 1'704'067'200'000;

  SimulatedJob(MemoryStorage& storage, const std::string& sql, Schedule schedule = {},
               const Snapshot* restore = nullptr);

  // Returns whether it finished within an hour of simulated time.
  bool run_to_end();
  void run_for(int64_t millis) { simulation_.run_for(millis); }
  void run_steps(size_t steps);
  // Runs until a barrier has passed everywhere, and some way beyond before reading the state.
  // After the first, a snapshot holds changes wherever it can.
  Snapshot take_snapshot(size_t steps_beyond);
  void stop() { job_->control().stop(); }
  void block_sink(bool blocked);

  // A SELECT's rows: values joined by commas, with times as milliseconds. A retraction starts
  // with a tilde.
  const Lines& rows() const { return rows_; }
  Lines rows_before_barrier() const;
  const std::string& output() const { return storage_.content("output"); }
  const Lines& warnings() const { return warnings_; }
  // As the user would see it; empty if there is none.
  std::string failure();
  const Plan& plan() const { return script_.jobs.at(0).plan; }
  JobReport report() const { return JobReport(*job_); }
  // The sum of each operator's.
  int64_t peak_state_bytes() const;
  std::string losses() const { return describe_losses(*job_); }

 private:
  class Collector;

  MemoryStorage& storage_;
  std::unique_ptr<WritableFile> output_;
  Lines rows_;
  std::optional<size_t> rows_at_barrier_;
  Lines warnings_;
  bool sink_blocked_ = false;
  std::map<std::pair<std::string, size_t>, std::vector<StateLayer>> layers_;  // By name and task.

  RunEnvironment environment_;
  CompiledScript script_;
  Simulation simulation_;
  std::unique_ptr<Job> job_;
};

// What a job gives if it is snapshotted after up to `most_steps` steps and restored under a new
// schedule, a few times over.
Lines run_with_restores(MemoryStorage& storage, const std::string& sql, Random& random,
                        const std::function<Schedule(uint64_t)>& schedule, size_t most_steps);

// The table that changes leave, sorted. Fails the test if one retracts a row that is not there.
Lines fold(const Lines& changes);

// Runs `test` on a Trial made from each seed below `count`, until one fails.
template <typename Trial>
void for_seeds(uint64_t count, const std::function<void(Trial&)>& test) {
  for (uint64_t seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Trial trial(seed);
    test(trial);
  }
}

}  // namespace weir
