// Opens the nodes in tests/node/fixtures, which earlier builds wrote.
#include <cstdlib>

#include <fmt/core.h>

#include "tests/engine/fixture_files.h"
#include "tests/node/simulated_node.h"

namespace weir {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::SizeIs;

const std::filesystem::path kFixtures = WEIR_FIXTURES;

TEST(StoredNode, EveryFixtureGoesOn) {
  for (const std::filesystem::path& fixture : folders_in(kFixtures)) {
    SCOPED_TRACE(fixture);
    MemoryStorage storage;
    for (const char* folder : {"state", "out"}) load(fixture / folder, storage);
    SimulatedNode node(storage, {.schedule = {.workers = 3}, .start = SimulatedJob::kNow + 1'000});
    EXPECT_THAT(node->catalog(), SizeIs(2));
    EXPECT_EQ(node->query("stopped").state, QueryState::Stopped);
    EXPECT_EQ(node->query("stopped").spec.latency_ms, 250);
    EXPECT_THAT(node->query("failed").error, HasSubstr("zero"));
    node.submit("stopped", "", Intent::Resume);
    node.run_for(SimulatedJob::kNow + 3'050 - node.now());
    node.shut_down();
    EXPECT_THAT(node.warnings, testing::IsEmpty());
    EXPECT_THAT(output_of(storage, "first"), AllOf(SizeIs(60), Each(HasSubstr(":50}"))));
    EXPECT_THAT(output_of(storage, "joiner"), AllOf(SizeIs(10), Each(HasSubstr(":250}"))));
    expect_each_once(output_of(storage, "reader"), 2'900);
    expect_each_once(output_of(storage, "stopped"), 2'500);
  }
}

// Not a test. WEIR_FIXTURES_NAME names a new folder.
TEST(StoredNode, DISABLED_Record) {
  const char* name = std::getenv("WEIR_FIXTURES_NAME");  // NOLINT(concurrency-mt-unsafe)
  ASSERT_TRUE(name && !exists(kFixtures / name)) << "set WEIR_FIXTURES_NAME to a new name";
  MemoryStorage storage;
  SimulatedNode node(storage, {.interval_ms = 350, .inline_bytes = 0});
  node.submit("", trades() + "CREATE TABLE s (n BIGINT) WITH ('connector' = 'stream')");
  node.submit("first", into("first", windowed("COUNT(*)")));
  node.run_for(20);
  node.submit("joiner", into("joiner", windowed("COUNT(*)", "0.5")));
  node.submit("reader", into("reader", "SELECT n FROM s"));
  node.submit("writer", "INSERT INTO s SELECT `time` FROM t");
  node.submit("failed", fmt::format("SELECT 1 / (`time` - {}) FROM t", node.now() + 50));
  node.start({"stopped", {"stopped.sql", into("stopped", "SELECT `time` FROM t")}, {}, 250});
  node.run_for(50);
  node.stop("stopped");
  node.run_for(SimulatedJob::kNow + 780 - node.now());
  for (const char* folder : {"state", "out"}) {
    for (const std::string& path : storage.files_under(folder))
      write_file(kFixtures / name / path, storage.content(path));
  }
}

}  // namespace
}  // namespace weir
