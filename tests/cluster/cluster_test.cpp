#include <fmt/core.h>

#include "cluster/applicant.h"
#include "tests/cluster/simulated_cluster.h"
#include "tests/engine/recovery_cases.h"
#include "tests/node/simulated_node.h"
#include "weir/weir.h"

namespace weir {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Not;
using testing::Pair;
using testing::SizeIs;

class Cluster : public testing::Test {
 protected:
  static std::string counts(const std::string& name) {
    return trades() + into(name, windowed("COUNT(*)"));
  }

  // With a key for each row, so that every shard has some.
  static std::string times(const std::string& name) {
    return trades() + into(name, "SELECT DISTINCT `time` FROM t");
  }

  void expect_whole(const std::string& name, size_t least) {
    cluster.stop(name);
    expect_each_once(output_of(storage, name), least);
  }

  size_t leader_of(const std::string& name) {
    const std::vector<Placement> placement = cluster.query(name).placement;
    return std::ranges::find(placement, true, &Placement::is_leader)->node.back() - '0';
  }

  std::string state_of(size_t node) {
    const std::vector<MemberStatus> members =
        cluster[cluster.awake()[0]]->status().cluster->members;
    return std::ranges::find(members, SimulatedCluster::name_of(node), &MemberStatus::name)->state;
  }

  MemoryStorage storage;
  MemoryStorage other_files;
  SimulatedCluster cluster{storage, {.least_shards = 8}};
};

TEST_F(Cluster, ANewNodeTakesItsShareWhileTheQueryRuns) {
  cluster.start_all(1);
  cluster.submit("q", times("q"));
  cluster.start(1, 3);
  cluster.run_for(1'000);
  EXPECT_THAT(cluster.placement("q"), ElementsAre(Pair("node-0", 256), Pair("node-1", 768)));
  EXPECT_EQ(cluster.query("q").generation, 1);
  expect_whole("q", 1'000);
  EXPECT_THAT(cluster.warnings, IsEmpty());
}

TEST_F(Cluster, ADrainedNodeCanBeKilledUnnoticed) {
  cluster.start_all(3);
  cluster.submit("q", times("q"));
  cluster.run_for(300);
  const size_t leader = leader_of("q");
  cluster[0]->drain(SimulatedCluster::name_of(leader), false);
  EXPECT_TRUE(cluster.run_until([&] { return state_of(leader) == "drained"; }, 2'000));
  cluster.kill(leader);
  cluster.run_for(1'000);
  EXPECT_THAT(cluster.placement("q"), AllOf(SizeIs(2), Each(Pair(testing::_, 512))));
  EXPECT_EQ(cluster.query("q").generation, 1);
  expect_whole("q", 1'300);
  EXPECT_THAT(cluster.warnings, IsEmpty());
}

TEST_F(Cluster, TheLastNodeThatCanRunAQueryCannotBeDrained) {
  cluster.start_all(1);
  cluster.submit("q", times("q"));
  EXPECT_THROW(cluster[0]->drain("node-0", false), Conflict);
  EXPECT_THROW(cluster[0]->drain("node-7", false), Conflict);
}

TEST_F(Cluster, NoNodeIsDrainedTowardOneThatIsOutOfReach) {
  cluster.start_all(2);
  cluster.submit("q", times("q"));
  cluster.kill(1);
  cluster.run_for(50);
  EXPECT_THROW(cluster[0]->drain("node-0", false), Conflict);
}

TEST_F(Cluster, AQueryThatDidNotTouchTheLostCoordinatorGoesOn) {
  cluster.start_all(1);
  cluster.submit("touched", times("touched"), 1);
  cluster.start(1);
  cluster.run_for(100);
  // With a table that it could share, it would depend on the other.
  std::string spared = times("spared");
  cluster.submit("spared", spared.replace(spared.find("'2'"), 3, "'3'"), 1);
  cluster.run_for(300);
  ASSERT_THAT(cluster.placement("spared"), ElementsAre(Key("node-1")));
  cluster.kill(0);
  cluster.run_for(SimulatedCluster::kTimeoutMs + 300);
  EXPECT_EQ(cluster.query("spared").generation, 1);
  EXPECT_EQ(cluster.query("touched").generation, 2);
  EXPECT_THAT(cluster.placement("touched"), ElementsAre(Pair("node-1", 1024)));
  expect_whole("spared", 800);
  expect_whole("touched", 800);
}

TEST_F(Cluster, ALeaderThatWakesUpDeposedCommitsNothingAndLeavesNothing) {
  cluster.start_all(3);
  cluster.submit("q", times("q"));
  cluster.run_for(300);
  SimulatedCluster::Process& sleeper = cluster[leader_of("q")];
  sleeper.port.is_frozen = true;
  cluster.run_for(1'000);
  sleeper.port.is_frozen = false;
  cluster.run_for(1'000);
  EXPECT_THAT(cluster.warnings, Contains(HasSubstr("out of touch for too long")));
  EXPECT_THAT(cluster.placement("q"), SizeIs(3));
  expect_whole("q", 2'300);
  EXPECT_THAT(storage.files_under("out"), Each(Not(HasSubstr("/."))));
}

TEST_F(Cluster, AllNodesLeaveAndComeBack) {
  cluster.start_all(3);
  cluster.submit("q", times("q"));
  for (const size_t node : cluster.awake()) cluster.ask_to_leave(node);
  EXPECT_TRUE(cluster.run_until([&] { return cluster.awake().empty(); }, 1'000));
  EXPECT_THAT(cluster.warnings, IsEmpty());
  cluster.start_all(2);
  cluster.run_for(1'000);
  expect_whole("q", 1'000);
}

TEST_F(Cluster, AQueryIsReplacedResumedAndCancelled) {
  cluster.start_all(2);
  cluster.submit("q", times("q"));
  EXPECT_THROW(cluster.submit("q", times("q")), Conflict);
  EXPECT_THROW(cluster.submit({"q", {"", counts("q")}}, Intent::Replace), SqlError);
  cluster.submit({"q", {"", times("q") + "-- edited"}}, Intent::Replace);
  EXPECT_THAT(cluster.query("q").spec.script.text, HasSubstr("edited"));
  cluster.stop("q");
  cluster.run_for(500);
  EXPECT_EQ(state_of(0), "standby");
  cluster.submit({"q"}, Intent::Resume);
  cluster.run_for(100);
  cluster[1]->cancel("q");
  cluster.run_for(100);
  EXPECT_THAT(cluster[0]->queries(), IsEmpty());
  EXPECT_THAT(storage.files_under("state"), IsEmpty());
  expect_each_once(output_of(storage, "q"), 600);
}

TEST_F(Cluster, ABadRowFailsItsQueryAlone) {
  cluster.start_all(3);
  cluster.submit("good", times("good"));
  cluster.submit("bad",
                 trades() + fmt::format("SELECT 1 / (MAX(`time`) - {}) FROM t GROUP BY `time`",
                                        cluster.now() + 300));
  cluster.run_for(600);
  EXPECT_EQ(cluster.query("bad").state, QueryState::Failed);
  EXPECT_THAT(cluster.query("bad").error, HasSubstr("zero"));
  EXPECT_EQ(cluster.query("good").generation, 1);
}

TEST_F(Cluster, ABorrowerKeepsSharingThroughMovesAndOutlivesItsLender) {
  cluster.start_all(2);
  cluster.submit("lender", counts("lender"));
  const Verdict verdict = cluster.submit("borrower", counts("borrower"));
  EXPECT_EQ(verdict.steps[0].sharers, 1);
  cluster.start(2);
  cluster.run_for(300);
  for (const size_t node : {0, 1}) {
    cluster[0]->drain(SimulatedCluster::name_of(node), false);
    cluster.run_for(1'000);
  }
  EXPECT_THAT(cluster.placement("borrower"), ElementsAre(Key("node-2")));
  EXPECT_EQ(cluster.query("borrower").generation, 1);
  EXPECT_THAT(cluster.query("borrower").steps[0].details, HasSubstr("reused from 'lender'"));
  cluster[0]->cancel("lender");
  cluster.run_for(1'000);
  EXPECT_TRUE(cluster.query("borrower").is_cut_off);
  cluster.stop("borrower");
  EXPECT_THAT(output_of(storage, "borrower"),
              AllOf(SizeIs(testing::Ge(62)), Each(HasSubstr(":50}"))));
}

TEST_F(Cluster, ASmallQueryWithATargetGetsOneSlot) {
  cluster.start_all(3);
  const Verdict verdict =
      cluster.submit({.name = "q", .script = {"", counts("q")}, .latency_ms = 500});
  EXPECT_FALSE(verdict.refusal);
  cluster.run_for(300);
  EXPECT_THAT(cluster.placement("q"), SizeIs(1));
  cluster.run_for(10'000);
  for (const size_t node : cluster.awake()) EXPECT_EQ(cluster[node]->reservations(), 0);
}

TEST_F(Cluster, TwoRequestsForOneNameAdmitOne) {
  cluster.start_all(2);
  const auto first = cluster[0]->apply({"q", {"", times("q")}}, Intent::Add, false);
  const auto second = cluster[1]->apply({"q", {"", times("q")}}, Intent::Add, false);
  cluster.run_for(100);
  cluster[0]->decide(*first);
  EXPECT_THROW(cluster[1]->decide(*second), Conflict);
}

TEST_F(Cluster, ATableHasOneReaderWhereItsOrderMatters) {
  for (const char* file : {"1", "2", "3"}) storage.write(std::string("in/") + file, "1,1\n");
  cluster.start_all(2);
  const auto nodes_that_read = [&](const std::string& statement) {
    // The generator keeps it running.
    cluster.submit("q", trades() +
                            "CREATE TABLE f (k INT, v BIGINT) WITH ('connector' = 'filesystem', "
                            "'path' = 'in', 'format' = 'csv');"
                            "CREATE TABLE s (k INT, v BIGINT) WITH ('connector' = 'stream');"
                            "CREATE TABLE b (k INT, v BIGINT) WITH ('connector' = 'blackhole');"
                            "INSERT INTO b SELECT price, `time` FROM t;" +
                            statement);
    cluster.run_for(300);
    size_t nodes = 0;
    for (const Step& step : cluster.query("q").steps) {
      if (step.role == JobOperator::Role::Source) nodes = std::max(nodes, step.nodes.size());
    }
    cluster[0]->cancel("q");
    cluster.settle("q");
    return nodes;
  };
  EXPECT_EQ(nodes_that_read("INSERT INTO b SELECT k, SUM(v) FROM f GROUP BY k"), 2);
  EXPECT_EQ(nodes_that_read("INSERT INTO b SELECT k, LAST_VALUE(v) FROM f GROUP BY k"), 1);
  EXPECT_EQ(nodes_that_read("INSERT INTO b SELECT * FROM f LIMIT 2"), 1);
  EXPECT_EQ(nodes_that_read("INSERT INTO s SELECT * FROM f"), 1);
}

TEST_F(Cluster, AQueryKeepsToItsNumberOfNodesThroughDrainsAndLosses) {
  cluster.start_all(4);
  cluster.submit("q", times("q"), 2);
  // Before the sizes of slots are known, they move one by one.
  const size_t drained = leader_of("q");
  cluster[0]->drain(SimulatedCluster::name_of(drained), false);
  cluster.run_for(1'000);
  EXPECT_THAT(cluster.placement("q"), SizeIs(2));

  const size_t last = leader_of("q");
  for (const size_t node : cluster.awake()) {
    if (node != last) cluster.kill(node);
  }
  cluster.run_for(1'000);
  EXPECT_THAT(cluster.placement("q"), SizeIs(1));
  cluster.start(4);
  cluster.start(5);
  cluster.run_for(1'000);
  EXPECT_THAT(cluster.placement("q"), AllOf(SizeIs(2), Each(Pair(testing::_, 512))));
  expect_whole("q", 3'000);
}

TEST_F(Cluster, AReaderThatHasEndedWaitsForANewcomerToExpectIt) {
  storage.write("in/1", "1\n");
  cluster.wires.most_delay_ns = 5 * kNanosPerMilli;
  cluster.start_all(1);
  cluster.submit("q", trades() +
                          "CREATE TABLE f (k BIGINT) WITH ('connector' = 'filesystem', "
                          "'path' = 'in', 'format' = 'csv');" +
                          into("q", "SELECT DISTINCT k FROM f UNION ALL SELECT `time` FROM t"));
  for (size_t node = 1; node < 5; ++node) {
    cluster.start(node);
    cluster.run_for(500);
  }
  EXPECT_THAT(cluster.placement("q"), SizeIs(5));
  cluster.stop("q");
  EXPECT_THAT(cluster.warnings, IsEmpty());
}

TEST_F(Cluster, ANodeThatCannotWriteTheSinkIsLeftOut) {
  other_files.write("out/q", "a file");
  cluster.start_all(1);
  cluster.submit("q", times("q"));
  cluster.start(1, 1, {.own_files = &other_files});
  cluster.run_for(1'000);
  EXPECT_THAT(cluster.warnings, ElementsAre(HasSubstr("without node node-1")));
  expect_whole("q", 1'000);
}

TEST_F(Cluster, NodesMayDifferInWhetherTheyShare) {
  cluster.start_all(1);
  cluster.submit("lender", counts("lender"));
  cluster.submit("borrower", counts("borrower"));
  cluster.start(1, 1, {.shares = false});
  cluster.run_for(300);
  cluster[0]->drain("node-0", false);
  cluster.run_for(2'000);
  for (const char* name : {"borrower", "lender"}) {
    EXPECT_THAT(cluster.placement(name), ElementsAre(Key("node-1")));
    cluster.stop(name);
    EXPECT_THAT(output_of(storage, name), SizeIs(testing::Ge(40)));
  }
  EXPECT_THAT(cluster.warnings, IsEmpty());
}

TEST_F(Cluster, ANodeThatLacksAFileIsLeftOut) {
  for (const char* file : {"1", "2", "3", "4"}) {
    storage.write(std::string("in/") + file, file);
    if (*file <= '2') other_files.write(std::string("in/") + file, file);
  }
  cluster.start_all(1);
  cluster.submit("endless", trades() +
                                "CREATE TABLE f (k BIGINT) WITH ('connector' = 'filesystem', "
                                "'path' = 'in', 'format' = 'csv');" +
                                into("endless", "SELECT k FROM f UNION ALL SELECT `time` FROM t"));
  cluster.start(1, 1, {.own_files = &other_files});
  cluster.run_for(1'000);
  EXPECT_THAT(cluster.warnings,
              ElementsAre(AllOf(HasSubstr("without node node-1"), HasSubstr("lacks some"))));
  EXPECT_EQ(cluster.query("endless").state, QueryState::Running);
  EXPECT_THAT(cluster.placement("endless"), ElementsAre(Key("node-0")));
}

TEST(ClusterWithPlugins, AQueryRunsOnlyWhereItsComponentIs) {
  App app;
  app.function("twice", [](int64_t n) { return 2 * n; });
  MemoryStorage storage;
  SimulatedCluster cluster(storage, {.app = detail::graph_of(app)});
  for (size_t node = 0; node < 3; ++node) cluster.start(node, 1, {.lacks_app = node == 2});
  cluster.run_for(50);
  cluster.submit("with", trades() + "SELECT DISTINCT twice(`time`) FROM t");
  cluster.submit("without", trades() + "SELECT DISTINCT `time` FROM t");
  cluster.run_for(300);
  EXPECT_THAT(cluster.placement("with"), ElementsAre(Key("node-0"), Key("node-1")));
  EXPECT_THAT(cluster.placement("without"), SizeIs(3));
  cluster.kill(0);
  cluster.kill(1);
  cluster.run_for(1'000);
  EXPECT_EQ(cluster.query("without").state, QueryState::Running);
  EXPECT_THAT(cluster.query("with").diagnosis.hint, HasSubstr("same plugins"));
  cluster.start(3);
  cluster.run_for(1'000);
  EXPECT_THAT(cluster.placement("with"), ElementsAre(Key("node-3")));
}

}  // namespace
}  // namespace weir
