// Opens the clusters in tests/cluster/fixtures, which earlier builds wrote.
#include <cstdlib>

#include <fmt/core.h>

#include "tests/cluster/simulated_cluster.h"
#include "tests/engine/fixture_files.h"
#include "tests/node/simulated_node.h"

namespace weir {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::SizeIs;

const std::filesystem::path kFixtures = WEIR_FIXTURES;
constexpr std::string_view kDirectory = "zookeeper/";

TEST(StoredCluster, EveryFixtureGoesOn) {
  for (const std::filesystem::path& fixture : folders_in(kFixtures)) {
    SCOPED_TRACE(fixture);
    MemoryStorage storage;
    for (const char* folder : {"state", "out", "zookeeper"}) load(fixture / folder, storage);
    SimulatedCluster cluster(storage, {.schedule = {.workers = 2}});
    for (const std::string& path : storage.files_under("zookeeper")) {
      cluster.ensemble.entries[path.substr(kDirectory.size())] =
          std::make_shared<Directory::Entry>(Directory::Entry{storage.content(path)});
    }
    cluster.run_for(2'000);
    // They take the places of its members.
    cluster.start_all(3);
    cluster.run_for(1'000);
    EXPECT_THAT(cluster[0]->catalog(), SizeIs(2));
    EXPECT_EQ(cluster.query("stopped").state, QueryState::Stopped);
    EXPECT_EQ(cluster.query("stopped").spec.most_nodes, 1);
    EXPECT_THAT(cluster.query("failed").error, HasSubstr("zero"));
    cluster.submit({"stopped"}, Intent::Resume);
    cluster.run_for(1'000);
    for (const char* name : {"joiner", "first", "reader", "stopped"}) cluster.stop(name);
    EXPECT_THAT(output_of(storage, "first"),
                AllOf(SizeIs(testing::Ge(76)), Each(HasSubstr(":50}"))));
    EXPECT_THAT(output_of(storage, "joiner"),
                AllOf(SizeIs(testing::Ge(12)), Each(HasSubstr(":250}"))));
    expect_each_once(output_of(storage, "reader"), 2'500);
    expect_each_once(output_of(storage, "stopped"), 3'000);
  }
}

// Not a test. WEIR_FIXTURES_NAME names a new folder.
TEST(StoredCluster, DISABLED_Record) {
  const char* name = std::getenv("WEIR_FIXTURES_NAME");  // NOLINT(concurrency-mt-unsafe)
  ASSERT_TRUE(name && !exists(kFixtures / name)) << "set WEIR_FIXTURES_NAME to a new name";
  MemoryStorage storage;
  SimulatedCluster cluster(storage, {.interval_ms = 350, .least_shards = 2, .inline_bytes = 200});
  cluster.start_all(2);
  cluster.submit("", trades() + "CREATE TABLE s (n BIGINT) WITH ('connector' = 'stream')");
  cluster.submit("first", into("first", windowed("COUNT(*)")));
  cluster.submit("joiner", into("joiner", windowed("COUNT(*)", "0.5")));
  cluster.submit("reader", into("reader", "SELECT n FROM s"));
  cluster.submit("writer", "INSERT INTO s SELECT `time` FROM t");
  cluster.submit("failed", fmt::format("SELECT 1 / (`time` - {}) FROM t", cluster.now() + 50));
  cluster.submit("stopped", into("stopped", "SELECT `time` FROM t"), 1);
  cluster.run_for(50);
  cluster.stop("stopped");
  cluster.run_for(SimulatedJob::kNow + 780 - cluster.now());
  for (const char* folder : {"state", "out"}) {
    for (const std::string& path : storage.files_under(folder))
      write_file(kFixtures / name / path, storage.content(path));
  }
  for (const auto& [path, entry] : cluster.ensemble.entries)
    write_file(kFixtures / name / kDirectory / path, entry->value);
}

}  // namespace
}  // namespace weir
