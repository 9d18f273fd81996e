// Counts JSON trades from a file, per ticker, in three shapes of window.
#include <algorithm>
#include <future>
#include <stdexcept>

#include <fmt/core.h>

#include "bench/hand_loops.h"
#include "bench/trade_data.h"
#include "bench/weir_process.h"

namespace weir::bench {
namespace {

constexpr int64_t kSmallJobTrades = 1'000;

struct Input {
  std::string path;
  int64_t trades;
};

struct Case {
  std::string name;
  Input input;
  WindowShape shape;
  int threads;
};

std::string script(const Case& c, std::string_view sink_options) {
  return fmt::format(
      R"({}
CREATE TABLE counts (window_end TIMESTAMP(3), ticker STRING, trades BIGINT) WITH ({});
INSERT INTO counts
SELECT window_end, ticker, COUNT(*) FROM {} GROUP BY window_start, window_end, ticker;)",
      trades_table(fmt::format("'connector' = 'filesystem', 'path' = '{}', 'format' = 'json'",
                               c.input.path)),
      sink_options, windows_of(c.shape));
}

WeirRun run_timed(const Settings& settings, const Case& c) {
  return run_weir(settings, script(c, kBlackhole), c.threads);
}

// Runs the case again into a pipe, and compares every row. Returns how many there are.
int64_t check(const Settings& settings, const Case& c) {
  TradeReference reference(c.input.trades, c.shape);
  run_weir(settings, script(c, "'connector' = 'filesystem', 'path' = '-', 'format' = 'csv'"),
           c.threads, [&](std::string_view line) { reference.tick_off(line); });
  if (const std::string verdict = reference.verdict(); !verdict.empty()) {
    throw std::runtime_error(fmt::format("wrong answer for {}: {}", c.name, verdict));
  }
  return reference.rows();
}

Cost run_loop(const Input& input, std::string& totals) {
  return run_in_child(
      [&] {
        const LoopTotals found = count_with_simdjson(input.path);
        fmt::print("{} {}\n", found.rows, found.trades);
      },
      [&](std::string_view line) { totals = line; });
}

// Two whole jobs at once, which share nothing: the most that two cores of this machine can give.
Cost run_pair(const Settings& settings, const Case& c) {
  const auto run = [&] { return run_timed(settings, c).cost; };
  std::future<Cost> other = std::async(std::launch::async, run);
  const Cost first = run();
  const Cost second = other.get();
  return {std::max(first.wall_s, second.wall_s), first.cpu_s + second.cpu_s,
          first.peak_mb + second.peak_mb};
}

std::vector<Figure> targets(const std::vector<Measurement>& all) {
  enum { kOne, kLong, kShort, kTwo, kTenth, kSmall, kLoop };
  const auto ratio = [&](size_t a, size_t b, double Cost::* figure) {
    return all[a].median(figure) / all[b].median(figure);
  };
  return {{"CPU of the tumbling count / the simdjson loop", ratio(kOne, kLoop, &Cost::cpu_s), 1.5},
          {"CPU of 60 s by 1 s / tumbling", ratio(kLong, kOne, &Cost::cpu_s), 1.3},
          {"CPU of 10 s by 100 ms / tumbling", ratio(kShort, kOne, &Cost::cpu_s), 1.3},
          {"speed on two threads / on one", ratio(kOne, kTwo, &Cost::wall_s), 1.6, false},
          {"peak MB of the tumbling count", all[kOne].median(&Cost::peak_mb), 150},
          {"peak memory / that on a tenth of the file", ratio(kOne, kTenth, &Cost::peak_mb), 1.2},
          {"ms from start to exit of a small job", all[kSmall].median(&Cost::wall_s) * 1000, 50}};
}

}  // namespace

Report run_trades_from_file(const Settings& settings) {
  const int64_t trades = settings.quick ? 2'000'000 : 20'000'000;
  const int rounds = settings.quick ? 3 : 9;
  const Input whole{settings.folder + "/trades.jsonl", trades};
  const Input tenth{settings.folder + "/tenth.jsonl", trades / 10};
  const Input small{settings.folder + "/small.jsonl", kSmallJobTrades};
  for (const Input& input : {whole, tenth, small}) write_trades(input.path, input.trades);

  const std::vector<Case> cases = {{"1 s tumbling, 1 thread", whole, kTumble, 1},
                                   {"60 s by 1 s, 1 thread", whole, kLongHop, 1},
                                   {"10 s by 100 ms, 1 thread", whole, kShortHop, 1},
                                   {"1 s tumbling, 2 threads", whole, kTumble, 2},
                                   {"1 s tumbling, a tenth of the file", tenth, kTumble, 1},
                                   {"1 s tumbling, 1,000 trades, 2 threads", small, kTumble, 2}};
  Report report{"trades", fmt::format("{} JSON trades from a cached file into blackhole, flat out, "
                                      "whole processes, {} interleaved rounds",
                                      trades, rounds)};
  for (const Case& c : cases) report.measurements.push_back({c.name, c.input.trades});
  report.measurements.push_back({"simdjson loop, 1 s tumbling, 1 thread", trades});
  report.measurements.push_back({"1 s tumbling, 2 processes at once", 2 * trades});

  std::vector<std::vector<int64_t>> written(cases.size());
  std::string loop_totals;
  for (int round = 0; round < rounds; ++round) {
    report.measurements[cases.size()].runs.push_back(run_loop(whole, loop_totals));
    report.measurements.back().runs.push_back(run_pair(settings, cases[0]));
    for (size_t i = 0; i < cases.size(); ++i) {
      const WeirRun run = run_timed(settings, cases[i]);
      report.measurements[i].runs.push_back(run.cost);
      written[i].push_back(run.rows_written);
    }
  }

  // Checks come last, since the reference's memory would count against the processes after it.
  for (size_t i = 0; i < cases.size(); ++i) {
    if (written[i] != std::vector(rounds, check(settings, cases[i]))) {
      throw std::runtime_error("a timed run wrote the wrong number of rows: " + cases[i].name);
    }
  }
  if (loop_totals != fmt::format("{} {}", written[0][0], trades)) {
    throw std::runtime_error("wrong answer from the simdjson loop: " + loop_totals);
  }
  report.figures = targets(report.measurements);
  return report;
}

}  // namespace weir::bench
