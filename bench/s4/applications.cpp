// The six applications: their answers, and where their time and memory go.
#include <span>

#include <fmt/core.h>

#include "bench/s4/application.h"
#include "bench/s4/parts.h"

namespace weir::bench {
namespace {

using Operator = RunReport::Operator;

constexpr int64_t kGrowingVocabulary = 10'000'000;

double millis(int64_t ns) { return static_cast<double>(ns) / 1e6; }

Sheet::Cell share(int64_t amount, int64_t count) {
  return count > 0 ? per(static_cast<double>(amount), count) : Sheet::Cell();
}

Sheet by_element(const Application& application, const Served& run, int threads) {
  Sheet sheet{
      fmt::format("{}: {} events on {} threads in {:.2f} s, {:.2f} M/s, at a peak of {:.0f} MB",
                  application.name, application.events, threads, millis(run.job_ns) / 1e3,
                  1e3 * per(static_cast<double>(application.events), run.job_ns), run.cost.peak_mb),
      {"operator", "events in", "out", "ms", "ns an event", "state MB", "instances made",
       "bytes each"}};
  int64_t exchanges_ns = 0;
  int64_t output_ns = 0;
  int64_t work_ns = 0;
  for (const Operator& one : run.report.operators) {
    work_ns += one.cpu_ns;
    if (one.name.starts_with("Element") || one.name.starts_with("Adapter")) {
      const bool all_stay = one.instances_left == one.instances_created;
      sheet.rows.push_back(
          {one.name, one.rows_in, one.rows_out, millis(one.cpu_ns), share(one.cpu_ns, one.rows_in),
           static_cast<double>(one.state_bytes) / 1e6, one.instances_created,
           all_stay && one.instances_left > 1000 ? share(one.state_bytes, one.instances_left)
                                                 : Sheet::Cell()});
    } else {
      (one.name == "Exchange" ? exchanges_ns : output_ns) += one.cpu_ns;
    }
  }
  sheet.rows.push_back({"routing", {}, {}, millis(exchanges_ns)});
  sheet.rows.push_back({"writing the results", {}, {}, millis(output_ns)});
  sheet.rows.push_back({"all work", {}, {}, millis(work_ns), share(work_ns, application.events)});
  sheet.rows.push_back({"waiting and scheduling",
                        {},
                        {},
                        millis(std::max<int64_t>(threads * run.job_ns - work_ns, 0))});
  return sheet;
}

void examine(const Settings& settings, const Application& application, Report& report) {
  const Trial trial(settings, application);
  if (settings.only_check) {
    for (const int threads : {1, 2, 4}) trial.run(threads);
    return trial.run_through_crashes();
  }
  const int threads = settings.threads_or_cores();
  std::vector<Served> rounds(rounds_for(settings, 3));
  for (Served& round : rounds) round = trial.run(threads);
  report.sheets.push_back(by_element(application, median_round(rounds, &Served::job_ns), threads));
}

int64_t events_for(const Settings& settings, int64_t full = 1'000'000) {
  // A last batch of the classifier's that is not full.
  return settings.events.value_or(settings.only_check ? 20'500 : settings.quick ? full / 20 : full);
}

int64_t documents_for(const Settings& settings) { return size_for(settings, 100'000, 20'000); }

Application ping_pong_for(const Settings& settings) {
  return settings.only_check ? ping_pong(4, 100'000, 64)
                             : ping_pong(64, size_for(settings, 100'000, 10'000), 64);
}

Sheet rallies(const Settings& settings) {
  struct Placement {
    const char* name;
    int threads;
    int processes;
  };
  const std::vector<int64_t> sizes = settings.quick || settings.only_check
                                         ? std::vector<int64_t>{8, 256}
                                         : std::vector<int64_t>{8, 16, 32, 64, 128, 256};
  Sheet sheet{"ping-pong: round trips, in microseconds",
              {"A and B on", "pairs", "bytes", "trips/s", "min", "mean", "p50", "p90", "p99",
               "p99.9", "p99.99", "max"}};
  const int64_t trips = size_for(settings, 100'000, 4'000);
  sheet.note = "Between two processes, where each trip takes system calls, there are fewer trips.";
  for (const Placement& place :
       {Placement{"one thread", 1, 1}, {"two threads", 2, 1}, {"two processes", 1, 2}}) {
    for (const int64_t pairs : {1, 64}) {
      for (const int64_t size : sizes) {
        const Trial trial(
            settings, ping_pong(pairs, place.processes > 1 ? trips / pairs / 10 + 1 : trips, size,
                                place.processes));
        trial.run(place.threads);
        auto& row = sheet.rows.emplace_back(std::vector<Sheet::Cell>{place.name, pairs, size});
        const std::vector<std::string> fields = fields_of(trial.rows()[0]);
        for (const std::string& field : std::span(fields).subspan(1))
          row.push_back(field.empty() ? Sheet::Cell() : std::stod(field));
      }
    }
  }
  return sheet;
}

}  // namespace

std::vector<Application> applications_to_check(const Settings& settings) {
  const int64_t events = events_for(settings);
  const int64_t documents = documents_for(settings);
  return {ping_pong_for(settings),
          router(events),
          hashtags(events),
          words(events),
          words(events / 4, kGrowingVocabulary),
          classifier(events),
          search(events, documents),
          search(events, documents, true)};
}

void run_ping_pong(const Settings& settings, Report& report) {
  examine(settings, ping_pong_for(settings), report);
  report.sheets.push_back(rallies(settings));
}

void run_router(const Settings& settings, Report& report) {
  examine(settings, router(events_for(settings, 20'000'000)), report);
}

void run_hashtags(const Settings& settings, Report& report) {
  examine(settings, hashtags(events_for(settings)), report);
}

void run_words(const Settings& settings, Report& report) {
  examine(settings, words(events_for(settings)), report);
  examine(settings, words(events_for(settings) / 4, kGrowingVocabulary), report);
}

void run_classifier(const Settings& settings, Report& report) {
  examine(settings, classifier(events_for(settings)), report);
}

void run_search(const Settings& settings, Report& report) {
  const int64_t documents = documents_for(settings);
  examine(settings, search(events_for(settings), documents), report);
  if (settings.only_check) examine(settings, search(events_for(settings), documents, true), report);
}

}  // namespace weir::bench
