#include "bench/live_run.h"

#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include <fmt/core.h>

#include "bench/helper_thread.h"
#include "bench/trade_feed.h"
#include "bench/weir_process.h"

namespace weir::bench {
namespace {

constexpr int64_t kHopelessMs = 3'000;
struct FellBehind {};

int partitions_for(const Settings& settings) { return settings.threads_or_cores(); }

std::string generator_options(const LiveLoad& load) {
  return fmt::format("'connector' = 'trades', 'rows-per-second' = '{}', 'number-of-rows' = '{}'",
                     load.rate, load.trades());
}

// The input ends at the offsets that the last trades will have.
std::string kafka_options(const LiveCase& live, const KafkaTopic& topic, int partitions) {
  std::string ends;
  for (int partition = 0; partition < partitions; ++partition) {
    ends += fmt::format("{}partition:{},offset:{}", partition == 0 ? "" : ";", partition,
                        (live.load.trades() + partitions - 1 - partition) / partitions);
  }
  return fmt::format(
      "{}, 'format' = 'json', 'scan.bounded.mode' = 'specific-offsets', "
      "'scan.bounded.specific-offsets' = '{}'",
      topic.source_options(), ends);
}

std::string millis_of(std::string_view time) {
  return fmt::format("EXTRACT(EPOCH FROM {0}) * 1000 + MOD(EXTRACT(MILLISECOND FROM {0}), 1000)",
                     time);
}

// Reads each file as soon as it is committed, and once more when told to stop.
void follow(const std::string& folder, TradeMonitor& monitor, const std::stop_token& stop) {
  for (bool is_last = false; !is_last;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    is_last = stop.stop_requested();
    std::set<std::filesystem::path> committed;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const char first = entry.path().filename().string()[0];
      if (first != '.' && first != '_') committed.insert(entry.path());
    }
    const int64_t seen_us = wall_clock_us();
    for (const std::filesystem::path& path : committed) {
      std::ifstream file(path);
      for (std::string line; std::getline(file, line);) monitor.take(line, seen_us);
      std::filesystem::remove(path);
    }
  }
}

}  // namespace

std::vector<WindowShape> chosen_shapes(const Settings& settings) {
  std::vector<WindowShape> shapes;
  for (const WindowShape shape : {kTumble, kShortHop, kLongHop}) {
    if (!settings.window_s || *settings.window_s * 1000 == shape.size_ms) shapes.push_back(shape);
  }
  if (shapes.empty()) throw std::invalid_argument("--window takes 1, 10 or 60");
  return shapes;
}

std::string monitor_script(WindowShape shape, std::string_view source_options,
                           const std::string& folder) {
  return fmt::format(
      R"({}
CREATE TABLE counts (
  WINDOW_TIME BIGINT, TICKER STRING, `COUNT` BIGINT, CALCULATION_TIME BIGINT, LATENCY BIGINT
) WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '{}');
INSERT INTO counts
SELECT end_ms, ticker, n, now_ms, now_ms - end_ms
FROM (SELECT {} AS end_ms, ticker, n, {} AS now_ms
      FROM (SELECT window_end, ticker, COUNT(*) AS n, NOW() AS present FROM {}
            GROUP BY window_start, window_end, ticker));)",
      trades_table(source_options), folder.empty() ? "-" : folder, millis_of("window_end"),
      millis_of("present"), windows_of(shape));
}

int64_t highest_rate(int64_t first, int64_t least, const std::function<bool(int64_t rate)>& trial,
                     const std::function<bool(int64_t rate)>& confirm) {
  int64_t good = 0;
  int64_t bad = first;
  for (; trial(bad); bad *= 2) good = bad;
  while (bad - good > std::max(good / 10, least)) {
    const int64_t middle = (good + bad) / 2;
    (trial(middle) ? good : bad) = middle;
  }
  for (; good >= least; good = good * 9 / 10) {
    if (confirm(good)) return good;
  }
  return 0;
}

LiveRun run_live(const Settings& settings, const LiveCase& live) {
  LiveRun run{.name = fmt::format("{}, {}", live.kafka.empty() ? "generator" : "Kafka",
                                  name_of(live.shape)),
              .rate = live.load.rate,
              .seconds = live.load.seconds,
              .warm_up_s = live.warm_up_s};
  std::string source = generator_options(live.load);
  std::optional<int64_t> start_ms;
  std::optional<KafkaTopic> topic;
  std::optional<HelperThread> feeder;
  if (!live.kafka.empty()) {
    const int partitions = partitions_for(settings);
    source = kafka_options(live, topic.emplace(live.kafka, partitions), partitions);
    start_ms = (wall_clock_us() / 1000 + 1'300) / 1000 * 1000;
    feeder.emplace([&, partitions](const std::stop_token& stop) {
      run.broker_stall_ms =
          feed_trades(*topic, partitions, live.load, *start_ms, live.warm_up_s, stop);
    });
  }

  TradeMonitor monitor(live.load, live.shape, live.warm_up_s, start_ms);
  const std::string folder = settings.commits ? settings.folder + "/counts" : "";
  std::optional<HelperThread> follower;
  if (settings.commits) {
    std::filesystem::remove_all(folder);
    std::filesystem::create_directory(folder);
    follower.emplace([&](const std::stop_token& stop) { follow(folder, monitor, stop); });
  }
  const auto on_line = [&](std::string_view line) {
    monitor.take(line, line_arrival_us());
    if (monitor.behind_ms() > kHopelessMs) throw FellBehind();
  };
  try {
    const WeirRun weir =
        run_weir(settings, monitor_script(live.shape, source, folder), settings.threads_or_cores(),
                 on_line, {.checkpoint_every = "10s", .most_seconds = 60 + 3 * live.load.seconds});
    if (follower) follower->finish();
    monitor.finish();
    run.cost = weir.cost;
    run.checkpoints = weir.checkpoints;
  } catch (const FellBehind&) {
    run.was_abandoned = true;
  } catch (const std::runtime_error& error) {
    if (feeder) feeder->finish();
    throw std::runtime_error(fmt::format("{}: {}", run.name, error.what()));
  }
  if (feeder) feeder->finish();
  run.computed = monitor.computed();
  run.visible = monitor.visible();
  if (const std::optional<Slope> slope = monitor.slope()) run.slope_ms_per_s = slope->ms_per_s;
  run.backlog_ms = monitor.behind_ms();
  return run;
}

double fastest_source(const Settings& settings, const LiveCase& live) {
  if (!live.kafka.empty()) return fastest_feed(partitions_for(settings), live.load.rate);
  const LiveLoad load{live.load.rate, 2};
  const std::string sql = fmt::format(
      "{}CREATE TABLE nowhere (t BIGINT, ticker STRING) WITH ({});"
      "INSERT INTO nowhere SELECT `time`, ticker FROM trades",
      trades_table(generator_options(load) + ", 'paced' = 'false'"), kBlackhole);
  return static_cast<double>(load.trades()) /
         run_weir(settings, sql, settings.threads_or_cores()).cost.wall_s;
}

}  // namespace weir::bench
