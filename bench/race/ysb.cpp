// The Yahoo Streaming Benchmark through Kafka, on Weir and Flink.
#include <fmt/core.h>

#include "bench/helper_thread.h"
#include "bench/race/flink_options.h"
#include "bench/race/live.h"
#include "bench/ysb_feed.h"
#include "bench/ysb_queries.h"

namespace weir::bench {
namespace {

constexpr int64_t kRate = 100'000;

// A map in a function costs Flink much less than the temporal join that Weir is given.
constexpr const char* kFlinkSelect = R"(
WITH seen AS (SELECT campaign_of(ad_id) AS campaign, ts FROM timed_events WHERE event_type = 'view')
SELECT campaign, window_start, COUNT(*)
FROM TUMBLE(TABLE seen, DESCRIPTOR(ts), INTERVAL '10' SECOND)
GROUP BY window_start, window_end, campaign)";

RaceJob job_for(const Settings& settings, bool is_flink, const KafkaTopic& topic,
                const ysb::Load& load) {
  Query query = ysb::windowed_query(load);
  if (is_flink) query.select = kFlinkSelect;
  const std::string options = topic.source_options() + (is_flink ? kFlinkKafkaOptions : "");
  return {.script = script(ysb::make_tables(load, options, settings.folder), query,
                           "'connector' = 'print'"),
          .settings = {{"ads", settings.folder + "/ads.csv"}, {"prompt", "true"}},
          .takes_checkpoints = true};
}

void run_once(Race& race, const std::string& broker, LiveResult& result) {
  const Settings& settings = race.settings;
  const int64_t warm_up_ms = settings.quick ? 10'000 : 40'000;
  const int64_t length_ms = warm_up_ms + 1000 * settings.seconds.value_or(settings.quick ? 10 : 60);
  const std::unique_ptr<Contestant> contestant =
      race.entries.start(result.engine, Entries::Goal::kLatency);
  KafkaTopic topic(broker, 1);
  const ysb::Load load{(wall_clock_us() / 1'000'000 + 2) * 1000, result.rate, false};
  const int64_t first_end_ms = (load.start_ms + warm_up_ms) / ysb::kWindowMs * ysb::kWindowMs;
  const int64_t last_end_ms =
      first_end_ms +
      std::max((length_ms - warm_up_ms) / ysb::kWindowMs, int64_t{1}) * ysb::kWindowMs;
  std::map<std::string, int64_t> due = ysb::windowed_rows(load, last_end_ms - load.start_ms);
  RaceJob job = job_for(settings, result.engine == "flink", topic, load);
  job.most_seconds = length_ms / 1000 + 30;

  HelperThread feeder([&](const std::stop_token& stop) { ysb::feed(topic, load, stop); });
  ++result.runs;
  Histogram latency;
  SteadyCost cost;
  try {
    contestant->run(job, [&](std::string_view line) {
      const auto row = due.extract(std::string(line));
      if (!row)
        throw std::runtime_error(fmt::format("{} gave the wrong row {}", result.engine, line));
      const auto is_earlier = [&](const auto& other) { return other.second < row.mapped(); };
      if (const auto lost = std::ranges::find_if(due, is_earlier); lost != due.end())
        throw std::runtime_error(fmt::format("{} did not give {}", result.engine, lost->first));
      if (row.mapped() >= first_end_ms) cost.begin_once();
      if (row.mapped() > first_end_ms)
        latency.add(line_arrival_us() - (row.mapped() - 1 + load.lag_ms()) * 1000);
      if (!due.empty()) return;
      cost.end();
      throw Enough();
    });
    throw std::runtime_error(result.engine + "'s job ended");
  } catch (const Enough&) {
    result.runs_behind += latency.most() >= 1'000'000;
    result.add(latency, latency, cost);
  } catch (const TimedOut&) {
    ++result.runs_behind;
  }
  feeder.finish();
}

}  // namespace

void race_ysb(Race& race, const std::string& broker) {
  const int64_t rate = race.settings.rate.value_or(race.settings.quick ? kRate / 10 : kRate);
  std::vector<LiveResult> results;
  for (const std::string& engine : race.engines({"weir", "flink"}))
    results.push_back({"Yahoo", engine, rate});
  for (int round = 0; round < race.runs(); ++round) {
    for (LiveResult& result : results) run_once(race, broker, result);
  }
  compare_with_best(race, results, "mean", [](const LiveResult& r) { return r.latency.mean(); },
                    {});
  compare_with_best(
      race, results, "CPU an event", [](const LiveResult& r) { return r.cpu_ns.median(); }, 0.25);
  compare_with_best(
      race, results, "memory", [](const LiveResult& r) { return r.peak_mb.median(); }, 0.1);
  race.report.sheets.push_back(
      sheet_of("The Yahoo benchmark, as JSON through one partition, on one thread", results));
}

}  // namespace weir::bench
