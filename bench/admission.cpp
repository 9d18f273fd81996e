// Queries that share nothing arrive until one is refused; and what a blocked sink does to others.
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include <fmt/core.h>

#include "bench/node_process.h"

namespace weir::bench {
namespace {

using Json = NodeProcess::Json;

std::string windowed_sum(const std::string& sink) {
  return "CREATE TABLE o WITH (" + sink +
         ") AS SELECT window_end, ticker, COUNT(*) AS n, SUM(quantity) AS q\n"
         "FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, "
         "window_end, ticker";
}

Sheet::Cell cell_of(const Json& figure) {
  return figure.is_null() ? Sheet::Cell() : figure.get<double>();
}

struct Outcome {
  double busy = 0;
  double worst_missed = 0;  // The share of one query's results.
};

// Counts from now on.
Outcome watch(const NodeProcess& node, const Settings& settings, Sheet& sheet) {
  const double seconds = static_cast<double>(settings.seconds.value_or(settings.quick ? 5 : 60));
  const Json before = node.get("queries");
  const double busy_before = node.get("node").at("busy_seconds");
  sleep_for(seconds);
  Outcome outcome{(node.get("node").at("busy_seconds").get<double>() - busy_before) / seconds /
                  settings.threads_or_cores()};
  for (size_t i = 0; const Json& query : node.get("queries")) {
    const auto growth = [&](const char* key) {
      return query.at(key).get<double>() - before[i].at(key).get<double>();
    };
    if (query.at("state") != "running" || query.at("late_rows") != 0)
      throw std::runtime_error("not all is well with " + query.dump());
    const double missed =
        growth("results") > 0 ? growth("results_over_target") / growth("results") : 1;
    outcome.worst_missed = std::max(outcome.worst_missed, missed);
    sheet.rows.push_back({query.at("name").get<std::string>(), cell_of(query.at("cores")),
                          cell_of(query.at("projected_p99_ms")), cell_of(query.at("p99_ms")),
                          100 * missed});
    ++i;
  }
  return outcome;
}

void compare_admission(const Settings& settings, Report& report) {
  const int64_t rate = settings.rate.value_or(settings.quick ? 3'000'000 : 1'000'000);
  const int64_t target_ms = settings.latency_ms.value_or(250);
  const int64_t start_ms = this_second_ms();
  const auto arrive = [&](const NodeProcess& node, int64_t number) {
    return node.submit(fmt::format("q{:02}", number),
                       live_trades(rate, start_ms, settings.keys.value_or(10'000), number) +
                           windowed_sum("'connector' = 'blackhole'"),
                       target_ms);
  };
  const std::vector<std::string> columns = {"query", "cores", "projected p99 ms", "measured",
                                            "% over target"};
  int64_t admitted = 0;
  {
    const NodeProcess node(settings, "admitting");
    Sheet sheet{fmt::format("With admission: each reads {} trades a second, with a target of {} ms",
                            rate, target_ms),
                columns};
    for (; sheet.note.empty(); ++admitted) {
      const Json verdict = arrive(node, admitted);
      if (verdict.at("admitted") == false)
        sheet.note =
            "The next was refused: " + verdict.at("refusal").at("reason").get<std::string>();
    }
    sleep_for(1);
    const Outcome outcome = watch(node, settings, sheet);
    report.sheets.push_back(std::move(sheet));
    report.figures.push_back({"queries admitted", static_cast<double>(--admitted)});
    report.figures.push_back(
        {"% of results over target, in the worst of them", 100 * outcome.worst_missed, 1});
    report.figures.push_back(
        {"% of the workers' time that is busy", 100 * outcome.busy, 65, false});
  }
  const NodeProcess node(settings, "open", {"--no-admission"});
  const int64_t arrivals = admitted + admitted / 2 + 1;
  Sheet sheet{fmt::format("Without: the same arrivals go on to {}", arrivals), columns};
  for (int64_t number = 0; number < arrivals; ++number) arrive(node, number);
  Settings briefly = settings;
  briefly.seconds = settings.quick ? 3 : 15;
  report.figures.push_back({"% over target in the worst, with --no-admission",
                            100 * watch(node, briefly, sheet).worst_missed, 1, false});
  report.sheets.push_back(std::move(sheet));
}

struct Spell {
  double p99_ms = 0;  // The mean of the looks.
  double worst_p99_ms = 0;
  double oldest_checkpoint_s = 0;
};

// A look, once a second, takes the worst of the others. Each has the p99 of its last 10 to 20 s.
Spell watch_others(const NodeProcess& node, int seconds) {
  Spell spell;
  for (int second = 0; second < seconds; ++second) {
    sleep_for(1);
    double p99_ms = 0;
    for (const Json& query : node.get("queries")) {
      if (query.at("name") == "blocked") continue;
      const int64_t age_ms =
          wall_clock_us() / 1'000 - query.at("checkpoint_time_ms").get<int64_t>();
      p99_ms = std::max(p99_ms, query.at("p99_ms").get<double>());
      spell.oldest_checkpoint_s =
          std::max(spell.oldest_checkpoint_s, static_cast<double>(age_ms) / 1e3);
    }
    spell.p99_ms += p99_ms / seconds;
    spell.worst_p99_ms = std::max(spell.worst_p99_ms, p99_ms);
  }
  return spell;
}

// The blocked query prints into a pipe, which is not read for a while.
void block_a_sink(const Settings& settings, Report& report) {
  constexpr int64_t kRate = 100'000;
  const int seconds = settings.quick ? 5 : 60;
  const std::string pipe = settings.folder + "/pipe";
  mkfifo(pipe.c_str(), 0600);
  std::atomic<bool> is_blocked = false;
  std::atomic<int64_t> highest = 0;
  std::atomic<int64_t> gaps = 0;
  // Printing is at least once, so a time may come again; but none may be skipped.
  const std::jthread reader([&] {
    std::ifstream file(pipe);
    for (std::string line; std::getline(file, line) && !file.eof(); is_blocked.wait(true)) {
      const int64_t time = std::stoll(line.substr(3));
      gaps += highest > 0 && time > highest + 1;
      highest = std::max(highest.load(), time);
    }
  });
  const NodeProcess node(settings, "blocking", {"--checkpoint-every", "1s", "--quota", "16MB"},
                         pipe);
  const std::string table = live_trades(kRate, this_second_ms(), 1'000);
  for (int i = 0; i < 4; ++i) {
    node.submit(
        fmt::format("q{}", i),
        table + fmt::format("CREATE TABLE o WITH ('connector' = 'filesystem', 'path' = 'out{0}', "
                            "'format' = 'csv') AS SELECT * FROM t WHERE quantity = {0} + 1",
                            i));
  }
  node.submit(
      "blocked",
      table + "CREATE TABLE o WITH ('connector' = 'print') AS SELECT `time`, ticker, price FROM t");
  // Until the start is out of the p99.
  sleep_for(settings.quick ? 2 : 21);
  const Spell before = watch_others(node, seconds);
  is_blocked = true;
  const Spell during = watch_others(node, seconds);
  is_blocked = false;
  is_blocked.notify_all();
  const int64_t freed_us = wall_clock_us();
  for (; highest < wall_clock_us() / 1'000 - 500; sleep_for(0.01)) {
    if (wall_clock_us() - freed_us > 120'000'000)
      throw std::runtime_error("the blocked query has not caught up");
  }
  if (gaps > 0) throw std::runtime_error("wrong answer: the blocked query has lost rows");
  report.figures.push_back({"the others' p99 in ms, before a sink is blocked", before.p99_ms});
  report.figures.push_back({fmt::format("while that lasts {} s, over before", seconds),
                            during.p99_ms / before.p99_ms, 2});
  report.figures.push_back({"its worst at any look before, in ms", before.worst_p99_ms});
  report.figures.push_back({"and meanwhile", during.worst_p99_ms});
  report.figures.push_back(
      {"the oldest that their checkpoint gets, in s (one a second)", during.oldest_checkpoint_s});
  report.figures.push_back({"seconds that the blocked one takes to catch up, with no gap",
                            static_cast<double>(wall_clock_us() - freed_us) / 1e6});
}

}  // namespace

Report run_admission(const Settings& settings) {
  Report report{"admission",
                "live queries on one node, under an open loop; latency is the node's own measure, "
                "from a row's due time to its result's sink"};
  if (settings.has_part("arrivals", true)) compare_admission(settings, report);
  if (settings.has_part("blocked", !settings.quick)) block_a_sink(settings, report);
  if (report.figures.empty())
    throw std::invalid_argument("the parts of admission are arrivals and blocked");
  return report;
}

}  // namespace weir::bench
