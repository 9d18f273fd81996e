// Nexmark from a generator, on Weir and on Flink with its state on the heap.
#include "bench/nexmark.h"

#include <malloc.h>

#include <cmath>

#include <fmt/core.h>

#include "bench/race/race.h"
#include "bench/weir_process.h"

namespace weir::bench {
namespace {

// Flink's input is made long enough to take about this, so that a job's start counts for little.
constexpr double kFlinkSeconds = 10;
constexpr int64_t kCheckedEvents = 1'000'000;
constexpr int64_t kLeastEvents = 3'000'000;
constexpr int64_t kMostEvents = 100'000'000;

// Flink's top-1 by several keys omits its retractions, so its rows are taken to replace by key.
int flink_key_columns(const Query& query) {
  return query.name == "q9" ? 1 : query.name == "q18" ? 2 : 0;
}

class Runner {
 public:
  Runner(Race& race, std::string engine, const Query& query)
      : engine_(std::move(engine)),
        query_(query),
        contestant_(race.entries.start(engine_, Entries::Goal::kThroughput)) {}

  const std::string& engine() const { return engine_; }
  bool uses_mini_batches() const { return uses_mini_batches_; }
  const Spread& rates() const { return rates_; }

  void check(int64_t events) {
    {
      PrintedTable printed(query_.kind == Query::kUpdating,
                           is_flink() ? flink_key_columns(query_) : 0);
      contestant_->run(job(events, kPrint), [&](std::string_view line) { printed.apply(line); });
      require_answer(query_, events, printed);
    }
    malloc_trim(0);
  }

  // Warms Flink up, and keeps mini-batches if they help. Returns how long the input should be.
  int64_t tune(int64_t events) {
    double taken_s = cpu_s(events);
    if (query_.kind == Query::kUpdating) {
      uses_mini_batches_ = true;
      const double batched_s = cpu_s(events);
      uses_mini_batches_ = batched_s < taken_s;
      taken_s = std::min(taken_s, batched_s);
    }
    while (true) {
      const int64_t millions =
          std::llround(static_cast<double>(events) / 1e6 * kFlinkSeconds / taken_s);
      events = std::clamp(millions * 1'000'000, kLeastEvents, kMostEvents);
      // A short run is mostly its start, and says too little.
      if (taken_s > kFlinkSeconds / 4 || events == kMostEvents) return events;
      taken_s = cpu_s(events);
    }
  }

  void time(int64_t events) { rates_.add(static_cast<double>(events) / cpu_s(events) / 1e6); }

 private:
  bool is_flink() const { return engine_ == "flink"; }

  RaceJob job(int64_t events, std::string_view sink) const {
    RaceJob job{
        script(nexmark::tables(events, is_flink() ? "generator" : "nexmark"), query_, sink)};
    if (uses_mini_batches_) job.settings["mini-batch"] = "true";
    return job;
  }

  double cpu_s(int64_t events) {
    return contestant_->run(job(events, kBlackhole), [](std::string_view) {}).cpu_s;
  }

  std::string engine_;
  const Query& query_;
  std::unique_ptr<Contestant> contestant_;
  bool uses_mini_batches_ = false;
  Spread rates_;  // Million events a CPU second.
};

// Each query has a JVM of its own, whose compiler has seen no other.
std::vector<Runner> run_query(Race& race, const Query& query, int64_t& events) {
  const Settings& settings = race.settings;
  events = settings.events.value_or(settings.quick ? kCheckedEvents : 10 * kCheckedEvents);
  const int64_t checked_events =
      std::min(events, settings.quick ? kCheckedEvents / 10 : kCheckedEvents);
  std::vector<Runner> runners;
  for (const std::string& engine : race.engines({"weir", "flink"})) {
    try {
      Runner& runner = runners.emplace_back(race, engine, query);
      runner.check(checked_events);
      if (engine != "flink" || settings.quick) continue;
      const int64_t suitable = runner.tune(checked_events);
      if (runner.uses_mini_batches()) runner.check(checked_events);
      events = settings.events.value_or(suitable);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{} on {}: {}", query.name, engine, error.what()));
    }
  }
  for (int round = 0; round < race.runs(); ++round) {
    for (Runner& runner : runners) runner.time(events);
  }
  return runners;
}

}  // namespace

void race_nexmark(Race& race) {
  Sheet sheet{"Nexmark flat out, with a parallelism of 1: million events a CPU second",
              {"query", "million events"}};
  for (const std::string& engine : race.engines({"weir", "flink"}))
    sheet.columns.insert(sheet.columns.end(), {engine, engine + "'s range"});
  const bool has_both = race.engines({"weir", "flink"}).size() == 2;
  if (has_both) sheet.columns.insert(sheet.columns.end(), {"weir / flink", "mini-batches"});
  std::vector<std::string> names = race.settings.queries;
  if (names.empty() && race.settings.quick) names = {"q1", "q5", "q9"};

  std::vector<double> ratios;
  for (const Query& query : chosen_queries(nexmark::queries(), names)) {
    int64_t events = 0;
    const std::vector<Runner> runners = run_query(race, query, events);
    std::vector<Sheet::Cell>& row = sheet.rows.emplace_back();
    row = {query.name + " " + query.title, static_cast<double>(events) / 1e6};
    for (const Runner& runner : runners) {
      row.insert(row.end(), {runner.rates().median(), runner.rates().range()});
      log_progress(fmt::format("{}, {}: {:.2f} million events a CPU second", query.name,
                               runner.engine(), runner.rates().median()));
    }
    if (!has_both) continue;
    ratios.push_back(runners[0].rates().median() / runners[1].rates().median());
    row.insert(row.end(), {ratios.back(), runners[1].uses_mini_batches() ? "yes" : ""});
  }
  race.report.sheets.push_back(sheet);
  if (!has_both) return;
  double mean_log = 0;
  for (const double ratio : ratios)
    mean_log += std::log(ratio) / static_cast<double>(ratios.size());
  race.report.figures.push_back(
      {"Nexmark: geometric mean, weir / flink", std::exp(mean_log), 10, false});
  race.report.figures.push_back(
      {"Nexmark: worst query, weir / flink", std::ranges::min(ratios), 3, false});
}

}  // namespace weir::bench
