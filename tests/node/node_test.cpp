// What a node does with its queries, in a simulation.
#include <fmt/core.h>

#include "tests/node/simulated_node.h"

namespace weir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using enum Intent;

std::string reused(const Verdict& verdict) {
  std::string names;
  for (const Verdict::Step& step : verdict.steps)
    names += step.sharers > 0 && step.name != "Calc" ? step.name + " " : "";
  return names;
}

size_t sharers_of(SimulatedNode& node, const std::string& name, std::string_view step) {
  const std::vector<Step> steps = node->query(name).steps;
  const auto found = std::ranges::find(steps, step, &Step::name);
  return found == steps.end() ? 0 : found->queries;
}

class OnANode : public testing::Test {
 protected:
  void SetUp() override { node().submit("", trades()); }
  SimulatedNode& node() { return *node_; }

  void crash(NodeSetup setup = {}) {
    setup.start = node().now();
    node_.reset();
    storage_.restart();
    node_.emplace(storage_, setup);
  }

  MemoryStorage storage_;
  std::optional<SimulatedNode> node_{storage_};
};

TEST_F(OnANode, AQueryReusesAllThatItCan) {
  node().submit("first", windowed("COUNT(*)"));
  const std::pair<std::string, std::string_view> cases[] = {
      {"SELECT v AS other FROM (" + windowed("COUNT(*)") + ") WHERE v > 3",
       "Scan(t) Slices WindowAggregate "},
      {windowed("COUNT(*)", "0.3"), "Scan(t) Slices "},
      {windowed("MAX(price)"), "Scan(t) Slices "},
      {windowed("COUNT(*)", "0.05"), "Scan(t) "},
      {windowed("COUNT(*)", "0.1", "WHERE price > 5 AND quantity < 200"), "Scan(t) "},
      {windowed("COUNT(*)", "0.1", "WHERE 200 > quantity AND 5 < price"),
       "Scan(t) Slices WindowAggregate "},
      {"SELECT ticker, COUNT(*) FROM t GROUP BY ticker", "Scan(t) "},
      {"SELECT ticker, COUNT(*) FROM t GROUP BY ticker", "Scan(t) "},
      {trades(999) + windowed("COUNT(*)"), ""}};
  for (int i = 0; const auto& [sql, expected] : cases)
    EXPECT_EQ(reused(node().submit(fmt::format("q{}", ++i), sql)), expected) << sql;
}

TEST_F(OnANode, SharersStillShareAfterACrash) {
  for (const char* name : {"a", "b", "c"}) node().submit(name, into(name, windowed("COUNT(*)")));
  for (uint64_t seed = 0; seed < 10; ++seed) {
    node().run_for(250 + static_cast<int64_t>(seed) * 7);
    crash({.schedule = Schedule::random(seed)});
    node().settle("c");
    EXPECT_EQ(sharers_of(node(), "c", "WindowAggregate"), 3);
  }
  node().run_for(100);
  EXPECT_EQ(reused(node().submit("d", windowed("COUNT(*)"))), "Scan(t) Slices WindowAggregate ");
}

TEST_F(OnANode, ADryRunChangesNothing) {
  node().submit("first", windowed("COUNT(*)"));
  const Verdict verdict = node().start(
      {"second", {"", "CREATE VIEW v AS SELECT 1;" + windowed("SUM(price)")}}, Add, true);
  node().run_for(10);
  EXPECT_EQ(reused(verdict), "Scan(t) Slices ");
  EXPECT_EQ(node()->queries().size(), 1);
  EXPECT_EQ(node()->catalog().size(), 1);
  EXPECT_EQ(node()->status().jobs, 4);
}

TEST_F(OnANode, AnEditKeepsStateAndItsPlaceAmongTheSharers) {
  const auto count = [](std::string_view rest) {
    return into("count", fmt::format("SELECT ticker, COUNT(*) AS n FROM t {}", rest), true);
  };
  node().submit("other", "SELECT * FROM t");
  node().submit("count", count("GROUP BY ticker"));
  node().run_for(1000);
  node().submit("count", count("WHERE price > 0 GROUP BY ticker"), Replace);
  EXPECT_THAT([&] { node().submit("count", count("GROUP BY ticker, price"), Replace); },
              ThrowsMessage<SqlError>(HasSubstr("cannot keep its saved state")));
  EXPECT_EQ(sharers_of(node(), "count", "Scan(t)"), 2);
  node().run_for(1000);
  node().stop("count");
  const QueryStatus query = node()->query("count");
  const uint64_t rows =
      query.position[0].progress.position.offset - query.joining.splits[0].progress.position.offset;
  const auto has = [](uint64_t count) { return HasSubstr(fmt::format(":{}}}", count)); };
  EXPECT_THAT(output_of(storage_, "count"),
              testing::UnorderedElementsAre(has(rows / 2), has((rows + 1) / 2)));
}

TEST_F(OnANode, AFailingExpressionFailsOnlyItsQuery) {
  node().submit("good", into("good", "SELECT `time` FROM t"));
  node().submit("bad", fmt::format("SELECT 1 / (`time` - {}) FROM t", node().now() + 500));
  node().run_for(1000);
  EXPECT_EQ(node()->query("bad").state, QueryState::Failed);
  EXPECT_THAT(node()->query("bad").error, HasSubstr("zero"));
  EXPECT_THAT(node()->query("good").warnings, IsEmpty());
  expect_each_once(output_of(storage_, "good"), 900);
  crash();
  EXPECT_EQ(node()->query("bad").state, QueryState::Failed);
}

TEST_F(OnANode, ABadValueReachesOnlyTheQueriesThatReadIt) {
  node().submit("", fmt::format("CREATE TABLE u (`time` BIGINT, r AS 1 / (`time` - {})) WITH "
                                "('connector' = 'trades', 'rows-per-second' = '1000')",
                                node().now() + 500));
  node().submit("good", into("good", "SELECT `time` FROM u"));
  node().submit("bad", "SELECT r FROM u");
  node().run_for(1000);
  EXPECT_EQ(node()->query("bad").state, QueryState::Failed);
  expect_each_once(output_of(storage_, "good"), 900);
}

TEST_F(OnANode, TheLargestQueryGoesWhenMemoryIsShort) {
  crash({.memory_bytes = 1 << 20});
  node().submit("small", into("small", windowed("COUNT(*)")));
  node().submit("large", "SELECT `time`, MAX(REPEAT(ticker, 100)) FROM t GROUP BY `time`");
  node().run_for(6000);
  EXPECT_THAT(node()->query("large").error, HasSubstr("memory limit"));
  EXPECT_EQ(node()->query("small").state, QueryState::Running);
  EXPECT_LT(node()->status().state_bytes, 1 << 19);
}

std::string behind_valve(const std::string& name) {
  return "CREATE TABLE dam WITH ('connector' = 'valve') AS SELECT * FROM t;" +
         into(name, "SELECT `time` FROM t");
}

TEST_F(OnANode, ABlockedSinkHoldsNobodyBackAndLosesNothing) {
  node().submit("free", into("free", "SELECT `time` FROM t"));
  node().submit("blocked", behind_valve("blocked"));
  node().run_for(300);
  node().connectors.is_shut = true;
  for (int second = 1; second <= 30; ++second) {
    node().run_for(1000);
    if (second > 1) {
      ASSERT_GT(node()->query("free").checkpoint_time, node().now() - 200) << second;
    }
  }
  EXPECT_TRUE(node()->query("blocked").is_cut_off);
  EXPECT_LT(output_of(storage_, "blocked").size(), 1000);
  node().connectors.is_shut = false;
  node().run_for(1000);
  expect_each_once(output_of(storage_, "blocked"), 31'000);
  expect_each_once(output_of(storage_, "free"), 31'000);
}

TEST_F(OnANode, AQueryWhoseSinkNeverTakesARowCanBeCancelled) {
  node().submit("free", into("free", "SELECT `time` FROM t"));
  node().connectors.is_shut = true;
  node().submit("blocked", behind_valve("blocked"));
  node().run_for(2000);
  node().cancel("blocked");
  node().run_for(100);
  EXPECT_EQ(node()->status().jobs, 2);
  expect_each_once(output_of(storage_, "free"), 3000);
}

TEST_F(OnANode, ANamedStreamCarriesEachRowOnceThroughCrashesAndFailures) {
  node().submit("", "CREATE TABLE s (n BIGINT) WITH ('connector' = 'stream')");
  node().submit("reader", into("reader", "SELECT n FROM s"));
  node().submit("writer", "INSERT INTO s SELECT `time` FROM t");
  EXPECT_THROW(node().submit("rival", "INSERT INTO s VALUES (1)"), Conflict);
  for (uint64_t seed = 0; seed < 20; ++seed) {
    node().run_for(90 + static_cast<int64_t>(seed) * 13);
    if (seed % 5 == 1) node().stop(seed % 2 == 0 ? "reader" : "writer");
    crash({.schedule = Schedule::random(seed)});
    node().run_for(150);
    if (seed % 5 == 1) node().submit(seed % 2 == 0 ? "reader" : "writer", "", Resume);
  }
  node().submit(
      "writer",
      fmt::format("INSERT INTO s SELECT `time` + 0 / (`time` - {}) FROM t", node().now() + 250),
      Replace);
  node().run_for(500);
  ASSERT_EQ(node()->query("writer").state, QueryState::Failed);
  node().submit("writer", "INSERT INTO s SELECT `time` FROM t", Replace);
  node().run_for(500);
  expect_each_once(output_of(storage_, "reader"), node().now() - SimulatedJob::kNow - 300);
}

TEST_F(OnANode, AStreamFasterThanItsQuotaOutlivesACrashAndCostsFewCheckpoints) {
  crash({.interval_ms = 60'000});
  node().submit("", "CREATE TABLE s (n BIGINT, pad STRING) WITH ('connector' = 'stream')");
  node().submit("reader", into("reader", "SELECT n FROM s"));
  node().submit("sleeper", "SELECT n FROM s");
  node().submit("writer", "INSERT INTO s SELECT `time`, REPEAT(ticker, 2000) FROM t");
  node().stop("sleeper");
  node().run_for(5000);
  EXPECT_LT(node()->status().checkpoint, 100);
  crash();
  node().run_for(500);
  expect_each_once(output_of(storage_, "reader"), 5'300);
  node().submit("sleeper", "", Resume);
  node().run_for(100);
  EXPECT_THAT(node()->query("sleeper").error, HasSubstr("no longer has the rows"));
}

TEST_F(OnANode, AJoinerSkipsNoWindowOfItsOtherInputs) {
  storage_.write("old.csv", "1000,a\n2000,a\n");
  node().submit(
      "",
      "CREATE TABLE old (`time` BIGINT, ticker STRING, ts AS TO_TIMESTAMP_LTZ(`time`, 3),"
      " WATERMARK FOR ts AS ts) WITH ('connector' = 'filesystem', 'path' = 'old.csv', "
      "'format' = 'csv'); CREATE TABLE s (ticker STRING, ts TIMESTAMP_LTZ(3), WATERMARK "
      "FOR ts AS ts) WITH ('connector' = 'stream'); CREATE VIEW both_ AS SELECT ticker, ts"
      " FROM old UNION ALL SELECT ticker, ts FROM t");
  node().submit("first", windowed("COUNT(*)"));
  node().run_for(250);
  for (const std::string table : {"s", "both_"}) {
    std::string other = windowed("COUNT(*)");
    other.replace(other.find("TABLE t"), 7, "TABLE " + table);
    node().submit(table,
                  into(table, fmt::format("SELECT * FROM ({} UNION ALL {}) WHERE ticker = 'a'",
                                          windowed("COUNT(*)"), other)));
  }
  node().submit("writer", "INSERT INTO s SELECT ticker, ts FROM old");
  node().run_for(500);
  EXPECT_THAT(output_of(storage_, "s"), testing::SizeIs(1));
  EXPECT_THAT(output_of(storage_, "both_"), testing::SizeIs(2));
}

TEST_F(OnANode, TwoRandomTablesAreNotOne) {
  const std::string_view rest =
      "(k BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');";
  node().submit("q", fmt::format("CREATE TABLE a {0} CREATE TABLE b {0}", rest) +
                         into("q", "SELECT a.k FROM a JOIN b ON a.k = b.k"));
  node().run_for(500);
  EXPECT_GT(node()->query("q").rows.read, 90);
  EXPECT_THAT(output_of(storage_, "q"), IsEmpty());
}

TEST_F(OnANode, AViewThatHasLostItsTableCanBeDropped) {
  node().submit("", "CREATE VIEW `my v` AS SELECT * FROM t");
  node().submit("", "DROP TABLE t");
  EXPECT_THAT([&] { node().submit("q", "SELECT * FROM `my v`"); },
              ThrowsMessage<SqlError>(HasSubstr("no table 't'")));
  node().submit("", "DROP VIEW `my v`");
  EXPECT_THAT(node()->catalog(), IsEmpty());
}

TEST_F(OnANode, ALostNodeFileTakesNoStateWithIt) {
  crash({.inline_bytes = 0});
  node().submit("q", windowed("COUNT(*)"));
  node().run_for(250);
  storage_.remove("state/node");
  EXPECT_THAT([&] { crash(); }, ThrowsMessage<RunError>(HasSubstr("is missing")));
  EXPECT_THAT(storage_.files_under("state/layers"), testing::Not(IsEmpty()));
}

TEST_F(OnANode, AKeyedStreamSharesARunningAggregate) {
  node().submit("",
                "CREATE TABLE s (ticker STRING PRIMARY KEY NOT ENFORCED, n BIGINT) WITH "
                "('connector' = 'stream')");
  node().submit("writer",
                "INSERT INTO s SELECT ticker, LEAST(COUNT(*), 400) FROM t GROUP BY ticker");
  node().run_for(300);
  node().submit("reader", into("reader", "SELECT SUM(n) AS total FROM s", true));
  node().run_for(200);
  crash();
  node().run_for(1000);
  EXPECT_THAT(output_of(storage_, "reader"), ElementsAre(R"({"total":800})"));
}

TEST_F(OnANode, AMoveIsSeenByNobody) {
  crash({.mover = [](Workload& load) {
    for (Work& work : load.works)
      work.workers = work.can_move ? std::vector{1 - work.workers[0]} : work.workers;
  }});
  node().submit("q", windowed("COUNT(*)"));
  const std::shared_ptr<ResultFeed> feed = node()->results("q");
  const std::vector<size_t> workers = node()->query("q").steps.back().workers;
  node().run_for(1550);
  const QueryStatus query = node()->query("q");
  EXPECT_NE(query.steps.back().workers, workers);
  EXPECT_EQ(sharers_of(node(), "q", "WindowAggregate"), 1);
  EXPECT_EQ(query.rows.written, 30);
  EXPECT_EQ(feed->end(), 30);
}

TEST_F(OnANode, AFiniteQueryFinishesOnce) {
  node().submit("few", into("few", "SELECT `time` FROM t LIMIT 5"));
  node().run_for(300);
  crash();
  node().run_for(300);
  EXPECT_EQ(node()->query("few").state, QueryState::Finished);
  EXPECT_EQ(output_of(storage_, "few").size(), 5);
  EXPECT_EQ(node()->status().jobs, 0);
}

TEST_F(OnANode, AQueryKeepsTheTablesThatItWasSubmittedWith) {
  node().submit("", "CREATE VIEW v AS SELECT `time` FROM t; CREATE TEMPORARY VIEW w AS SELECT 1");
  node().submit("q", into("q", "SELECT * FROM v"));
  node().submit("", "DROP VIEW v; DROP TABLE t");
  crash();
  node().run_for(500);
  EXPECT_THAT(node()->catalog(), IsEmpty());
  expect_each_once(output_of(storage_, "q"), 300);
}

TEST_F(OnANode, AFullDiskOnlyDelaysCheckpoints) {
  node().submit("q", windowed("COUNT(*)"));
  storage_.fill_disk();
  node().run_for(2500);
  EXPECT_THAT(node()->status().trouble, HasSubstr("no space"));
  storage_.restart();
  node().run_for(1500);
  EXPECT_GT(node()->query("q").checkpoint_time, node().now() - 200);
}

}  // namespace
}  // namespace weir
