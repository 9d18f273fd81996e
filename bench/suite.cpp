#include "bench/suite.h"

#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "bench/weir_process.h"

namespace weir::bench {
namespace {

constexpr double kMostTimeGrowth = 12;
constexpr double kMostMemoryGrowth = 1.2;

struct Input {
  int64_t events;
  std::string tables;
};

// Returns how many rows the answer has.
int64_t check(const Query& query, const Input& input, const Settings& settings) {
  PrintedTable printed(query.kind == Query::kUpdating);
  run_weir(settings, script(input.tables, query, kPrint), settings.threads.value_or(1),
           [&](std::string_view line) { printed.apply(line); });
  require_answer(query, input.events, printed);
  return printed.rows();
}

// Returns a measurement for each input.
std::vector<Measurement> measure(const Query& query, const std::vector<Input>& inputs, int rounds,
                                 const Settings& settings) {
  std::vector<Measurement> measurements;
  std::vector<int64_t> rows;
  for (const Input& input : inputs) {
    rows.push_back(compute_in_child([&] { return check(query, input, settings); }));
    const std::string_view part =
        measurements.empty() ? std::string_view(query.title) : "on a tenth";
    measurements.push_back({fmt::format("{} {}", query.name, part), input.events});
  }
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const WeirRun run = run_weir(settings, script(inputs[i].tables, query, kBlackhole),
                                   settings.threads.value_or(1));
      // How many changes lead to an updating result depends on where batches end.
      if (query.kind == Query::kUpdating ? run.rows_written < rows[i]
                                         : run.rows_written != rows[i]) {
        throw std::runtime_error("a timed run wrote the wrong number of rows");
      }
      measurements[i].runs.push_back(run.cost);
    }
  }
  return measurements;
}

void add_figures(const Query& query, const Measurement& whole, const Measurement& tenth,
                 bool is_steady, Report& report) {
  const auto growth = [&](double Cost::* figure) {
    return whole.median(figure) / tenth.median(figure);
  };
  report.measurements.insert(report.measurements.end(), {whole, tenth});
  report.figures.push_back(
      {query.name + " CPU time at ten times the input", growth(&Cost::cpu_s), kMostTimeGrowth});
  Figure memory{query.name + " peak memory at ten times the input", growth(&Cost::peak_mb)};
  if (query.kind == Query::kBounded && is_steady) memory.bound = kMostMemoryGrowth;
  report.figures.push_back(memory);
}

}  // namespace

std::vector<Query> chosen_queries(const std::vector<Query>& all,
                                  const std::vector<std::string>& names) {
  std::vector<Query> chosen;
  for (const std::string& name : names) {
    const auto query = std::ranges::find(all, name, &Query::name);
    if (query == all.end()) {
      std::string known;
      for (const Query& other : all) known += " " + other.name;
      throw std::invalid_argument(fmt::format("there is no query '{}'; there are{}", name, known));
    }
    chosen.push_back(*query);
  }
  return names.empty() ? all : chosen;
}

std::string script(const std::string& tables, const Query& query, std::string_view sink_options) {
  return fmt::format("{}\nCREATE TABLE answer ({}) WITH ({});\nINSERT INTO answer {};", tables,
                     query.columns, sink_options, query.select);
}

void require_answer(const Query& query, int64_t events, const PrintedTable& printed) {
  Table expected;
  query.reference(events, expected);
  if (const std::string verdict = printed.verdict(expected); !verdict.empty()) {
    throw std::runtime_error(fmt::format("wrong answer for {} events: {}", events, verdict));
  }
}

Report run_suite(const Suite& suite, const Settings& settings) {
  const std::vector<Query> queries = chosen_queries(suite.queries, settings.queries);
  const int64_t events =
      settings.events.value_or(settings.quick ? suite.quick_events : suite.events);
  const int rounds = settings.only_check ? 0 : settings.quick ? 1 : 3;
  std::vector<Input> inputs = {{events, suite.make_tables(events)}};
  if (rounds > 0) inputs.push_back({events / 10, suite.make_tables(events / 10)});

  Report report{suite.name, fmt::format("{} {}, --threads {}", events, suite.input,
                                        settings.threads.value_or(1))};
  if (rounds > 0) {
    report.method +=
        fmt::format(", into blackhole, flat out, whole processes, median of {}", rounds);
  }
  for (const Query& query : queries) {
    if (isatty(STDERR_FILENO)) fmt::print(stderr, "{} {}\n", query.name, query.title);
    try {
      const std::vector<Measurement> found = measure(query, inputs, rounds, settings);
      if (rounds == 0) continue;
      add_figures(query, found[0], found[1], events / 10 >= suite.steady_events, report);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{} {}: {}", suite.name, query.name, error.what()));
    }
  }
  return report;
}

}  // namespace weir::bench
