#include <chrono>
#include <cmath>
#include <filesystem>
#include <stdexcept>

#include <fmt/core.h>

#include "base/output_file.h"
#include "bench/compose/findings.h"
#include "bench/workloads.h"
#include "simulate/wide_area/worked_examples.h"

namespace weir::bench {
namespace {

Sheet check_examples() {
  Sheet sheet{"Worked examples", {"figure", "by hand", "by the code"}};
  for (const wide_area::WorkedFigure& figure : wide_area::work_the_examples()) {
    if (!figure.agrees())
      throw std::runtime_error(
          fmt::format("{} is {}, not {}", figure.name, figure.found, figure.expected));
    sheet.rows.push_back(
        {figure.name, fmt::format("{:.5g}", figure.expected), fmt::format("{:.5g}", figure.found)});
  }
  return sheet;
}

Sheet compare_schemes(const wide_area::Parameters& defaults, const Sweep::Point& model,
                      const Sweep::Point& events) {
  Sheet sheet{
      fmt::format("{} requests on {} nodes", defaults.requests, defaults.nodes),
      {"scheme", "admitted", "within bound", "delay ms", "within, by events", "delay, by events",
       "probes", "directory", "set-up ms", "mean load", "top load", "reused"},
      {},
      "Probes and directory are messages a request."};
  for (size_t i = 0; i < std::size(kSchemes); ++i) {
    const wide_area::Outcome& one = model.by_scheme[i];
    const auto whole = [](double value) -> int64_t { return std::llround(value); };
    sheet.rows.push_back({std::string(kSchemes[i].name), whole(one.admitted),
                          whole(one.within_bound), whole(one.mean_delay_ms),
                          whole(events.by_scheme[i].within_bound),
                          whole(events.by_scheme[i].mean_delay_ms), whole(one.probe_messages),
                          whole(one.directory_messages), whole(one.set_up_ms), one.mean_load,
                          one.top_load, one.reuse_share});
  }
  return sheet;
}

Figure time_one_run(size_t nodes) {
  const auto start = std::chrono::steady_clock::now();
  run_experiment({.nodes = nodes, .requests = 2'000}, wide_area::kFull);
  return {fmt::format("seconds for one run of 2000 requests on {} nodes", nodes),
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
}

}  // namespace

Report run_compose(const Settings& settings) {
  std::optional<OutputFile> csv, page;
  if (!settings.output.empty()) {
    std::filesystem::create_directories(settings.output);
    csv.emplace(settings.output + "/compose.csv");
    page.emplace(settings.output + "/compose.html");
  }
  SweepSettings sweeping{.names = settings.parts,
                         .runs = settings.runs.value_or(settings.quick ? 1 : 10),
                         .is_coarse = settings.quick,
                         .threads = settings.threads_or_cores()};
  sweeping.defaults.requests = settings.requests.value_or(settings.quick ? 500 : 1'000);
  sweeping.defaults.nodes = settings.nodes.value_or(500);
  if (sweeping.defaults.nodes < 50) throw std::invalid_argument("compose takes at least 50 nodes");
  const std::vector<Sweep> sweeps = run_sweeps(sweeping);
  const Sweep::Point model = run_point(sweeping, 0);
  Report report{
      "compose",
      fmt::format("a simulated wide-area overlay, with {} run(s) for each point", sweeping.runs)};
  report.sheets = {
      check_examples(),
      compare_schemes(sweeping.defaults, model, run_point(sweeping, settings.quick ? 30 : 200)),
      judge_findings(model, sweeps)};
  report.checks_answers = false;
  report.figures = {time_one_run(500), time_one_run(5'000)};
  if (settings.output.empty()) {
    report.sheets.back().note = "Add --output DIR for every sweep as CSV and as plots.";
  } else {
    csv->write(sweeps_as_csv(sweeps));
    page->write(sweeps_as_page(sweeps));
  }
  return report;
}

}  // namespace weir::bench
