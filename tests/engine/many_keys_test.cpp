// Tumbling windows whose keys are by turns many and new, few, and many but always the same. With
// small batches a few dozen count as many.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/engine/simulated_job.h"

namespace weir {
namespace {

TEST(ManyKeys, WindowsAreRightAsTheyMoveBetweenStoresAndThroughRestores) {
  struct Group {
    int64_t count = 0;
    int64_t first = 0;
    int64_t last = 0;
  };
  for (uint64_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t disorder_s = seed % 2 == 0 ? 1 : 12;  // More windows than there may be stores.
    std::string text;
    std::map<std::pair<int64_t, std::string>, Group> groups;
    for (int64_t row = 0; row < 6'000; ++row) {
      const int64_t time = 20'000 + row * 5 - random.between(0, disorder_s * 1'000 - 1);
      const uint64_t key = row / 1'000 == 2   ? random.below(5)
                           : row / 1'000 == 4 ? row % 150
                                              : random.below(4'000);
      const std::string name =
          fmt::format("{}{}", key % 3 == 0 ? "longer than twelve bytes " : "k", key);
      text += fmt::format("{},{},{}\n", time, name, row);
      Group& group =
          groups.try_emplace({time / 1'000 * 1'000, name}, Group{.first = row}).first->second;
      ++group.count;
      group.last = row;
    }
    Lines expected;
    for (const auto& [key, group] : groups)
      expected.push_back(fmt::format("{},{},{},{},{}", key.first, key.second, group.count,
                                     group.first, group.last));
    std::ranges::sort(expected);

    MemoryStorage storage;
    storage.write("rows", text);
    const std::string sql = fmt::format(
        "CREATE TABLE t (t BIGINT, k STRING, v BIGINT, ts AS TO_TIMESTAMP_LTZ(t, 3),"
        " WATERMARK FOR ts AS ts - INTERVAL '{}' SECOND)"
        " WITH ('connector' = 'filesystem', 'path' = 'rows', 'format' = 'csv');"
        "SELECT window_start, k, COUNT(*), FIRST_VALUE(v), LAST_VALUE(v)"
        " FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, "
        "window_end, k",
        disorder_s);
    const auto schedule = [](uint64_t choice) {
      return Schedule{.seed = choice,
                      .workers = 1 + choice % 2,
                      .batch_rows = 1 + choice / 2 % 4,
                      .chunk_bytes = 2'000};
    };
    EXPECT_EQ(fold(run_with_restores(storage, sql, random, schedule, 600)), expected);
  }
}

TEST(ManyKeys, ThoseThatRecurAreKeptOnceHoweverManyWindowsAreOpen) {
  const auto peak_bytes = [](size_t batch_rows) {
    MemoryStorage storage;
    SimulatedJob job(storage,
                     "CREATE TABLE t (`time` TIMESTAMP(3), ticker STRING, WATERMARK FOR `time` AS "
                     "`time` - INTERVAL '6' SECOND)"
                     " WITH ('connector' = 'trades', 'rows-per-second' = '4000', 'tickers' = "
                     "'3000', 'number-of-rows' = '48000', 'start-time' = '0');"
                     "SELECT COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(`time`), INTERVAL '1' "
                     "SECOND) GROUP BY window_start, window_end, ticker",
                     {.workers = 1, .batch_rows = batch_rows});
    EXPECT_TRUE(job.run_to_end());
    EXPECT_EQ(job.rows().size(), 36'000);
    return job.peak_state_bytes();
  };
  EXPECT_LT(peak_bytes(16), peak_bytes(4096) * 5 / 4);
}

}  // namespace
}  // namespace weir
