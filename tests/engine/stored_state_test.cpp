// Restores the checkpoints in tests/fixtures, which earlier builds wrote. See the README there.
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/engine/fixture_files.h"
#include "tests/engine/recovery_cases.h"
#include "tests/engine/recovery_inputs.h"

namespace weir {
namespace {

namespace fs = std::filesystem;
using Output = RecoveryCase::Output;

const fs::path kFixtures = WEIR_FIXTURES;

// What the script's output is once it has run on, a row a line. A SELECT prints its last table.
std::string result_of(MemoryStorage& storage, const std::string& sql, RunSettings settings) {
  settings.final_only = true;
  CheckpointedJob job(storage, sql, settings);
  job.run_for(10 * kRecoveryRows);
  EXPECT_TRUE(job.stop());
  EXPECT_EQ(job.failure(), "");
  EXPECT_THAT(job.warnings(), testing::IsEmpty());
  std::string text;
  for (const std::string& row : table_in(committed_files(storage, "out"))) text += row + "\n";
  for (const std::string& row : fold(lines_of(job.output()))) text += row + "\n";
  return text;
}

GraphPtr app_of(const fs::path& fixture) {
  const auto found =
      std::ranges::find(recovery_cases(), fixture.filename().string(), &RecoveryCase::name);
  return found == recovery_cases().end() ? nullptr : found->app;
}

TEST(StoredState, EveryFixtureRestores) {
  for (const fs::path& version : folders_in(kFixtures)) {
    for (const fs::path& fixture : folders_in(version)) {
      for (const size_t workers : {1, 2, 5}) {
        SCOPED_TRACE(fmt::format("{} on {} workers", fixture.string(), workers));
        MemoryStorage storage;
        for (const fs::path& folder : {version / "input", fixture / "state", fixture / "out"}) {
          load(folder, storage);
        }
        ASSERT_FALSE(storage.files_under("state").empty());
        EXPECT_EQ(result_of(storage, read_file(fixture / "job.sql"),
                            {.schedule = {.seed = workers, .workers = workers},
                             .start = SimulatedJob::kNow + 1'000,
                             .app = app_of(fixture)}),
                  read_file(fixture / "expected.txt"));
      }
    }
  }
}

TEST(StoredState, TheFixturesHoldEveryKindOfBlock) {
  std::set<BlockLabel::Kind> kinds;
  for (const fs::path& fixture : folders_in(kFixtures / "v1")) {
    MemoryStorage storage;
    load(fixture / "state", storage);
    const StateFolder folder = StateFolder::open(storage, "state");
    const std::string query = folder.queries().at(0);
    for (const auto& [name, image] : folder.load(query, folder.read_latest(query).value())) {
      for (const StateLayer& layer : image.instances | std::views::join) {
        for (const StoredBlock& block : layer) kinds.insert(block.label.kind);
      }
    }
  }
  EXPECT_THAT(kinds, testing::SizeIs(4));
}

// What is printed at least once has no exact result to keep.
bool is_recorded(const RecoveryCase& one) { return one.output != Output::Printed; }

TEST(StoredState, EveryCaseHasAFixture) {
  for (const RecoveryCase& one : recovery_cases()) {
    const auto has_it = [&](const fs::path& version) { return fs::exists(version / one.name); };
    EXPECT_TRUE(!is_recorded(one) || std::ranges::any_of(folders_in(kFixtures), has_it))
        << one.name << " has none; tests/fixtures/README.md says how to record one";
  }
}

// Leaves in `storage` a job that was killed in mid-input, with its last checkpoint durable and not
// yet committed, and returns that checkpoint. Nothing if `changes` is too soon for that.
std::optional<Manifest> kill_before_commit(const RecoveryCase& one, const std::string& sql,
                                           MemoryStorage& storage, int checkpoints,
                                           uint64_t changes) {
  CheckpointedJob job(storage, sql,
                      {.schedule = {.seed = 100, .workers = 2},
                       .store = {.inline_bytes = one.stores_changes ? size_t{0} : 64 << 10},
                       .final_only = true,
                       .app = one.app});
  job.run_for(43);
  for (int i = 0; i < checkpoints; ++i) {
    job.checkpoint();
    job.run_for(4);
  }
  storage.plan_fault(MemoryStorage::Fault::Crash, changes);
  job.checkpoint();
  const std::optional<Manifest> latest = job.latest();
  return latest->id.number > job.commits() ? latest : std::nullopt;
}

bool is_part_of(const Manifest& manifest, const std::string& path) {
  if (path.starts_with("state/layers/")) {
    return std::ranges::count(manifest.files(), fs::path(path).filename().string()) > 0;
  }
  return !path.starts_with("state/checkpoints/") ||
         path.ends_with(fmt::format("0{}", manifest.id.number));
}

void record(const RecoveryCase& one, const fs::path& version) {
  constexpr uint64_t kSeed = 1;
  const auto script = [&](MemoryStorage& storage) {
    // Files that span checkpoints leave an open one to recover; the others a complete one.
    return one.script(storage, kSeed, ",\n  'source.rows-per-second' = '1000'",
                      one.stores_changes ? ", 'sink.rolling-policy.file-size' = '1 mb'" : "");
  };
  for (int checkpoints = 1; checkpoints < 8; ++checkpoints) {
    MemoryStorage storage;
    std::optional<Manifest> kept;
    for (uint64_t changes = 0; !kept; ++changes) {
      ASSERT_LT(changes, 1000) << one.name;
      storage = {};
      kept = kill_before_commit(one, script(storage), storage, checkpoints, changes);
    }
    if (one.stores_changes && !has_layers_of_changes(*kept)) continue;
    for (const std::string folder : {"input", "state", "out"}) {
      const fs::path target = folder == "input" ? version : version / one.name;
      for (const std::string& path : storage.files_under(folder)) {
        if (is_part_of(*kept, path)) write_file(target / path, storage.content(path));
      }
    }
    storage = {};
    const std::string sql = script(storage);
    write_file(version / one.name / "job.sql", sql);
    write_file(version / one.name / "expected.txt",
               result_of(storage, sql, {.state_path = "", .app = one.app}));
    return;
  }
  ADD_FAILURE() << one.name << " never wrote a layer of changes";
}

// Not a test. WEIR_FIXTURES_NAME names a new folder, and WEIR_FIXTURES_CASE limits it to the cases
// whose names start so.
TEST(StoredState, DISABLED_Record) {
  const char* name = std::getenv("WEIR_FIXTURES_NAME");  // NOLINT(concurrency-mt-unsafe)
  const char* only = std::getenv("WEIR_FIXTURES_CASE");  // NOLINT(concurrency-mt-unsafe)
  ASSERT_NE(name, nullptr) << "set WEIR_FIXTURES_NAME";
  ASSERT_FALSE(fs::exists(kFixtures / name)) << "fixtures are never overwritten; give a new name";
  for (const RecoveryCase& one : recovery_cases()) {
    if (is_recorded(one) && (!only || one.name.starts_with(only))) record(one, kFixtures / name);
  }
}

}  // namespace
}  // namespace weir
