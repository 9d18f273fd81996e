#include "bench/race/live.h"

#include <fmt/core.h>

namespace weir::bench {
namespace {

double millis(int64_t micros) { return static_cast<double>(micros) / 1000; }

double p99_of(const Histogram& latency) {
  return millis(latency.percentile(99).value_or(latency.most()));
}

}  // namespace

void SteadyCost::begin_once() {
  if (first_) return;
  first_ = Usage::of(line_writer());
  first_us_ = wall_clock_us();
}

void SteadyCost::end() {
  last_ = Usage::of(line_writer());
  seconds_ = static_cast<double>(wall_clock_us() - first_us_) / 1e6;
}

void LiveResult::add(const Histogram& run_latency, const Histogram& run_visible,
                     const SteadyCost& cost) {
  latency.add(run_latency);
  visible.add(run_visible);
  p99_ms.add(p99_of(run_latency));
  cpu_ns.add(cost.cores() * 1e9 / static_cast<double>(rate));
  peak_mb.add(cost.peak_mb());
  log_progress(fmt::format(
      "{}, {}, {} a second: mean {:.1f} ms, p99 {:.1f} ms, {:.2f} cores, {:.0f} MB", job, engine,
      rate, run_latency.mean() / 1000, p99_of(run_latency), cost.cores(), cost.peak_mb()));
}

Sheet sheet_of(std::string title, const std::vector<LiveResult>& results) {
  Sheet sheet{std::move(title),
              {"job",       "engine", "rate",         "runs",      "behind in", "samples",
               "min",       "mean",   "p50",          "p90",       "p99",       "p99.9",
               "p99.99",    "max",    "p99 of a run", "seen mean", "seen p99",  "CPU ns an event",
               "its range", "peak MB"}};
  sheet.note = "Latencies are in ms, over all runs. A row is seen when the benchmark has read it.";
  for (const LiveResult& result : results) {
    std::vector<Sheet::Cell>& row = sheet.rows.emplace_back();
    row = {result.job, result.engine, result.rate, int64_t{result.runs},
           int64_t{result.runs_behind}};
    if (!result.has_figures()) continue;
    const Histogram& latency = result.latency;
    row.insert(row.end(), {latency.count(), millis(latency.least()), latency.mean() / 1000});
    for (const double percent : {50.0, 90.0, 99.0, 99.9, 99.99}) {
      const std::optional<int64_t> value = latency.percentile(percent);
      row.push_back(value ? millis(*value) : Sheet::Cell());
    }
    row.insert(row.end(), {millis(latency.most()), result.p99_ms.range(),
                           result.visible.mean() / 1000, p99_of(result.visible),
                           result.cpu_ns.median(), result.cpu_ns.range(), result.peak_mb.median()});
  }
  return sheet;
}

void compare_with_best(Race& race, const std::vector<LiveResult>& results, const std::string& name,
                       double (*figure)(const LiveResult&), std::optional<double> most,
                       Rates rates) {
  for (const LiveResult& weir : results) {
    if (weir.engine != "weir" || weir.runs_behind > 0) continue;
    const LiveResult* best = nullptr;
    for (const LiveResult& rival : results) {
      if (&rival == &weir || rival.job != weir.job || !rival.has_figures()) continue;
      if (rates == Rates::kEqual ? rival.rate != weir.rate : rival.rate > weir.rate) continue;
      if (!best || figure(rival) < figure(*best)) best = &rival;
    }
    if (!best) continue;
    race.report.figures.push_back({fmt::format("{}: {}, weir / {}", weir.job, name, best->engine),
                                   figure(weir) / figure(*best), most});
  }
}

void compare_latency(Race& race, const std::vector<LiveResult>& results,
                     std::optional<double> most) {
  for (const LiveResult& result : results) {
    if (result.engine == "weir" && result.runs_behind > 0)
      race.report.figures.push_back({result.job + ": runs in which weir fell behind",
                                     static_cast<double>(result.runs_behind), 0});
  }
  using Result = const LiveResult&;
  compare_with_best(
      race, results, "seen mean", [](Result r) { return r.visible.mean(); }, most,
      Rates::kRivalsMayBeLower);
  compare_with_best(
      race, results, "seen p99", [](Result r) { return p99_of(r.visible); }, most,
      Rates::kRivalsMayBeLower);
}

}  // namespace weir::bench
