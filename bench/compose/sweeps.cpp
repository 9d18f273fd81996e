#include "bench/compose/sweeps.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

#include "simulate/plots.h"

namespace weir::bench {
namespace {

using wide_area::Outcome;
using wide_area::Parameters;

struct Range {
  const char* name;
  std::vector<double> values;
  void (*set)(Parameters&, double);
};

const Range kRanges[] = {
    {"requests",
     {100, 250, 500, 1'000, 2'000},
     [](Parameters& all, double count) { all.requests = count; }},
    {"strictness", {1.1, 1.25, 1.5, 2, 3}, [](Parameters& all, double s) { all.strictness = s; }},
    {"popularity", {0, 0.4, 0.7, 1, 1.4}, [](Parameters& all, double a) { all.popularity = a; }},
    {"probing-ratio",
     {0.2, 0.4, 0.6, 0.8, 1},
     [](Parameters& all, double a) { all.probing_ratio = a; }},
    {"nodes", {100, 250, 500, 1'500, 5'000}, [](Parameters& all, double count) {
       all.nodes = count;
     }}};

using Means = std::map<Parameters, std::vector<Outcome>>;

// Runs are added up in a fixed order, so the figures do not depend on the threads.
void fill(Means& means, const SweepSettings& settings, double event_seconds) {
  struct Run {
    Parameters parameters;
    size_t scheme;
    Outcome* mean;
    Outcome outcome = {};
  };
  std::vector<Run> runs;
  for (auto& [parameters, by_scheme] : means) {
    by_scheme.resize(std::size(kSchemes));
    for (size_t scheme = 0; scheme < by_scheme.size(); ++scheme) {
      for (int i = 0; i < settings.runs; ++i)
        runs.emplace_back(Run{parameters, scheme, &by_scheme[scheme]}).parameters.seed += i;
    }
  }
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads(settings.threads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (size_t i = next++; i < runs.size(); i = next++)
        runs[i].outcome =
            run_experiment(runs[i].parameters, kSchemes[runs[i].scheme], event_seconds);
    });
  }
  threads.clear();
  for (const Run& run : runs) {
    for (const Metric& metric : kMetrics)
      run.mean->*metric.value += run.outcome.*metric.value / settings.runs;
  }
}

}  // namespace

const std::vector<Metric> kMetrics = {
    {"admitted", "Applications admitted", &Outcome::admitted},
    {"within_bound", "Admitted and still within their bound", &Outcome::within_bound},
    {"violations", "Admitted and beyond their bound", &Outcome::violations},
    {"mean_delay_ms", "Mean delay, ms", &Outcome::mean_delay_ms},
    {"set_up_ms", "Set-up time, ms", &Outcome::set_up_ms},
    {"look_up_ms", "Of that, in the directory, ms", &Outcome::look_up_ms},
    {"probe_messages", "Probe messages a request", &Outcome::probe_messages},
    {"commit_messages", "Messages to commit and release, a request", &Outcome::commit_messages},
    {"directory_messages", "Directory messages a request", &Outcome::directory_messages},
    {"renewal_messages", "Renewals of entries, messages a request", &Outcome::renewal_messages},
    {"mean_load", "Mean load", &Outcome::mean_load},
    {"top_load", "Top load", &Outcome::top_load},
    {"top_link_load", "Top load of a link", &Outcome::top_link_load},
    {"reuse_share", "Share of operators reused", &Outcome::reuse_share}};

std::vector<Sweep> run_sweeps(const SweepSettings& settings) {
  for (const std::string& name : settings.names) {
    if (std::ranges::count(kRanges, name, &Range::name) == 0)
      throw std::invalid_argument(fmt::format("there is no sweep '{}'", name));
  }
  const auto point_at = [&](const Range& range, double value) {
    Parameters parameters = settings.defaults;
    range.set(parameters, value);
    return parameters;
  };
  std::vector<Sweep> sweeps;
  Means means;
  for (const Range& range : kRanges) {
    if (!settings.names.empty() && std::ranges::count(settings.names, range.name) == 0) continue;
    Sweep& sweep = sweeps.emplace_back(Sweep{range.name});
    for (const double value : range.values) {
      const bool is_end = value == range.values.front() || value == range.values.back();
      if (settings.is_coarse && !is_end && point_at(range, value) != settings.defaults) continue;
      sweep.points.push_back({value});
      means[point_at(range, value)];
    }
  }
  fill(means, settings, 0);
  for (Sweep& sweep : sweeps) {
    const Range& range = *std::ranges::find(kRanges, sweep.name, &Range::name);
    for (Sweep::Point& point : sweep.points)
      point.by_scheme = means.at(point_at(range, point.value));
  }
  return sweeps;
}

Sweep::Point run_point(const SweepSettings& settings, double event_seconds) {
  Means means{{settings.defaults, {}}};
  fill(means, settings, event_seconds);
  return {0, means.begin()->second};
}

std::string sweeps_as_csv(const std::vector<Sweep>& sweeps) {
  std::string csv = "sweep,value,scheme";
  for (const Metric& metric : kMetrics) csv += fmt::format(",{}", metric.column);
  for (const Sweep& sweep : sweeps) {
    for (const Sweep::Point& point : sweep.points) {
      for (size_t scheme = 0; scheme < point.by_scheme.size(); ++scheme) {
        csv += fmt::format("\n{},{},{}", sweep.name, point.value, kSchemes[scheme].name);
        for (const Metric& metric : kMetrics)
          csv += fmt::format(",{:.6g}", point.by_scheme[scheme].*metric.value);
      }
    }
  }
  return csv + "\n";
}

std::string sweeps_as_page(const std::vector<Sweep>& sweeps) {
  std::vector<PlotSection> sections;
  for (const Sweep& sweep : sweeps) {
    PlotSection& section = sections.emplace_back(PlotSection{"By " + sweep.name});
    for (const Metric& metric : kMetrics) {
      Plot& plot = section.plots.emplace_back(Plot{metric.title, sweep.name});
      for (size_t scheme = 0; scheme < std::size(kSchemes); ++scheme) {
        Plot::Line& line = plot.lines.emplace_back(Plot::Line{std::string(kSchemes[scheme].name)});
        for (const Sweep::Point& point : sweep.points)
          line.points.emplace_back(point.value, point.by_scheme[scheme].*metric.value);
      }
    }
  }
  return page_of_plots("Composition on a wide-area overlay", sections);
}

}  // namespace weir::bench
