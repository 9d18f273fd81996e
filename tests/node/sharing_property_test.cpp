// Random queries come to a node and go, through crashes. Each must give what it would by itself, on
// a file of the rows from its recorded position to its last.
//
// WEIR_NODE_SEEDS is how many seeds there are, and WEIR_NODE_SEED the first of them.
#include <cstdlib>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "tests/node/simulated_node.h"

namespace weir {
namespace {

// Disorder is beyond the watermark's delay, so some rows are late.
constexpr std::string_view kColumns =
    "(`time` BIGINT, ticker STRING, price INT, quantity INT, ts AS TO_TIMESTAMP_LTZ(`time`, 3),"
    " WATERMARK FOR ts AS ts - INTERVAL '0.02' SECOND)";
constexpr int64_t kRate = 500;

std::string generator(std::string_view more) {
  return fmt::format(
      "CREATE TABLE t {} WITH ('connector' = 'trades', 'rows-per-second' = '{}', 'values' = "
      "'varied', 'tickers' = '5', 'disorder' = '45 ms', 'start-time' = '{}', {});\n",
      kColumns, kRate, SimulatedJob::kNow, more);
}

struct Shape {
  std::string select;  // Over t. A window's start is the column `s`.
  bool has_windows = true;
  bool updates = false;
};

Shape random_shape(Random& random) {
  const auto pick = [&](std::initializer_list<std::string_view> choices) {
    return choices.begin()[random.below(choices.size())];
  };
  const auto windows = [&] {
    return fmt::format(fmt::runtime(pick({"TUMBLE({}'0.05' SECOND)", "TUMBLE({}'0.1' SECOND)",
                                          "HOP({}'0.05' SECOND, INTERVAL '0.15' SECOND)",
                                          "HOP({}'0.02' SECOND, INTERVAL '0.1' SECOND)",
                                          "CUMULATE({}'0.05' SECOND, INTERVAL '0.2' SECOND)"})),
                       "TABLE t, DESCRIPTOR(ts), INTERVAL ");
  };
  const std::string_view filter =
      pick({"", "", "WHERE price > 30000", "WHERE 30000 < price", "WHERE quantity < 700"});
  const auto counted = [&](const std::string& from) {
    return fmt::format(
        "SELECT window_start AS s, window_end AS e, ticker, {} AS v FROM {} {} GROUP BY "
        "window_start, window_end, ticker",
        pick({"COUNT(*)", "COUNT(*)", "SUM(price)", "MAX(quantity)",
              "SUM(price % 7 * quantity) + COUNT(*)", "COUNT(DISTINCT price % 5)"}),
        from, filter);
  };
  const std::string from = windows();
  switch (random.below(9)) {
    case 0:
      return {fmt::format("SELECT `time`, {} AS v FROM t {}",
                          pick({"price", "price + quantity", "ticker"}), filter),
              false};
    case 1:
      return {fmt::format("SELECT ticker, SUM(quantity) AS v FROM t {} GROUP BY ticker", filter),
              false, true};
    case 2: return {fmt::format("SELECT * FROM ({}) WHERE v > 2", counted(from))};
    case 3:
      return {
          fmt::format("SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY s, e ORDER BY v "
                      "DESC, ticker) AS n FROM ({})) WHERE n <= 2",
                      counted(from))};
    case 4: {
      const std::string left = counted(from);
      return {
          fmt::format("SELECT a.s, a.e, a.ticker, a.v, b.v AS w FROM ({}) a JOIN ({}) b ON a.s = "
                      "b.s AND a.e = b.e AND a.ticker = b.ticker",
                      left, counted(from))};
    }
    default: return {counted(from)};
  }
}

struct Tally {
  int queries = 0;
  int joiners = 0;
  int reuses = 0;
  int crashes = 0;
  int replacements = 0;
  int moves = 0;
  size_t rows = 0;
};

class NodeTrial {
 public:
  NodeTrial(uint64_t seed, Tally& tally) : random_(seed), tally_(tally) {}

  void run() {
    start();
    for (int acts = 25; acts > 0 && !testing::Test::HasFailure(); --acts) act();
    while (!queries_.empty() && !testing::Test::HasFailure())
      finish(std::string(queries_.begin()->first));
    node_->run_for(3'000);
    const NodeStatus status = (*node_)->status();
    EXPECT_EQ(std::tuple(status.jobs, status.shared_parts, status.state_bytes),
              std::tuple(0, 0, 0));
    EXPECT_THAT(storage_.files_under("state/layers"), testing::IsEmpty());
    EXPECT_THAT(storage_.files_under("out"), testing::Each(testing::Not(testing::HasSubstr("/."))));
  }

 private:
  void start() {
    NodeSetup setup{Schedule::random(random_.next()), now_ + random_.between(1, 200),
                    random_.between(10, 300)};
    setup.inline_bytes = random_.one_in(2) ? 0 : 64 << 10;
    setup.sample_interval_ms = 100;
    setup.mover = [this](Workload& load) { move_some(load); };
    node_.emplace(storage_, setup);
    // One that was not yet stored had not been promised, and one with no checkpoint starts anew.
    std::erase_if(queries_, [&](const auto& entry) {
      return std::ranges::count((*node_)->queries(), entry.first,
                                [](const QueryStatus& query) { return query.spec.name; }) == 0;
    });
  }

  void move_some(Workload& load) {
    for (Work& work : load.works) {
      if (!work.can_move || !random_.one_in(15)) continue;
      const bool spreads = work.can_spread && random_.one_in(2);
      work.workers.resize(spreads ? load.workers : 1);
      std::iota(work.workers.begin(), work.workers.end(),
                spreads ? 0 : random_.below(load.workers));
      ++tally_.moves;
    }
  }

  void act() {
    const uint64_t choice = queries_.empty() ? 0 : random_.below(12);
    const std::string some =
        queries_.empty()
            ? ""
            : std::next(queries_.begin(), static_cast<ptrdiff_t>(random_.below(queries_.size())))
                  ->first;
    if (choice < 5) {
      add();
    } else if (choice < 7) {
      crash();
    } else if (choice == 7) {
      finish(some);
    } else if (choice == 8) {
      node_->stop(some);
      node_->run_for(random_.between(0, 100));
      node_->submit(some, "", Intent::Resume);
    } else if (choice == 9) {
      node_->settle(some);
      node_->start({some, {"again", script_of(some) + "-- Again."}}, Intent::Replace);
      ++tally_.replacements;
    }
    if (!random_.one_in(3)) node_->run_for(random_.between(0, 250));
  }

  std::string script_of(const std::string& name) const {
    return generator("'scan.startup.mode' = 'latest-offset'") +
           into(name, queries_.at(name).select, queries_.at(name).updates);
  }

  void add() {
    const std::string name = fmt::format("q{}", ++tally_.queries);
    queries_[name] =
        !queries_.empty() && random_.one_in(4) ? queries_.begin()->second : random_shape(random_);
    submitted_[name] = (node_->now() - SimulatedJob::kNow) / kMillisPerSecond * kRate;
    const Verdict verdict = node_->start({name, {name, script_of(name)}});
    tally_.reuses +=
        static_cast<int>(std::ranges::count_if(verdict.steps, &Verdict::Step::sharers));
    if (random_.one_in(2)) node_->settle(name);
  }

  void crash() {
    ++tally_.crashes;
    if (random_.one_in(4)) {
      node_->shut_down();
    } else {
      storage_.plan_fault(MemoryStorage::Fault::Crash, random_.below(30));
      node_->simulation().run_until([&] { return storage_.has_crashed(); }, 100);
    }
    now_ = node_->now();
    node_.reset();
    storage_.restart();
    if (random_.one_in(2)) storage_.cut_power(random_);
    start();
  }

  void finish(const std::string& name) {
    node_->settle(name);
    if ((*node_)->query(name).state == QueryState::Stopped) node_->submit(name, "", Intent::Resume);
    node_->run_for(20);
    node_->stop(name);
    const QueryStatus query = (*node_)->query(name);
    const Shape shape = queries_.extract(name).mapped();
    ASSERT_EQ(query.state, QueryState::Stopped) << query.error;
    tally_.joiners += query.joining.highest_time != kNoWatermark;
    const Lines rows = output_of(storage_, name);
    tally_.rows += rows.size();
    // One that has opened the reader began at some whole second since it was submitted.
    std::vector<Lines> expected;
    expected.reserve(query.joining.splits.size());
    for (const Joining::Split& split : query.joining.splits)
      expected.push_back(alone(shape, query, row_at(split)));
    for (uint64_t first = submitted_[name];
         query.joining.splits.empty() && first <= row_at(query.position.at(0)); first += kRate) {
      if (expected.emplace_back(alone(shape, query, first)) == rows) break;
    }
    EXPECT_EQ(rows, expected.back() == rows ? expected.back() : expected[0])
        << name << ": " << shape.select;
    node_->cancel(name);
  }

  static uint64_t row_at(const Joining::Split& split) {
    return split.progress.position.offset + split.progress.rows_past_position;
  }

  // With windows it reads from a little earlier, to start with the same watermark.
  static Lines alone(const Shape& shape, const QueryStatus& query, uint64_t first) {
    MemoryStorage storage;
    const uint64_t end = row_at(query.position.at(0));
    const bool has_joined = query.joining.highest_time != kNoWatermark;
    const uint64_t skipped =
        shape.has_windows && has_joined ? first - std::min(first, kRate / 10UL) : first;
    run(storage,
        generator(fmt::format("'number-of-rows' = '{}'", end)) +
            "CREATE TABLE rows_read WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = "
            "'json') AS " +
            fmt::format("SELECT `time`, ticker, price, quantity FROM t LIMIT 1000000 OFFSET {}",
                        skipped),
        true);
    const std::string gate =
        shape.has_windows && has_joined
            ? fmt::format(" WHERE s > TIMESTAMP '{}'", format_time(query.joining.highest_time))
            : "";
    if (storage.files_under("in").empty()) storage.write("in/none.json", "");
    run(storage,
        fmt::format("CREATE TABLE t {} WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = "
                    "'json', 'source.monitor-interval' = '1 h');\n",
                    kColumns) +
            into("alone", "SELECT * FROM (" + shape.select + ")" + gate, shape.updates),
        false);
    return output_of(storage, "alone");
  }

  static void run(MemoryStorage& storage, const std::string& sql, bool ends) {
    CheckpointedJob job(storage, sql, {.schedule = {.seed = ends, .workers = 1}, .state_path = ""});
    job.run_for(1'000);
    EXPECT_TRUE(ends ? job.run_to_end() : job.stop());
    EXPECT_EQ(job.failure(), "");
  }

  Random random_;
  Tally& tally_;
  MemoryStorage storage_;
  Timestamp now_ = SimulatedJob::kNow;
  std::optional<SimulatedNode> node_;
  std::map<std::string, Shape> queries_;
  std::map<std::string, uint64_t> submitted_;  // The first row of that second.
};

uint64_t number_in(const char* variable, uint64_t otherwise) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return value ? std::stoull(value) : otherwise;
}

TEST(Sharing, ChangesNoResultAndLeavesNothingBehind) {
  const uint64_t first = number_in("WEIR_NODE_SEED", 0);
  const uint64_t count = number_in("WEIR_NODE_SEEDS", 30);
  Tally tally;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    try {
      NodeTrial(seed, tally).run();
    } catch (...) {
      ADD_FAILURE() << render_failure(std::current_exception());
    }
    ASSERT_FALSE(HasFailure()) << "to replay: WEIR_NODE_SEED=" << seed << " WEIR_NODE_SEEDS=1";
  }
  EXPECT_GT(tally.joiners, count);
  fmt::print(
      "{} queries, of which {} joined late and reused {} steps; {} crashes, {} replacements, {} "
      "moves, {} rows\n",
      tally.queries, tally.joiners, tally.reuses, tally.crashes, tally.replacements, tally.moves,
      tally.rows);
}

}  // namespace
}  // namespace weir
