#include "tests/engine/simulated_job.h"

#include <algorithm>
#include <set>

#include "connectors/catalog.h"
#include "data/format_value.h"
#include "plan/optimize.h"

namespace weir {
namespace {

std::string text_of(const Column& column, size_t row) {
  std::string text;
  if (column.is_null(row)) return "NULL";
  switch (column.type().layout()) {
    case Layout::String: return std::string(column.string_at(row));
    case Layout::Int64:
      append_decimal(text, column.values<int64_t>()[row], column.type().scale());
      break;
    case Layout::Int128:
      append_decimal(text, column.values<Int128>()[row], column.type().scale());
      break;
    case Layout::Bool: return column.values<uint8_t>()[row] ? "TRUE" : "FALSE";
    case Layout::Double: append_double(text, column.values<double>()[row]); break;
    default: WEIR_UNREACHABLE();
  }
  return text;
}

std::unique_ptr<WritableFile> new_output(MemoryStorage& storage) {
  storage.remove("output");
  return storage.create("output");
}

}  // namespace

Schedule Schedule::random(uint64_t seed) {
  Random random(seed);
  constexpr size_t kBatchRows[] = {1, 3, 7, 64, 4096, 4096};
  constexpr size_t kChunkBytes[] = {7, 64, 500, 4000, 128 << 10};
  return {seed, 1 + random.below(5), kBatchRows[random.below(6)], kChunkBytes[random.below(5)]};
}

class SimulatedJob::Collector final : public Sink {
 public:
  explicit Collector(SimulatedJob& job) : job_(job) {}

  bool has_room() override { return !job_.sink_blocked_; }
  void write(const Batch& batch) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      std::string line = is_retraction(batch.change(row)) ? "~" : "";
      for (const ColumnPtr& column : batch.columns) line += text_of(*column, row) + ",";
      line.pop_back();
      job_.rows_.push_back(std::move(line));
    }
  }
  bool prepare() override {
    job_.rows_at_barrier_ = job_.rows_.size();
    return true;
  }
  bool finish(bool) override { return true; }

 private:
  SimulatedJob& job_;
};

SimulatedJob::SimulatedJob(MemoryStorage& storage, const std::string& sql, Schedule schedule,
                           const Snapshot* restore)
    : storage_(storage),
      output_(new_output(storage)),
      environment_{storage, *output_,
                   [this](const std::string& message) { warnings_.push_back(message); },
                   schedule.seed, schedule.chunk_bytes},
      script_(compile_script(std::make_shared<Script>(Script{"job.sql", sql}),
                             schedule.connectors ? *schedule.connectors : builtin_connectors())),
      simulation_(schedule.workers, schedule.seed, kNow) {
  const JobOptions options{.batch_rows = schedule.batch_rows,
                           .memory_bytes = schedule.memory_bytes,
                           .result_sink = [this] { return std::make_unique<Collector>(*this); },
                           .restore = restore};
  CompiledScript::Job& compiled = script_.jobs.at(0);
  if (!schedule.optimizes) compiled.plan = settle_watermarks(compiled.as_written);
  job_ = std::make_unique<Job>(compiled.plan, simulation_.scheduler(), environment_, options);
  job_->start();
}

bool SimulatedJob::run_to_end() {
  return simulation_.run_until([&] { return job_->control().finished(); }, kMillisPerHour);
}

void SimulatedJob::run_steps(size_t steps) {
  while (steps-- > 0 && simulation_.step()) {
  }
}

Snapshot SimulatedJob::take_snapshot(size_t steps_beyond) {
  rows_at_barrier_.reset();
  RunControl& control = job_->control();
  control.request_barrier();
  run_steps(steps_beyond);
  std::optional<RunControl::Frozen> frozen;
  simulation_.run_until([&] { return (frozen = control.take_frozen()).has_value(); }, 1000);
  Snapshot snapshot;
  for (const NamedState& named : frozen.value().states) {
    std::vector<StateLayer>& layers = layers_[{named.name, named.task}];
    if (!named.is_repeat) capture_onto(layers, named.state, true);
    snapshot[named.name].add_instance(layers);
  }
  return snapshot;
}

void SimulatedJob::block_sink(bool blocked) {
  sink_blocked_ = blocked;
  job_->control().wake_all();
}

Lines SimulatedJob::rows_before_barrier() const {
  return {rows_.begin(), rows_.begin() + rows_at_barrier_.value_or(rows_.size())};
}

int64_t SimulatedJob::peak_state_bytes() const {
  int64_t bytes = 0;
  for (const JobReport::Operator& step : report().operators) bytes += step.state_bytes;
  return bytes;
}

std::string SimulatedJob::failure() {
  const std::exception_ptr failure = job_->control().failure();
  return failure ? render_failure(failure) : "";
}

Lines run_with_restores(MemoryStorage& storage, const std::string& sql, Random& random,
                        const std::function<Schedule(uint64_t)>& schedule, size_t most_steps) {
  Lines rows;
  std::optional<Snapshot> snapshot;
  for (size_t restores = 1 + random.below(4);; --restores) {
    SimulatedJob job(storage, sql, schedule(random.next()), snapshot ? &*snapshot : nullptr);
    if (restores == 0) {
      EXPECT_TRUE(job.run_to_end());
      EXPECT_EQ(job.failure(), "");
      rows.insert(rows.end(), job.rows().begin(), job.rows().end());
      return rows;
    }
    for (size_t barriers = 1 + random.below(4); barriers > 0; --barriers) {
      job.run_steps(random.below(1 + random.below(most_steps)));
      snapshot = job.take_snapshot(random.below(most_steps / 2));
    }
    const Lines before = job.rows_before_barrier();
    rows.insert(rows.end(), before.begin(), before.end());
  }
}

Lines fold(const Lines& changes) {
  std::multiset<std::string> table;
  for (const std::string& line : changes) {
    if (!line.starts_with('~')) {
      table.insert(line);
    } else if (const auto found = table.find(line.substr(1)); found != table.end()) {
      table.erase(found);
    } else {
      ADD_FAILURE() << "retracted a row that is not there: " << line;
      break;
    }
  }
  return {table.begin(), table.end()};
}

}  // namespace weir
