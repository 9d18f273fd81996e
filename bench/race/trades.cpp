// The trade monitor on all four engines.
#include <fstream>

#include <fmt/core.h>

#include "bench/helper_thread.h"
#include "bench/live_run.h"
#include "bench/race/flink_options.h"
#include "bench/race/live.h"
#include "bench/race/plot.h"
#include "bench/trade_feed.h"

namespace weir::bench {
namespace {

constexpr int64_t kGeneratorRate = 2'000'000;
constexpr int64_t kKafkaRate = 250'000;
constexpr int64_t kLeastRate = 50'000;
constexpr int64_t kHopelessMs = 10'000;

struct MonitorRun {
  // The slope has the benefit of the doubt, or an engine whose latency merely swings would fail
  // every other trial.
  bool keeps_up() const {
    const std::optional<Slope> slope = monitor.slope();
    return monitor.has_all_rows() && monitor.behind_ms() < 1000 &&
           (!slope || slope->ms_per_s - 2 * slope->standard_error <= 1);
  }

  TradeMonitor monitor;
  SteadyCost cost;
};

std::string flink_script(const std::string& source_options, const std::string& select) {
  return fmt::format(R"({}
CREATE TABLE counts (window_end TIMESTAMP(3), ticker STRING, n BIGINT) WITH ('connector' = 'monitor');
INSERT INTO counts
{};)",
                     trades_table(source_options), select);
}

// One engine, which is warm, and one shape.
class Monitoring {
 public:
  Monitoring(Race& race, std::string engine, WindowShape shape, std::string broker, int64_t rate,
             Entries::Goal goal)
      : settings_(race.settings),
        engine_(std::move(engine)),
        shape_(shape),
        broker_(std::move(broker)),
        goal_(goal),
        contestant_(race.entries.start(engine_, goal)) {
    if (engine_ != "weir") run(rate, settings_.quick ? 3 : 10, 1);
  }

  MonitorRun run_in_full(int64_t rate) {
    const int64_t full_s = full_warm_up_s(shape_) + kMeasuredSeconds + 1;
    const int64_t seconds = settings_.seconds.value_or(settings_.quick ? 7 : full_s);
    return run(rate, seconds, seconds >= full_s ? full_warm_up_s(shape_) : seconds / 3);
  }

  int64_t highest_sustained_rate(int64_t first) {
    const auto verdict = [&](std::string_view kind, int64_t rate, const MonitorRun& done) {
      log_progress(fmt::format("{}, {}, {} at {} a second: {}", name_of(shape_), engine_, kind,
                               rate, done.keeps_up() ? "kept up" : "fell behind"));
      return done.keeps_up();
    };
    return highest_rate(
        first, kLeastRate,
        [&](int64_t rate) {
          return verdict("trial", rate, run(rate, kTrialSeconds, kTrialSeconds / 3, 3'000));
        },
        [&](int64_t rate) { return verdict("full run", rate, run_in_full(rate)); });
  }

  // How many trades a second it makes when asked for `rate`, if all but one ticker's are dropped.
  double generator_speed(int64_t rate) {
    constexpr int64_t kWarmUpUs = 3'000'000;
    constexpr int64_t kMeasuredUs = 4'000'000;
    RaceJob job = job_for(rate, wall_clock_us() / 1000 + 1'000, nullptr, "T-0");
    job.most_seconds = 120;
    std::optional<int64_t> first_us;
    int64_t begin_us = 0;
    int64_t end_us = 0;
    int64_t rows = 0;
    try {
      contestant_->run(job, [&](std::string_view) {
        end_us = line_arrival_us();
        if (!first_us) first_us = end_us;
        if (begin_us == 0 && end_us - *first_us >= kWarmUpUs) begin_us = end_us;
        if (begin_us == 0) return;
        if (end_us - begin_us >= kMeasuredUs) throw Enough();
        ++rows;
      });
    } catch (const Enough&) {
      return static_cast<double>(rows * kTickers) * 1e6 / static_cast<double>(end_us - begin_us);
    }
    throw std::runtime_error(engine_ + "'s generator ended");
  }

 private:
  // With `only`, the job gives that ticker's trades in place of the counts.
  RaceJob job_for(int64_t rate, int64_t start_ms, const KafkaTopic* topic,
                  const std::string& only = "") const {
    RaceJob job{.settings = {{"rate", std::to_string(rate)},
                             {"start", std::to_string(start_ms)},
                             {"size", std::to_string(shape_.size_ms)},
                             {"slide", std::to_string(shape_.slide_ms)}},
                .threads = settings_.threads_or_cores(),
                .takes_checkpoints = true};
    if (goal_ == Entries::Goal::kLatency) job.settings["prompt"] = "true";
    if (topic) job.settings.insert({{"kafka", topic->address()}, {"topic", topic->name()}});
    if (!only.empty()) job.settings["only"] = only;
    const std::string kafka = topic ? topic->source_options() + ", 'format' = 'json'" : "";
    const std::string sample =
        fmt::format("SELECT ts, ticker, 1 FROM trades WHERE ticker = '{}'", only);
    if (engine_ == "weir") {
      const std::string source =
          topic ? kafka : fmt::format("'connector' = 'trades', 'rows-per-second' = '{}'", rate);
      job.script =
          only.empty() ? monitor_script(shape_, source, "") : trades_table(source) + sample;
    } else if (engine_ == "flink") {
      const std::string generator =
          fmt::format("'connector' = 'generator', 'kind' = 'trade', 'rate' = '{}', 'start' = '{}'",
                      rate, start_ms);
      const std::string counts = fmt::format(
          "SELECT window_end, ticker, COUNT(*) FROM {} GROUP BY window_start, window_end, ticker",
          windows_of(shape_));
      job.script = flink_script(topic ? kafka + kFlinkKafkaOptions : generator,
                                only.empty() ? counts : sample);
    }
    return job;
  }

  // Gives up once results are `hopeless_ms` late.
  MonitorRun run(int64_t rate, int64_t seconds, int64_t warm_up_s,
                 int64_t hopeless_ms = kHopelessMs) {
    const int64_t lead_ms = engine_ == "weir" ? 1'300 : is_first_job_ ? 8'000 : 2'500;
    is_first_job_ = false;
    std::optional<KafkaTopic> topic;
    const int partitions = settings_.threads_or_cores();
    if (!broker_.empty()) topic.emplace(broker_, partitions);
    const int64_t start_ms = (wall_clock_us() / 1000 + lead_ms) / 1000 * 1000;
    RaceJob job = job_for(rate, start_ms, topic ? &*topic : nullptr);
    job.most_seconds = seconds + (lead_ms + hopeless_ms) / 1000;
    std::optional<HelperThread> feeder;
    if (topic) {
      feeder.emplace([&](const std::stop_token& stop) {
        feed_trades(*topic, partitions, {rate, job.most_seconds}, start_ms, warm_up_s, stop);
      });
    }

    // Weir's generator starts with the second in which it does.
    const bool picks_start = engine_ == "weir" && !topic;
    MonitorRun done{{{rate, seconds, true},
                     shape_,
                     warm_up_s,
                     picks_start ? std::nullopt : std::optional(start_ms)}};
    try {
      contestant_->run(job, [&](std::string_view line) {
        done.monitor.take(line, line_arrival_us());
        if (line_arrival_us() / 1000 >= *done.monitor.start_ms() + warm_up_s * 1000)
          done.cost.begin_once();
        if (done.monitor.has_all_rows()) done.cost.end();
        if (done.monitor.has_all_rows() || done.monitor.behind_ms() > hopeless_ms) throw Enough();
      });
      throw std::runtime_error("its job ended");
    } catch (const Enough&) {
      if (done.monitor.has_all_rows()) done.monitor.finish();
    } catch (const TimedOut&) {
      log_progress(fmt::format("{}, {}: rows were still missing when its time was up",
                               name_of(shape_), engine_));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}, {}: {}", name_of(shape_), engine_, error.what()));
    }
    if (feeder) feeder->finish();
    return done;
  }

  const Settings& settings_;
  std::string engine_;
  WindowShape shape_;
  std::string broker_;  // Empty for the engine's own generator.
  Entries::Goal goal_;
  std::unique_ptr<Contestant> contestant_;
  bool is_first_job_ = true;
};

std::vector<std::string> engines_of(const Race& race) {
  return race.engines({"weir", "flink", "jet", "spark"});
}

void run_once(Race& race, WindowShape shape, const std::string& broker, LiveResult& result) {
  const MonitorRun done =
      Monitoring(race, result.engine, shape, broker, result.rate, Entries::Goal::kLatency)
          .run_in_full(result.rate);
  ++result.runs;
  result.runs_behind += !done.keeps_up();
  if (done.monitor.has_all_rows())
    result.add(done.monitor.computed(), done.monitor.visible(), done.cost);
}

// Each run has a new process, and the engines take turns. A rival that falls hopelessly behind in
// its first run is given a light load, and one that has not kept up is not run again.
std::vector<LiveResult> measure(
    Race& race, const std::string& broker,
    const std::function<int64_t(WindowShape, const std::string&)>& rate_of) {
  std::vector<LiveResult> all;
  for (const WindowShape shape : chosen_shapes(race.settings)) {
    std::vector<LiveResult> results;
    for (const std::string& engine : engines_of(race)) {
      results.push_back({(broker.empty() ? "generator, " : "Kafka, ") + name_of(shape), engine,
                         rate_of(shape, engine)});
    }
    for (int round = 0; round < race.runs(); ++round) {
      for (LiveResult& result : results) {
        const bool is_rival = result.engine != "weir";
        if (is_rival && result.runs > 0 && result.runs_behind == result.runs) continue;
        run_once(race, shape, broker, result);
        if (round > 0 || result.has_figures() || !is_rival || result.rate <= kLeastRate ||
            race.settings.quick)
          continue;
        result = {result.job, result.engine, kLeastRate};
        run_once(race, shape, broker, result);
      }
    }
    all.insert(all.end(), results.begin(), results.end());
  }
  compare_latency(race, all, 0.5);
  if (const std::string& folder = race.settings.output; !folder.empty())
    std::ofstream(fmt::format("{}/latency-{}.svg", folder, broker.empty() ? "generator" : "kafka"))
        << plot_latencies(all);
  return all;
}

using HighestRates =
    std::map<std::pair<int64_t, std::string>, int64_t>;  // By window size and engine.

HighestRates race_for_throughput(Race& race) {
  HighestRates rates;
  Sheet sheet{"The trade monitor from each engine's generator: million trades a second sustained",
              {"window"}};
  for (const std::string& engine : engines_of(race)) sheet.columns.push_back(engine);
  for (const WindowShape shape : chosen_shapes(race.settings)) {
    std::vector<Sheet::Cell>& row = sheet.rows.emplace_back(1, name_of(shape));
    std::pair<int64_t, std::string> best;
    for (const std::string& engine : engines_of(race)) {
      Monitoring monitoring(race, engine, shape, "", kGeneratorRate, Entries::Goal::kThroughput);
      const int64_t rate = monitoring.highest_sustained_rate(kGeneratorRate);
      if (rate > 0) {
        const double spare = monitoring.generator_speed(2 * rate) / static_cast<double>(rate);
        log_progress(fmt::format("{}, {}: its generator can give {:.2f} times that", name_of(shape),
                                 engine, spare));
        race.report.figures.push_back(
            {fmt::format("generator, {}: {}'s generator alone / its rate", name_of(shape), engine),
             spare, 1.2, false});
      }
      rates[{shape.size_ms, engine}] = rate;
      row.emplace_back(static_cast<double>(rate) / 1e6);
      if (engine != "weir") best = std::max(best, {rate, engine});
    }
    if (best.first == 0 || !race.settings.has_engine("weir")) continue;
    race.report.figures.push_back(
        {fmt::format("generator, {}: sustained rate, weir / {}", name_of(shape), best.second),
         static_cast<double>(rates[{shape.size_ms, "weir"}]) / static_cast<double>(best.first), 5,
         false});
  }
  race.report.sheets.push_back(sheet);
  return rates;
}

}  // namespace

void race_trades_through_kafka(Race& race, const std::string& broker) {
  const int64_t rate =
      race.settings.rate.value_or(race.settings.quick ? kKafkaRate / 5 : kKafkaRate);
  const int partitions = race.settings.threads_or_cores();
  race.report.figures.push_back({"Kafka: the producer's own top speed / the rate",
                                 fastest_feed(partitions, rate) / static_cast<double>(rate), 1.2,
                                 false});
  const std::vector<LiveResult> results =
      measure(race, broker, [&](WindowShape, const std::string&) { return rate; });
  compare_with_best(
      race, results, "CPU an event", [](const LiveResult& r) { return r.cpu_ns.median(); }, 0.25);
  compare_with_best(
      race, results, "memory", [](const LiveResult& r) { return r.peak_mb.median(); }, 0.1);
  race.report.sheets.push_back(sheet_of(
      fmt::format("The trade monitor, as JSON through {0} partitions, on {0} threads", partitions),
      results));
}

void race_trades_from_generators(Race& race) {
  const Settings& settings = race.settings;
  const HighestRates highest =
      settings.rate || settings.quick ? HighestRates() : race_for_throughput(race);
  // A rival is not made to look slow by a load near its limit.
  const auto rate_of = [&](WindowShape shape, const std::string& engine) {
    const auto found = highest.find({shape.size_ms, engine});
    if (found == highest.end()) return settings.rate.value_or(kGeneratorRate / 10);
    return engine == "weir" ? kGeneratorRate
                            : std::clamp(found->second / 2, kLeastRate, kGeneratorRate);
  };
  race.report.sheets.push_back(
      sheet_of(fmt::format("The trade monitor from each engine's generator, on {} threads",
                           settings.threads_or_cores()),
               measure(race, "", rate_of)));
}

}  // namespace weir::bench
