// The trade monitor's count, flat out: two nodes of one thread beside one node of two.
#include <filesystem>
#include <stdexcept>

#include <fmt/core.h>

#include "bench/cluster/cluster.h"
#include "bench/cluster/parts.h"
#include "bench/trade_data.h"

namespace weir::bench {
namespace {

namespace fs = std::filesystem;

// Trades come at the monitor's 2,000,000 a second of event time, or near it.
constexpr int64_t kGeneratedPerSecond = 2'000'000;
constexpr int kFiles = 8;

struct Input {
  std::string name;
  int64_t trades;
  std::string options;
  TradeReference reference;
};

// Links to one file, so that a long run needs little disk.
Input from_files(const std::string& folder, int64_t trades) {
  fs::create_directory(folder);
  write_trades(folder + "/0.jsonl", trades / kFiles);
  for (int file = 1; file < kFiles; ++file)
    fs::create_hard_link(folder + "/0.jsonl", fmt::format("{}/{}.jsonl", folder, file));
  return {"JSON files", trades / kFiles * kFiles,
          fmt::format("'connector' = 'filesystem', 'path' = '{}', 'format' = 'json'", folder),
          TradeReference(trades / kFiles, kTumble, kTradesPerSecond, kFiles)};
}

Input from_generator(int64_t trades) {
  return {"the generator", trades,
          fmt::format("'connector' = 'trades', 'rows-per-second' = '{}', 'number-of-rows' = '{}', "
                      "'start-time' = '{}', 'disorder' = '{} ms'",
                      kGeneratedPerSecond, trades, kStartMs, kDisorderMs),
          TradeReference(trades, kTumble, kGeneratedPerSecond)};
}

// In millions of trades a second.
double run_once(const Cluster& cluster, const Input& input, const std::string& query,
                const std::string& output) {
  const std::string select = fmt::format(
      "SELECT window_end, ticker, COUNT(*) AS n FROM {} GROUP BY window_start, window_end, ticker",
      windows_of(kTumble));
  const int64_t start_us = wall_clock_us();
  cluster.submit(query, trades_table(input.options) + into_files(output, select));
  cluster.await(query, "the last trade",
                [](const QueryView& view) { return view.state == "finished"; });
  const int64_t elapsed_us = wall_clock_us() - start_us;

  TradeReference reference = input.reference;
  read_committed(output, [&](std::string_view line) { reference.tick_off(line); });
  if (const std::string verdict = reference.verdict(); !verdict.empty())
    throw std::runtime_error(fmt::format("wrong answer from {}: {}", input.name, verdict));
  fs::remove_all(output);
  return static_cast<double>(input.trades) / static_cast<double>(elapsed_us);
}

}  // namespace

void compare_throughput(const Settings& settings, const ZooKeeper& zookeeper, Report& report) {
  const int64_t trades = settings.events.value_or(settings.quick ? 4'000'000 : 80'000'000);
  const int rounds = settings.quick ? 1 : 3;
  const std::string files = settings.folder + "/trades";
  const Input inputs[] = {from_files(files, trades), from_generator(trades)};
  const Cluster one(settings, nullptr, 1, {.program = {settings.weir}, .threads = 2});
  const Cluster two(settings, &zookeeper, 2, {.program = {settings.weir}});
  Sheet sheet{fmt::format("{} trades counted by ticker and second, flat out", trades),
              {"from", "on", "M trades/s", "least", "most"}};
  sheet.note = fmt::format(
      "Medians of {} alternating rounds, each from the submit until all rows are committed to "
      "files.\nThe one node is in no cluster.",
      rounds);
  int queries = 0;
  for (const Input& input : inputs) {
    const auto run = [&](const Cluster& cluster) {
      return run_once(cluster, input, fmt::format("q{}", ++queries), settings.folder + "/counts");
    };
    const auto add_row = [&](const char* on, const Rounds& speed) {
      sheet.rows.push_back({input.name, on, speed.median(), speed.least(), speed.most()});
    };
    Rounds on_one;
    Rounds on_two;
    for (int round = 0; round < rounds; ++round) {
      on_one.values.push_back(run(one));
      on_two.values.push_back(run(two));
    }
    add_row("one node of two threads", on_one);
    add_row("two nodes of one", on_two);
    report.figures.push_back({"speed of two nodes / of one, from " + input.name,
                              on_two.median() / on_one.median(), 0.75, false});
  }
  report.sheets.push_back(std::move(sheet));
  fs::remove_all(files);
}

}  // namespace weir::bench
