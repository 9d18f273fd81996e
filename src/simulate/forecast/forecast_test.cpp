#include "simulate/forecast/forecast.h"

#include <cmath>

#include <gmock/gmock.h>

#include "base/hash.h"
#include "simulate/plots.h"

namespace weir::forecast {
namespace {

using Place = Stage::Place;
using Kind = Bottleneck::Kind;

template <typename KeyOf>
KeyProfile profile_of(uint64_t rows, KeyOf key_of) {
  KeyCensus census;
  for (uint64_t row = 0; row < rows; ++row) census.add(std::to_string(key_of(row)));
  return census.profile();
}

TEST(KeyCensus, CountsKeysWithinItsRowsAndBeyond) {
  Random random(1);
  const KeyProfile fixed = profile_of(1 << 16, [&](uint64_t) { return random.below(5'000); });
  EXPECT_NEAR(fixed.distinct_in(5'000), 5'000 * (1 - std::exp(-1)), 250);
  EXPECT_NEAR(fixed.distinct_in(1e12), 5'000, 300);
  EXPECT_LT(fixed.hottest_share(), 0.01);
  const KeyProfile fresh = profile_of(1 << 16, [](uint64_t row) { return row / 4; });
  EXPECT_NEAR(fresh.distinct_in(1e6), 250'000, 50'000);
}

TEST(KeyCensus, SeesAHotKey) {
  const KeyProfile keys = profile_of(30'000, [](uint64_t row) { return row % 3 == 0 ? 0 : row; });
  EXPECT_NEAR(keys.hottest_share(), 1.0 / 3, 0.01);
  EXPECT_NEAR(std::ranges::max(keys.shares(4)), 1.0 / 3 + 2.0 / 3 / 4, 0.02);
}

// A source whose 100 ns a row any worker can spend, a keyed step of 300 ns, and a sink.
Model three_stages(const KeyProfile& keys = {}) {
  const auto costing = [](Stage stage, double nanos) {
    stage.cpu_per_row = stage.cpu_per_row_flat_out = nanos / 1e9;
    return stage;
  };
  return {
      .pipeline = {{costing({.place = Place::Source,
                             .roaming_share = 1,
                             .share = 1,
                             .pause = 0.001,
                             .most_readers = 8},
                            100),
                    costing({.inputs = {0}, .place = Place::ByKey, .keys = keys, .wire_bytes = 100},
                            300),
                    {.inputs = {1}, .is_sink = true}}},
      .states = std::vector<StateModel>(3),
      .flat_out_rate = 1e6};
}

Machines threads(size_t count) { return {.threads = count, .cores = count}; }

TEST(Forecast, CapacityGrowsWithThreadsUntilAKeyFillsOne) {
  for (const size_t count : {1, 4, 16}) {
    const Capacity even = find_capacity(three_stages(), threads(count));
    EXPECT_NEAR(even.rate, 2.5e6 * count, 5e4 * count);
    EXPECT_EQ(even.bottleneck.kind, Kind::AllWorkers);
  }
  const Model skewed = three_stages(profile_of(20'000, [](uint64_t row) { return row % 2 * row; }));
  const Capacity capacity = find_capacity(skewed, threads(16));
  EXPECT_NEAR(capacity.rate, 1 / (300e-9 * (0.5 + 0.5 / 16)), 2e5);
  EXPECT_EQ(capacity.bottleneck.kind, Kind::OneWorker);
  EXPECT_EQ(capacity.bottleneck.stage, 1);
  EXPECT_EQ(threads_needed(three_stages(), threads(1), 9e6), 5);
  EXPECT_EQ(threads_needed(skewed, threads(1), 9e6), std::nullopt);
  EXPECT_NEAR(make_forecast(skewed, threads(16), 9e6).parts[1].indivisible_cores, 1.35, 0.05);
}

TEST(Forecast, CoresAndLatencyFollowFromTheCosts) {
  const Forecast half = make_forecast(three_stages(), threads(1), 1.25e6);
  EXPECT_NEAR(half.cores, 0.5, 0.005);
  // A millisecond to gather, and half of one to work.
  EXPECT_NEAR(*half.p50, 0.0015, 0.0001);
  const Forecast beyond = make_forecast(three_stages(), threads(1), 10e6);
  EXPECT_NEAR(beyond.cores, 4, 0.05);
  EXPECT_EQ(beyond.parts[1].instances, 4);
  EXPECT_FALSE(beyond.p99);
}

TEST(Forecast, BatchesGrowWhileTheirReaderIsBusyWithAChore) {
  Model model = three_stages();
  model.pipeline.stages[0].cpu_per_row = model.pipeline.stages[0].cpu_per_row_flat_out = 1e-6;
  model.pipeline.stages[1].cpu_per_row = model.pipeline.stages[1].cpu_per_row_flat_out = 0;
  EXPECT_LT(*make_forecast(model, threads(2), 0.8e6).p50, 0.002);
  EXPECT_GT(*make_forecast(model, threads(2), 1.6e6).p50, 0.005);
}

TEST(Forecast, StallsLengthenTheTailAsLoadRises) {
  Model model = three_stages();
  model.pipeline.stalls = {0.010};
  // They take 0.4% of the time, and eight times that with the catching up at 88% load.
  model.pipeline.stalls_per_second = 0.4;
  const Forecast light = make_forecast(model, threads(1), 0.25e6),
                 heavy = make_forecast(model, threads(1), 2.2e6);
  EXPECT_LT(*light.p99, 0.002);
  EXPECT_GT(*heavy.p99, 0.005);
}

TEST(Forecast, ASlowSpellBuildsAQueueOnlyUnderLoad) {
  Model model = three_stages();
  model.pipeline.tempo.assign(20, 1);
  model.pipeline.tempo[5] = model.pipeline.tempo[6] = 1.5;
  EXPECT_LT(*make_forecast(model, threads(1), 1e6).p99, 0.002);
  EXPECT_GT(*make_forecast(model, threads(1), 2.2e6).p99, 0.005);
}

TEST(Forecast, ALongWindowFiresAtItsRealSizeAndCost) {
  Model model = three_stages();
  model.pipeline.stages[1].selectivity = 0;
  model.pipeline.stages[1].firing = {
      .period = 3'600, .cpu_per_result = 50e-6, .keys = profile_of(4'096, [](uint64_t row) {
                                                  return row % 1'000;
                                                })};
  model.states[1] = {.bytes = 1, .cells = 1};
  const Forecast hourly = make_forecast(model, threads(1), 1e4);
  EXPECT_NEAR(*hourly.p50, 0.051, 0.002);
  EXPECT_NEAR(hourly.parts[2].rows_per_second, 1'000 / 3'600.0, 0.001);
  EXPECT_NEAR(hourly.cores, 1e4 * 400e-9 + 0.05 / 3'600, 1e-5);

  // In a replay, a window ends every so many rows.
  model.pipeline.stages[1].firing->period = 0;
  model.pipeline.stages[1].firing->period_rows = 125'000;
  EXPECT_NEAR(find_capacity(model, threads(1)).rate, 1.25e6, 2e4);
}

TEST(Forecast, LinksAddDelayAndCanFill) {
  const Machines far{.nodes = 2, .link_delay = 0.020};
  EXPECT_NEAR(*make_forecast(three_stages(), far, 1e5).p99, 0.021, 0.001);
  EXPECT_NEAR(find_capacity(three_stages(), far).rate, 5e6, 1e5);
  // Each node sends a quarter of all rows.
  const Capacity narrow = find_capacity(three_stages(), {.nodes = 2, .link_bytes_per_second = 1e6});
  EXPECT_NEAR(narrow.rate, 40'000, 1'000);
  EXPECT_EQ(narrow.bottleneck.kind, Kind::Link);
}

TEST(Forecast, AFiringCrossesASlowLinkOnceInItsPeriod) {
  Model model = three_stages();
  model.pipeline.stages[0].most_readers = 1;
  model.pipeline.stages[0].selectivity = 0;
  model.pipeline.stages[0].firing = {
      .period = 60, .keys = profile_of(4'096, [](uint64_t row) { return row % 1'000; })};
  const Forecast forecast = make_forecast(model, {.nodes = 2, .link_bytes_per_second = 1e5}, 1e4);
  EXPECT_NEAR(*forecast.p99, 0.5, 0.01);
}

TEST(Forecast, AGrowingStateGoesOnToItsBoundOrForAnHour) {
  StateModel state{.bytes = 1e6, .cells = 2'000, .exponent = 1, .rows = 1e4};
  EXPECT_DOUBLE_EQ(state.bytes_at({}, 10, 0), 3.6e6);
  EXPECT_DOUBLE_EQ(state.growth_at(10), 1'000);
  state.retention = 60;
  EXPECT_DOUBLE_EQ(state.bytes_at({}, 1e3, 0), 6e6);
  EXPECT_EQ(state.growth_at(1e3), 0);
  // Its keys are few, but each holds more and more.
  const Firing window{.period = 60,
                      .keys = profile_of(4'096, [](uint64_t row) { return row % 1'000; })};
  EXPECT_DOUBLE_EQ(state.bytes_at(window, 1e3, 0), 6e6);
}

TEST(Plots, NamesStayText) {
  const std::string page = page_of_plots(
      "<b>", {{"<b>", "<b>", {{"<b>", "<b>", {{"<b>", {{0, 0}}}, {"<b>", {}}}, true}}}});
  EXPECT_THAT(page,
              testing::Not(testing::AnyOf(testing::HasSubstr("<b>"), testing::HasSubstr("nan"),
                                          testing::HasSubstr("inf"))));
}

}  // namespace
}  // namespace weir::forecast
