// Windows of one job that share slices give what each gives alone.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/engine/simulated_job.h"

namespace weir {
namespace {

// Disorder is beyond the watermark's delay, so some rows are late for some of the windows.
const std::string kTrades =
    "CREATE TABLE t (`time` BIGINT, ticker STRING, price INT, quantity INT, ts AS "
    "TO_TIMESTAMP_LTZ(`time`, 3), WATERMARK FOR ts AS ts - INTERVAL '0.02' SECOND) WITH "
    "('connector' = 'trades', 'rows-per-second' = '1000', 'values' = 'varied', 'tickers' = '5', "
    "'disorder' = '70 ms', 'start-time' = '1000000', 'number-of-rows' = '1200');";

std::string windowed(std::string_view kind, std::string_view sizes, std::string_view value,
                     std::string_view filter = "") {
  return fmt::format(
      "SELECT window_start, window_end, ticker, CAST({} AS BIGINT) FROM {}(TABLE t, "
      "DESCRIPTOR(ts), {}) {} GROUP BY window_start, window_end, ticker",
      value, kind, sizes, filter);
}

std::string random_query(Random& random) {
  const auto pick = [&](std::initializer_list<std::string_view> choices) {
    return choices.begin()[random.below(choices.size())];
  };
  const auto interval = [](int64_t millis) {
    return fmt::format("INTERVAL '0.{:03}' SECOND", millis);
  };
  const int64_t step = 10 * random.between(1, 6);
  const std::string_view kind = pick({"TUMBLE", "HOP", "CUMULATE"});
  std::string sizes = interval(step);
  if (kind != "TUMBLE") sizes += ", " + interval(step * random.between(2, 4));
  if (random.one_in(4)) sizes += ", " + interval(5);
  const std::string_view value =
      pick({"COUNT(*)", "SUM(price)", "MAX(quantity) - MIN(price % 7)", "COUNT(DISTINCT price % 5)",
            "SUM(quantity) FILTER (WHERE price > 40000)", "AVG(price) + COUNT(*)"});
  return windowed(kind, sizes, value, pick({"", "", "", "WHERE price > 30000"}));
}

size_t count_of(const SimulatedJob& job, std::string_view name) {
  return std::ranges::count(job.report().operators, name, &JobReport::Operator::name);
}

TEST(SiblingWindows, ReadEachRowOnce) {
  MemoryStorage storage;
  const SimulatedJob job(
      storage, kTrades + windowed("TUMBLE", "INTERVAL '1' SECOND", "COUNT(*)") + " UNION ALL " +
                   windowed("TUMBLE", "INTERVAL '5' SECOND", "SUM(price % 7)") + " UNION ALL " +
                   windowed("HOP", "INTERVAL '2' SECOND, INTERVAL '6' SECOND", "MAX(quantity)"));
  EXPECT_EQ(count_of(job, "Slices"), 1);
  EXPECT_EQ(count_of(job, "WindowAggregate"), 3);
}

TEST(SiblingWindows, GiveWhatEachGivesAlone) {
  for_seeds<Random>(60, [](Random& random) {
    MemoryStorage storage;
    std::vector<std::string> queries(random.between(2, 5));
    Lines expected;
    for (std::string& query : queries) {
      SimulatedJob alone(storage, kTrades + (query = random_query(random)), {.workers = 1});
      ASSERT_TRUE(alone.run_to_end());
      expected.insert(expected.end(), alone.rows().begin(), alone.rows().end());
    }
    const std::string all = fmt::to_string(fmt::join(queries, " UNION ALL "));
    ASSERT_FALSE(expected.empty());
    EXPECT_EQ(fold(run_with_restores(storage, kTrades + all, random, Schedule::random, 300)),
              fold(expected))
        << all;
  });
}

}  // namespace
}  // namespace weir
