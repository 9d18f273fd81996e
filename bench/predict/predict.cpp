#include <chrono>
#include <csignal>
#include <filesystem>
#include <stdexcept>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "bench/predict/jobs.h"
#include "bench/workloads.h"

namespace weir::bench {
namespace {

using Seconds = std::chrono::duration<double>;

struct Observed {
  double rate = 0;
  double cores = 0;
  double p99_ms = 0;
  double seconds = 0;  // That a forecast took.
};

double cpu_seconds_of(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

double median(std::vector<Observed> runs, double Observed::* figure) {
  std::ranges::sort(runs, {}, figure);
  return runs[runs.size() / 2].*figure;
}

class Trials {
 public:
  explicit Trials(const Settings& settings)
      : settings_(settings),
        threads_(std::to_string(settings.threads_or_cores())),
        messages_(settings.folder + "/messages.txt") {}

  // The first run tells how dense event times must be.
  double highest_rate(const PredictedJob& job, double seconds) const {
    return run(job.script({run(job.script({1e7, true}), 1).rate, true}), seconds).rate;
  }

  // Cores and latency leave out the first second.
  Observed run(const std::string& script, double seconds) const {
    const std::string stats_path = settings_.folder + "/stats.json";
    std::filesystem::remove_all(settings_.folder + "/results");
    std::filesystem::remove(stats_path);
    // The trade generator begins with the present whole second, and would have that to catch up.
    std::this_thread::sleep_for(std::chrono::microseconds(1'000'000 - wall_clock_us() % 1'000'000));
    const Background weir({settings_.weir, "run", "--quiet", "--threads", threads_, "--stats",
                           stats_path, "-e", script},
                          messages_);
    std::this_thread::sleep_for(Seconds(1));
    const double cpu = cpu_seconds_of(weir.id());
    const int64_t start_us = wall_clock_us();
    std::this_thread::sleep_for(Seconds(seconds - 1));
    const double cores =
        (cpu_seconds_of(weir.id()) - cpu) * 1e6 / static_cast<double>(wall_clock_us() - start_us);
    if (weir.has_ended())
      throw std::runtime_error("a job has ended early\n" + content_of(messages_));
    kill(weir.id(), SIGINT);
    while (!weir.has_ended()) std::this_thread::sleep_for(Seconds(0.01));
    const nlohmann::json stats = nlohmann::json::parse(content_of(stats_path));
    if (stats.at("late_rows") != 0 || stats.at("bad_rows") != 0)
      throw std::runtime_error("rows were dropped");
    const nlohmann::json& p99 = stats.at("latency").at("p99_ns");
    return {1e9 * stats.at("rows_read").get<double>() / stats.at("wall_ns").get<double>(), cores,
            p99.is_null() ? NAN : p99.get<double>() / 1e6};
  }

  // The script that it is given says nothing of the rate.
  Observed forecast(const PredictedJob& job, double rate) const {
    std::string output;
    const std::vector<std::string> command = {settings_.weir,
                                              "predict",
                                              "--json",
                                              "--threads",
                                              threads_,
                                              "--rate",
                                              fmt::format("{:.0f}", rate),
                                              "--sample",
                                              settings_.quick ? "1s" : "4s",
                                              "-e",
                                              job.script({1'000, false})};
    try {
      const Cost cost =
          run_program(command, messages_, [&](std::string_view line) { output += line; });
      const nlohmann::json answer = nlohmann::json::parse(output);
      return {answer.at("max_rate"), answer.at("cores"),
              answer.at("p99_ms").is_null() ? INFINITY : answer.at("p99_ms").get<double>(),
              cost.wall_s};
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}\n{}", error.what(), content_of(messages_)));
    }
  }

 private:
  const Settings& settings_;
  std::string threads_;
  std::string messages_;
};

struct Tally {
  // Returns the ratio, marked if it is out of bounds.
  std::string judge(double forecast, double real) {
    const double ratio = forecast / real;
    const bool is_near = ratio >= least && ratio <= most;
    ++pairs;
    misses += !is_near;
    return fmt::format("{:.2f}{}", ratio, is_near ? "" : " MISS");
  }

  const char* name;
  double least, most;
  double pairs = 0, misses = 0;
};

}  // namespace

Report run_predict(const Settings& settings) {
  std::vector<PredictedJob> jobs = predicted_jobs(settings.folder);
  for (const std::string& name : settings.queries) {
    if (std::ranges::count(jobs, name, &PredictedJob::name) == 0)
      throw std::invalid_argument(fmt::format("there is no job '{}'", name));
  }
  if (settings.quick && settings.queries.empty()) jobs.resize(1);
  const auto seconds = static_cast<double>(settings.seconds.value_or(settings.quick ? 3 : 5));
  const Trials trials(settings);
  Sheet sheet{"Each forecast, and then what the job did",
              {"job", "tuned on", "load", "M rows/s", "highest", "real", "ratio", "cores", "real",
               "ratio", "p99 ms", "real", "ratio", "real range"}};
  Tally rates{"highest rates off by over 20%", 0.8, 1.2}, cores{"CPU off by over 15%", 0.85, 1.15},
      latencies{"p99s off by over a factor of 2", 0.5, 2};
  double longest = 0;
  for (const PredictedJob& job : jobs) {
    if (!settings.queries.empty() && std::ranges::count(settings.queries, job.name) == 0) continue;
    const double highest = trials.highest_rate(job, std::min(seconds, 4.0));
    for (const double load : {0.5, 0.8}) {
      const Observed forecast = trials.forecast(job, load * highest);
      std::vector<Observed> runs(settings.quick ? 1 : 3);
      for (Observed& run : runs) run = trials.run(job.script({load * highest, false}), seconds);
      const Observed real{.cores = median(runs, &Observed::cores),
                          .p99_ms = median(runs, &Observed::p99_ms)};
      const auto [best, worst] = std::ranges::minmax(runs, {}, &Observed::p99_ms);
      longest = std::max(longest, forecast.seconds);
      sheet.rows.push_back({job.name, job.was_used_for_tuning ? "yes" : "no",
                            fmt::format("{}%", 100 * load), load * highest / 1e6,
                            forecast.rate / 1e6, highest / 1e6, rates.judge(forecast.rate, highest),
                            forecast.cores, real.cores, cores.judge(forecast.cores, real.cores),
                            forecast.p99_ms, real.p99_ms,
                            latencies.judge(forecast.p99_ms, real.p99_ms),
                            fmt::format("{:.1f} to {:.1f}", best.p99_ms, worst.p99_ms)});
    }
    fmt::print(stderr, "{} is done\n", job.name);
  }
  Report report{"predict", fmt::format("on {} threads; the median of open-loop runs of {} s, at "
                                       "shares of each job's rate flat out",
                                       settings.threads_or_cores(), seconds)};
  report.checks_answers = false;
  report.sheets = {sheet};
  report.figures = {{"seconds for the longest forecast", longest, 5}};
  for (const Tally& tally : {cores, rates, latencies})
    report.figures.push_back({fmt::format("{}, of {}", tally.name, tally.pairs), tally.misses, 0});
  return report;
}

}  // namespace weir::bench
