// Runs each of recovery_cases() through crashes, power cuts, full disks and stops, on the real
// checkpointer and store, and compares what it commits with a run that has no fault.
//
// WEIR_CRASH_SEEDS is how many seeds each case gets, and WEIR_CRASH_SEED the first of them.
#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/engine/recovery_cases.h"
#include "tests/engine/recovery_inputs.h"
#include "tests/engine/seeds.h"

namespace weir {
namespace {

using Fault = MemoryStorage::Fault;
using Output = RecoveryCase::Output;

// At this pace the input takes about kRecoveryRows milliseconds.
constexpr std::string_view kPace = ", 'source.rows-per-second' = '1000'";

struct Tally {
  int crashes = 0;
  int power_cuts = 0;
  int full_disks = 0;
  int stops = 0;
  int restores_of_changes = 0;
};

// Everything that was ever visible, as a reader of the output would know it.
class Reader {
 public:
  Reader(MemoryStorage& storage, Output output) : storage_(storage), output_(output) {}

  void look() {
    if (std::exchange(looked_at_, storage_.changes()) == storage_.changes()) return;
    for (const auto& [path, content] : committed_files(storage_, "out")) {
      EXPECT_EQ(seen_.try_emplace(path, content).first->second, content) << path << " has changed";
      EXPECT_FALSE(taken_.contains(path)) << path << " has come again";
    }
  }

  void take_files_away() {
    for (const auto& [path, content] : committed_files(storage_, "out")) {
      seen_.try_emplace(path, content);
      taken_.insert(path);
      const std::string folder = path.substr(0, path.rfind('/'));
      storage_.sync_folder(folder);
      storage_.remove(path);
      storage_.sync_folder(folder);
    }
  }

  void read_printed(const std::string& text) {
    if (output_ == Output::FinalTable && !text.empty()) printed_.clear();
    printed_ += text;
  }

  Lines result() {
    looked_at_.reset();
    look();
    EXPECT_EQ(storage_.files_under("out").size() + taken_.size(), seen_.size())
        << "a file has gone, or a hidden one is left";
    Lines lines = printed_.empty() ? table_in(seen_) : fold(lines_of(printed_));
    if (output_ == Output::Printed) lines.erase(std::ranges::unique(lines).begin(), lines.end());
    return lines;
  }

 private:
  MemoryStorage& storage_;
  Output output_;
  std::optional<uint64_t> looked_at_;
  FileContents seen_;
  std::set<std::string> taken_;
  std::string printed_;
};

class CrashTrial {
 public:
  CrashTrial(const RecoveryCase& tested, uint64_t seed, Tally& tally)
      : case_(tested), seed_(seed), tally_(tally), random_(seed + stable_hash(tested.name)) {}

  void run() {
    constexpr std::string_view kRolling[] = {"", "", ", 'sink.rolling-policy.file-size' = '1kb'",
                                             ", 'sink.rolling-policy.rollover-interval' = '15 ms'"};
    const std::string_view pace = random_.one_in(10) ? "" : kPace;
    sql_ = case_.script(storage_, seed_, pace, kRolling[random_.below(4)]);
    for (uint64_t faults = 1 + random_.below(6); faults > 0; --faults) run_into_fault();
    // The second finds the job finished, and must add nothing.
    for (uint64_t runs = 1 + random_.one_in(4); runs > 0; --runs) {
      if (random_.one_in(2)) cut_power();
      CheckpointedJob job(storage_, sql_, next_settings());
      drive(job, 3 * kRecoveryRows);
      finish(job);
      reader_.read_printed(job.output());
      now_ = job.now();
    }
    EXPECT_EQ(reader_.result(), reference());
  }

 private:
  RunSettings next_settings() {
    constexpr size_t kInlineBytes[] = {0, 0, 0, 200, 64 << 10};
    constexpr size_t kChunkBytes[] = {64, 500, 4000, 128 << 10};
    RunSettings settings{Schedule::random(random_.next()), now_ + random_.between(1, 50)};
    settings.schedule.chunk_bytes = kChunkBytes[random_.below(4)];
    settings.interval_ms = random_.between(1, random_.one_in(2) ? 5 : 20);
    settings.store.inline_bytes = kInlineBytes[random_.below(5)];
    settings.final_only = case_.output == Output::FinalTable;
    settings.app = case_.app;
    return settings;
  }

  // Time also jumps while there is work, so that rows come in bursts and overtake checkpoints.
  void drive(CheckpointedJob& job, int64_t millis) {
    const Timestamp until = job.now() + millis;
    const uint64_t steps_per_jump = 2 + random_.below(200);
    job.simulation().run_until(
        [&] {
          reader_.look();
          if (random_.one_in(steps_per_jump)) job.simulation().clock().advance_ns(kNanosPerMilli);
          return job.now() >= until || storage_.has_crashed() || job.control().finished();
        },
        millis);
  }

  void run_into_fault() {
    const bool strikes_at_start = random_.one_in(5);
    const Fault fault = random_.one_in(4) ? Fault::FullDisk : Fault::Crash;
    if (strikes_at_start) storage_.plan_fault(fault, random_.below(25));
    std::string failure;
    try {
      CheckpointedJob job(storage_, sql_, next_settings());
      drive(job, random_.between(0, kRecoveryRows / 2));
      if (random_.one_in(4)) {
        ++tally_.stops;
        job.control().stop();
      }
      if (!strikes_at_start && !random_.one_in(4)) {
        storage_.plan_fault(fault, random_.below(1 + random_.below(80)));
      }
      drive(job, job.control().stopping() ? kRecoveryRows : random_.between(0, 15));
      failure = job.failure();
      // A job that has failed must come to its end.
      if (!failure.empty() && !storage_.has_crashed()) {
        EXPECT_TRUE(job.run_to_end());
      }
      tally_.crashes += storage_.has_crashed() || !job.control().finished();
      reader_.read_printed(job.output());
      now_ = job.now();
      const std::optional<Manifest> latest = job.latest();
      tally_.restores_of_changes += latest && has_layers_of_changes(*latest);
    } catch (const Error& error) {
      failure = render(error);
    }
    if (!failure.empty() && !storage_.has_crashed()) {
      ++tally_.full_disks;
      EXPECT_THAT(failure, testing::HasSubstr("no space left"));
    }
    reader_.look();
    storage_.restart();
    if (random_.one_in(2)) cut_power();
    if (random_.one_in(8)) reader_.take_files_away();
  }

  void cut_power() {
    ++tally_.power_cuts;
    storage_.cut_power(random_);
  }

  void finish(CheckpointedJob& job) const {
    if (case_.is_endless()) job.run_for(5 * kRecoveryRows);
    EXPECT_TRUE(case_.is_endless() ? job.stop() : job.run_to_end());
    EXPECT_EQ(job.failure(), "");
  }

  Lines reference() const {
    MemoryStorage storage;
    CheckpointedJob job(storage, case_.script(storage, seed_, "", ""),
                        {.schedule = {.workers = 1},
                         .state_path = "",
                         .final_only = case_.output == Output::FinalTable,
                         .app = case_.app});
    finish(job);
    Reader reader(storage, case_.output);
    reader.read_printed(job.output());
    return reader.result();
  }

  const RecoveryCase& case_;
  uint64_t seed_;
  Tally& tally_;
  Random random_;
  MemoryStorage storage_;
  Reader reader_{storage_, case_.output};
  std::string sql_;
  Timestamp now_ = SimulatedJob::kNow;
};

class Crashes : public testing::TestWithParam<RecoveryCase> {};

TEST_P(Crashes, LeaveNoTrace) {
  constexpr uint64_t kUsualSeeds = 10;
  const uint64_t first = from_environment("WEIR_CRASH_SEED", 0);
  const uint64_t count = from_environment("WEIR_CRASH_SEEDS", kUsualSeeds);
  Tally tally;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const std::string replay = fmt::format(
        "to replay: WEIR_CRASH_SEED={} WEIR_CRASH_SEEDS=1 "
        "build/release/test_bin/simulated_jobs_test"
        " --gtest_filter='*Crashes*/{}'\n",
        seed, GetParam().name);
    const LastWords last_words(replay);
    try {
      CrashTrial(GetParam(), seed, tally).run();
    } catch (...) {
      ADD_FAILURE() << render_failure(std::current_exception());
    }
    ASSERT_FALSE(HasFailure()) << replay;
  }
  if (GetParam().stores_changes && count >= kUsualSeeds) {
    EXPECT_GT(tally.restores_of_changes, 0);
  }
  if (count <= kUsualSeeds) return;
  fmt::print(
      "{}: {} seeds, {} crashes, {} power cuts, {} full disks, {} stops, {} restores of changes\n",
      GetParam().name, count, tally.crashes, tally.power_cuts, tally.full_disks, tally.stops,
      tally.restores_of_changes);
}

INSTANTIATE_TEST_SUITE_P(Each, Crashes, testing::ValuesIn(recovery_cases()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace weir
