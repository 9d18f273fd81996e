#include "bench/trade_monitor.h"

#include <span>

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace weir::bench {
namespace {

constexpr LiveLoad kLoad{.rate = 7'001, .seconds = 11};
constexpr WindowShape kShape{2'000, 500};

// Counted trade by trade. A window that ends t seconds after the start is 4t ms late.
std::vector<std::string> right_rows() {
  std::map<std::pair<int64_t, int64_t>, int64_t> counts;
  for (int64_t i = 0; i < kLoad.trades(); ++i) {
    const int64_t time = i * 1000 / kLoad.rate;
    for (int64_t end = time / 500 * 500 + 500; end <= time + 2'000; end += 500) {
      ++counts[{end, i % kTickers}];
    }
  }
  std::vector<std::string> rows;
  for (const auto& [key, count] : counts) {
    const int64_t end = kStartMs + key.first;
    const int64_t latency = kWatermarkLagMs + key.first / 1000 * 4;
    rows.push_back(fmt::format("{},T-{},{},{},{}", end, key.second, count, end + latency, latency));
  }
  return rows;
}

TradeMonitor monitor_of(const std::vector<std::string>& rows) {
  TradeMonitor monitor(kLoad, kShape, 3, std::nullopt);
  for (const std::string& row : rows) monitor.take(row, (kStartMs + 20'000) * 1000);
  monitor.finish();
  return monitor;
}

TEST(TradeMonitor, TimesTheWindowsBetweenTheWarmUpAndTheFlush) {
  const TradeMonitor monitor = monitor_of(right_rows());
  EXPECT_EQ(monitor.computed().count(), 16 * kTickers);
  EXPECT_EQ(monitor.computed().least(), 8'000);
  EXPECT_EQ(monitor.computed().most(), 36'000);
  EXPECT_EQ(monitor.visible().most(), 17'000'000);
  EXPECT_NEAR(monitor.slope()->ms_per_s, 4, 1e-9);
  EXPECT_EQ(monitor.behind_ms(), 36);
}

TEST(TradeMonitor, CatchesAMissingARepeatedAndAWrongRow) {
  std::vector<std::string> rows = right_rows();
  const std::string last = rows.back();
  rows.push_back(last);
  EXPECT_THROW(monitor_of(rows), std::runtime_error);
  rows.resize(rows.size() - 2);
  EXPECT_THROW(monitor_of(rows), std::runtime_error);
  rows.push_back(std::string(last).replace(last.find(",1,"), 3, ",2,"));
  EXPECT_THROW(monitor_of(rows), std::runtime_error);
}

TEST(TradeMonitor, OfALoadThatGoesOnWantsOnlyTheWindowsThatFallDue) {
  TradeMonitor monitor({kLoad.rate, 6, true}, kShape, 3, kStartMs);
  for (const std::string& row : right_rows()) {
    EXPECT_EQ(monitor.has_all_rows(), std::stoll(row) >= kStartMs + 5'000) << row;
    monitor.take(row, (kStartMs + 20'000) * 1000);
  }
  monitor.finish();
  EXPECT_EQ(monitor.computed().count(), 6 * kTickers);
}

TEST(TradeMonitor, TellsALostRowFromALateOne) {
  const auto take_all_but_one = [](int64_t delay_ms) {
    TradeMonitor monitor({kLoad.rate, 4, true}, kShape, 1, kStartMs);
    const std::vector<std::string> rows = right_rows();
    for (const std::string& row : std::span(rows).subspan(1)) {
      const std::string head = row.substr(0, row.rfind(',', row.rfind(',') - 1));
      const int64_t latency = kWatermarkLagMs + delay_ms;
      monitor.take(fmt::format("{},{},{}", head, std::stoll(row) + latency, latency),
                   (kStartMs + 20'000) * 1000);
    }
  };
  EXPECT_THROW(take_all_but_one(0), std::runtime_error);
  EXPECT_NO_THROW(take_all_but_one(3'000));
}

TEST(Histogram, IsGoodToThreeDigitsAndOmitsWhatFewSamplesDecide) {
  Histogram histogram;
  for (int64_t i = -100; i < 900; ++i) histogram.add(i * 12'347);
  EXPECT_NEAR(*histogram.percentile(5), -51 * 12'347, 629);
  EXPECT_NEAR(*histogram.percentile(99), 889 * 12'347, 10'976);
  EXPECT_EQ(histogram.percentile(99.9), std::nullopt);
  EXPECT_EQ(histogram.least(), -1'234'700);
}

}  // namespace
}  // namespace weir::bench
