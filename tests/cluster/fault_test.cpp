// Runs queries on five simulated nodes through random faults, joins and drains, and compares what
// they commit with one node's run that has none.
//
// WEIR_CLUSTER_SEEDS is how many seeds each case gets, and WEIR_CLUSTER_SEED the first of them.
#include <fmt/core.h>

#include "base/unavailable.h"
#include "tests/cluster/simulated_cluster.h"
#include "tests/engine/recovery_cases.h"
#include "tests/engine/seeds.h"
#include "tests/node/simulated_node.h"

namespace weir {
namespace {

constexpr size_t kNodes = 5;
constexpr int64_t kTimeoutMs = SimulatedCluster::kTimeoutMs;

using Tally = std::map<std::string, int64_t>;

ClusterSetup random_setup(uint64_t seed, GraphPtr app = {}) {
  Random random(seed);
  constexpr size_t kShards[] = {2, 3, 5, 8, 24};
  constexpr size_t kInlineBytes[] = {0, 200, 64 << 10};
  return {Schedule::random(seed),        random.between(10, 200),       kShards[random.below(5)],
          kInlineBytes[random.below(3)], random.between(1'000, 20'000), std::move(app)};
}

// Slow enough that faults strike while its queues are full.
ClusterSetup slowed(ClusterSetup setup) {
  setup.schedule.chunk_bytes = 64;
  setup.least_shards = std::min<size_t>(setup.least_shards, 5);
  setup.step_ns = 50'000;
  return setup;
}

class Mischief {
 public:
  Mischief(SimulatedCluster& cluster, MemoryStorage& storage, Tally& tally)
      : cluster_(cluster), random_(cluster.random), tally_(tally) {
    for (size_t count = 1 + random_.below(kNodes); count-- > 0;) start(count);
    cluster_.run_for(50);
    cluster_.on_turn = [this, &storage, changes = uint64_t{0}]() mutable {
      if (std::exchange(changes, storage.changes()) == storage.changes() || !random_.one_in(4))
        return;
      for (const auto& [path, content] : committed_files(storage, "out"))
        EXPECT_EQ(seen_.try_emplace(path, content).first->second, content)
            << path << " has changed";
    };
  }

  // With `is_gentle`, nodes only come and go in good order.
  void run_for(int64_t millis, bool is_gentle) {
    cluster_.wires.most_delay_ns = random_.one_in(3) ? 5 * kNanosPerMilli : 200'000;
    cluster_.ensemble.most_watch_delay_ns = random_.between(1, 30) * kNanosPerMilli;
    cluster_.ensemble.calls_per_doubt = !is_gentle && random_.one_in(3) ? 10 : 0;
    const int64_t longest_pause_ms = random_.between(50, 3 * kTimeoutMs);
    for (const Timestamp end = cluster_.now() + millis; cluster_.now() < end;) {
      try {
        is_gentle || random_.one_in(3) ? change_members() : strike();
      } catch (const Conflict&) {     // NOLINT(bugprone-empty-catch): it was the last node.
      } catch (const Unavailable&) {  // NOLINT(bugprone-empty-catch): the user would ask again.
      }
      cluster_.run_for(random_.between(1, longest_pause_ms));
    }
    mend();
    cluster_.ensemble.calls_per_doubt = 0;
    // Those that are leaving may be all that are left.
    start(kNodes);
  }

  void expect_all_kept(const MemoryStorage& storage) const {
    const FileContents files = committed_files(storage, "out");
    EXPECT_TRUE(std::ranges::includes(files, seen_)) << "a committed file has changed or gone";
  }

 private:
  void start(size_t node) {
    cluster_.start(node, 1 + random_.below(3));
    cluster_[node].pace = random_.one_in(2) ? 1 : 1 + random_.below(10);
  }

  void change_members() {
    const size_t node = random_.below(kNodes);
    if (!cluster_.is_up(node)) {
      ++tally_["joins"];
      return start(node);
    }
    if (cluster_[node].port.is_frozen) return;
    if (random_.one_in(3)) {
      ++tally_["shut-downs"];
      return cluster_.ask_to_leave(node);
    }
    const bool is_undone = random_.one_in(3);
    cluster_[node]->drain(SimulatedCluster::name_of(node), is_undone);
    tally_["drains"] += !is_undone;
  }

  void strike() {
    const size_t node = random_.below(kNodes);
    if (!cluster_.is_up(node)) return start(node);
    SimulatedCluster::Process& process = cluster_[node];
    const auto part_from = [&](size_t other) {
      cluster_.wires.part(SimulatedCluster::name_of(node), SimulatedCluster::name_of(other));
    };
    const std::pair<const char*, std::function<void()>> faults[] = {
        {"crashes", [&] { cluster_.kill(node, random_.one_in(2)); }},
        {"freezes", [&] { process.port.is_frozen = true; }},
        {"broken connections", [&] { process.port.reset_one(); }},
        {"partitions", [&] { part_from(random_.below(kNodes)); }},
        {"isolations",
         [&] {
           for (size_t other = 0; other < kNodes; ++other) part_from(other);
           process.directory.is_cut_off = !random_.one_in(4);
         }},
        {"nodes without ZooKeeper", [&] { process.directory.is_cut_off = true; }},
        {"expired leases", [&] { process.directory.expire(); }},
        {"ZooKeeper outages", [&] { cluster_.ensemble.is_down = true; }}};
    if (random_.one_in(2)) mend();
    const auto& [name, inflict] = faults[random_.below(std::size(faults))];
    ++tally_[name];
    inflict();
  }

  void mend() {
    cluster_.wires.heal();
    cluster_.ensemble.is_down = false;
    for (size_t node = 0; node < kNodes; ++node) {
      if (cluster_.is_up(node))
        cluster_[node].port.is_frozen = cluster_[node].directory.is_cut_off = false;
    }
  }

  SimulatedCluster& cluster_;
  Random& random_;
  Tally& tally_;
  FileContents seen_;
};

// As the node that came last sees it.
bool await_state(SimulatedCluster& cluster, const std::string& name, QueryState state) {
  const auto is_there = [&] {
    return std::ranges::any_of(cluster[kNodes]->queries(), [&](const QueryStatus& query) {
      return query.spec.name == name && (query.state == state || query.state == QueryState::Failed);
    });
  };
  return cluster.run_until(is_there, 30'000) && cluster[kNodes]->query(name).state == state;
}

std::string story_of(SimulatedCluster& cluster, const std::string& name) {
  const QueryStatus query = cluster[kNodes]->query(name);
  return fmt::format("{} in generation {} at checkpoint {}, with {} rows read. {} {}",
                     name_of(query.state), query.generation, query.checkpoint, query.rows.read,
                     query.diagnosis.text, testing::PrintToString(cluster.warnings));
}

void stop_in_the_end(SimulatedCluster& cluster, const std::string& name) {
  cluster[kNodes]->stop(name);
  EXPECT_TRUE(await_state(cluster, name, QueryState::Stopped));
}

void for_each_seed(const std::string& test, const std::function<void(uint64_t, Tally&)>& run,
                   uint64_t usual_seeds) {
  const uint64_t first = from_environment("WEIR_CLUSTER_SEED", 0);
  const uint64_t count = from_environment("WEIR_CLUSTER_SEEDS", usual_seeds);
  Tally tally;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const std::string replay = fmt::format(
        "to replay: WEIR_CLUSTER_SEED={} WEIR_CLUSTER_SEEDS=1 "
        "build/release/test_bin/simulated_jobs_test --gtest_filter='*Cluster*{}'\n",
        seed, test);
    const LastWords last_words(replay);
    try {
      run(seed + stable_hash(test), tally);
    } catch (...) {
      ADD_FAILURE() << render_failure(std::current_exception());
    }
    ASSERT_FALSE(testing::Test::HasFailure()) << replay;
  }
  if (count <= usual_seeds) return;
  fmt::print("{}: {} seeds", test, count);
  for (const auto& [name, times] : tally) fmt::print(", {} {}", times, name);
  fmt::print("\n");
}

// `script` writes the input too. With its flag, the input is to last for a while.
void compare_with_one_node(const std::function<std::string(MemoryStorage&, bool)>& script,
                           const ClusterSetup& setup, bool is_endless, Tally& tally) {
  MemoryStorage alone;
  CheckpointedJob reference(alone, script(alone, false),
                            {.schedule = {.workers = 1}, .state_path = "", .app = setup.app});
  if (is_endless) reference.run_for(500);
  ASSERT_TRUE(is_endless ? reference.stop() : reference.run_to_end());

  MemoryStorage storage;
  SimulatedCluster cluster(storage, setup);
  Mischief mischief(cluster, storage, tally);
  const size_t most_nodes = cluster.random.one_in(4) ? 1 + cluster.random.below(3) : 0;
  ASSERT_FALSE(cluster.submit("q", script(storage, true), most_nodes).refusal);
  mischief.run_for(cluster.random.between(500, 4'000), cluster.random.one_in(3));
  if (is_endless) {
    cluster.run_for(5'000);
    stop_in_the_end(cluster, "q");
  }
  ASSERT_TRUE(await_state(cluster, "q", is_endless ? QueryState::Stopped : QueryState::Finished))
      << story_of(cluster, "q");
  EXPECT_EQ(table_in(committed_files(storage, "out")), table_in(committed_files(alone, "out")))
      << testing::PrintToString(cluster.warnings);
  mischief.expect_all_kept(storage);
  tally["restarts"] += cluster[kNodes]->query("q").generation - 2;
}

class ClusterFaults : public testing::TestWithParam<RecoveryCase> {};

TEST_P(ClusterFaults, LeaveNoTrace) {
  const RecoveryCase& tested = GetParam();
  const auto run = [&](uint64_t seed, Tally& tally) {
    const bool is_paced = seed % 2 == 0;
    const auto script = [&](MemoryStorage& storage, bool lasts) {
      return tested.script(storage, seed,
                           lasts && is_paced ? ", 'source.rows-per-second' = '50'" : "",
                           seed % 3 == 0 ? ", 'sink.rolling-policy.file-size' = '1kb'" : "");
    };
    const ClusterSetup setup = random_setup(seed, tested.app);
    compare_with_one_node(script, is_paced ? setup : slowed(setup), tested.is_endless(), tally);
  };
  for_each_seed("/" + tested.name, run, 2);
}

std::vector<RecoveryCase> cases_with_files() {
  std::vector<RecoveryCase> cases = recovery_cases();
  std::erase_if(cases, [](const RecoveryCase& one) {
    return one.output != RecoveryCase::Output::Appends &&
           one.output != RecoveryCase::Output::Changes;
  });
  return cases;
}

INSTANTIATE_TEST_SUITE_P(Each, ClusterFaults, testing::ValuesIn(cases_with_files()),
                         testing::PrintToStringParamName());

// A table with a pace has one reader, so these last by being read a row at a time.
TEST(ClusterFaultsWith, TablesOfManyFiles) {
  const auto run = [](uint64_t seed, Tally& tally) {
    const auto script = [&](MemoryStorage& storage, bool) {
      Random random(seed);
      std::string sql;
      for (const char* table : {"a", "b"}) {
        for (uint64_t file = 2 + random.below(7); file-- > 0;) {
          std::string rows;
          for (int64_t ms = 0, left = random.between(0, 150); left-- > 0;)
            rows += fmt::format("{},{}\n", random.below(20), ms += random.between(1, 20));
          storage.write(fmt::format("input/{}/{}.csv", table, file), rows);
        }
        sql += fmt::format(
            "CREATE TABLE {0} (k INT, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts "
            "AS ts - INTERVAL '0.001' SECOND) "
            "WITH ('connector' = 'filesystem', 'path' = 'input/{0}', 'format' = 'csv');\n"
            "CREATE VIEW by_{0} AS SELECT window_start, window_end, k, COUNT(*) AS n FROM "
            "TUMBLE(TABLE {0}, DESCRIPTOR(ts), "
            "INTERVAL '0.1' SECOND) GROUP BY window_start, window_end, k;\n",
            table);
      }
      return sql + into("q",
                        "SELECT x.k, x.n, y.n AS m FROM by_a x FULL JOIN by_b y ON x.k = y.k AND "
                        "x.window_start = y.window_start "
                        "AND x.window_end = y.window_end UNION ALL SELECT a.k, a.ms, b.ms FROM a "
                        "JOIN b ON a.k = b.k AND "
                        "b.ts BETWEEN a.ts AND a.ts + INTERVAL '0.02' SECOND");
    };
    ClusterSetup setup = slowed(random_setup(seed));
    setup.schedule.batch_rows = 1 + seed % 3;
    compare_with_one_node(script, setup, false, tally);
  };
  for_each_seed("TablesOfManyFiles", run, 5);
}

TEST(ClusterFaultsWith, AGeneratorOfSeveralReaders) {
  const auto run = [](uint64_t seed, Tally& tally) {
    const auto script = [&](MemoryStorage&, bool) {
      return fmt::format(
                 "CREATE TABLE t (`time` TIMESTAMP(3), ticker STRING, price INT, WATERMARK FOR "
                 "`time` AS `time` - INTERVAL '0.01' SECOND) WITH ('connector' = 'trades', "
                 "'start-time' = '0', 'rows-per-second' = '20000', 'number-of-rows' = '{}', "
                 "'tickers' = '3', 'values' = 'varied', 'disorder' = '9 ms');\n",
                 Random(seed).below(60'000)) +
             into("q",
                  "SELECT window_end, ticker, COUNT(*) AS n, SUM(price) AS total FROM TUMBLE(TABLE "
                  "t, DESCRIPTOR(`time`), INTERVAL '0.3' SECOND) GROUP BY window_start, "
                  "window_end, ticker");
    };
    ClusterSetup setup = slowed(random_setup(seed));
    setup.schedule.batch_rows = 3;
    compare_with_one_node(script, setup, false, tally);
  };
  for_each_seed("AGeneratorOfSeveralReaders", run, 3);
}

// Whatever is shared, and whoever is cut off, every window has all its rows, and comes once.
TEST(ClusterFaultsWith, SharedAndNamedStreams) {
  const auto run = [](uint64_t seed, Tally& tally) {
    MemoryStorage storage;
    ClusterSetup setup = random_setup(seed);
    setup.least_shards = std::min<size_t>(setup.least_shards, 5);
    setup.step_ns = 2'000;
    SimulatedCluster cluster(storage, setup);
    Mischief mischief(cluster, storage, tally);
    const std::string tables =
        trades(100) + "CREATE TABLE s (n BIGINT) WITH ('connector' = 'stream');\n";
    const auto counts = [](std::string_view having) {
      return fmt::format(
          "SELECT window_end, ticker, COUNT(*) AS n FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL "
          "'0.1' SECOND) "
          "GROUP BY window_start, window_end, ticker HAVING COUNT(*) > {}",
          having);
    };
    cluster.submit("lender", tables + into("lender", counts("0")));
    cluster.submit("reader", tables + into("reader", "SELECT n FROM s"));
    cluster.submit("writer", tables + "INSERT INTO s SELECT `time` / 10 FROM t");
    for (const char* name : {"first", "second"}) {
      cluster.run_for(cluster.random.between(0, 200));
      EXPECT_GT(cluster.submit(name, tables + into(name, counts("1"))).steps[0].sharers, 0);
    }
    mischief.run_for(cluster.random.between(500, 3'000), cluster.random.one_in(2));
    cluster.run_for(4'000);
    const Timestamp end = cluster.now();
    for (const char* name : {"first", "lender", "second", "reader"}) {
      ASSERT_TRUE(await_state(cluster, name, QueryState::Running))
          << testing::PrintToString(cluster.warnings);
      tally["borrowers that went on sharing"] +=
          name[0] == 'f' && !cluster[kNodes]->query(name).is_cut_off;
      stop_in_the_end(cluster, name);
    }
    const auto least = static_cast<size_t>(end - SimulatedJob::kNow - 3'000);
    expect_each_once(output_of(storage, "reader"), least / 10);
    const Lines all = output_of(storage, "lender");
    EXPECT_THAT(all, testing::Each(testing::EndsWith(":5}")));
    EXPECT_EQ(std::ranges::adjacent_find(all), all.end());
    for (const char* name : {"first", "second"}) {
      Lines rows = output_of(storage, name);
      ASSERT_GE(rows.size(), least / 50) << testing::PrintToString(cluster.warnings);
      std::erase_if(rows, [&](const std::string& row) { return row > all.back(); });
      EXPECT_FALSE(std::ranges::search(all, rows).empty())
          << name << testing::PrintToString(cluster.warnings);
    }
  };
  for_each_seed("SharedAndNamedStreams", run, 5);
}

}  // namespace
}  // namespace weir
