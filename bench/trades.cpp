// The trade monitor, live: how soon each window's counts appear while trades come at a fixed rate.
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "bench/kafka_broker.h"
#include "bench/live_run.h"

namespace weir::bench {
namespace {

constexpr int64_t kGeneratorRate = 2'000'000;
constexpr int64_t kGeneratorSeconds = 140;
constexpr int64_t kFirstKafkaRate = 250'000;
constexpr int64_t kQuickSeconds = 3;

class LiveTrades {
 public:
  explicit LiveTrades(const Settings& settings)
      : settings_(settings), shapes_(chosen_shapes(settings)) {
    report_.workload = "trades";
    report_.method =
        fmt::format("{} tickers, open loop, a checkpoint every 10 s, --threads {}, as CSV into {}",
                    kTickers, settings.threads_or_cores(),
                    settings.commits ? "files that are read once committed"
                                     : "a pipe that waits for no commit");
  }

  void from_generator() {
    const int64_t rate = settings_.rate.value_or(kGeneratorRate);
    prove_source("generator", rate);
    for (const WindowShape shape : shapes_) measure(shape, rate, kGeneratorSeconds, 10);
  }

  void through_kafka(const std::string& address, std::string_view broker) {
    kafka_ = address;
    report_.method +=
        fmt::format("; JSON through {} partitions of {}", settings_.threads_or_cores(), broker);
    std::vector<int64_t> rates = {settings_.rate.value_or(kFirstKafkaRate)};
    if (!settings_.rate && !settings_.quick) {
      const int64_t highest = find_highest_rate();
      report_.figures.push_back(
          {"highest sustained rate through Kafka, millions", static_cast<double>(highest) / 1e6});
      if (highest == 0) return;
      rates = {highest * 9 / 10, highest / 2};
    }
    prove_source("Kafka producer", rates[0] * 10 / (rates.size() > 1 ? 9 : 10));
    for (const int64_t rate : rates) {
      for (const WindowShape shape : shapes_) {
        measure(shape, rate, full_warm_up_s(shape) + kMeasuredSeconds + 1, 30);
      }
    }
  }

  Report report() && { return std::move(report_); }

 private:
  LiveRun run(WindowShape shape, int64_t rate, int64_t seconds) const {
    const bool is_full = seconds >= full_warm_up_s(shape) + kMeasuredSeconds;
    const int64_t warm_up_s = is_full ? full_warm_up_s(shape) : seconds / 3;
    LiveRun run = run_live(settings_, {{rate, seconds}, shape, kafka_, warm_up_s});
    run.is_smoke_test = !is_full;
    if (isatty(STDERR_FILENO)) {
      fmt::print(stderr, "{}, {} a second for {} s: {}\n", run.name, rate, seconds,
                 run.keeps_up() ? "kept up" : "fell behind");
    }
    return run;
  }

  int64_t length(int64_t usual_s) const {
    return settings_.seconds.value_or(settings_.quick ? kQuickSeconds : usual_s);
  }

  void measure(WindowShape shape, int64_t rate, int64_t usual_s, double most_p99_ms) {
    const LiveRun& done = report_.live_runs.emplace_back(run(shape, rate, length(usual_s)));
    const std::string name =
        fmt::format("{}, {:.3g}M/s", done.name, static_cast<double>(rate) / 1e6);
    report_.figures.push_back({name + ": keeps up", done.keeps_up() ? 1.0 : 0.0, 1, false});
    if (const std::optional<int64_t> p99 = done.computed.percentile(99);
        p99 && !done.was_abandoned) {
      report_.figures.push_back({name + ": p99 ms", static_cast<double>(*p99) / 1000, most_p99_ms});
    }
  }

  void prove_source(std::string_view name, int64_t rate) {
    const double fastest = fastest_source(settings_, {{rate, 0}, kTumble, kafka_, 0});
    report_.figures.push_back({fmt::format("{}'s own top speed / the rate", name),
                               fastest / static_cast<double>(rate), 1.2, false});
  }

  // In the shape that gives the most rows.
  int64_t find_highest_rate() {
    const WindowShape shape = std::ranges::min(shapes_, {}, &WindowShape::slide_ms);
    const auto trial = [&](int64_t rate) {
      return run(shape, rate, std::min(kTrialSeconds, length(kTrialSeconds))).keeps_up();
    };
    trial(kFirstKafkaRate);  // A new broker has yet to compile its code.
    return highest_rate(kFirstKafkaRate, kTickers, trial, [&](int64_t rate) {
      const LiveRun full = run(shape, rate, length(full_warm_up_s(shape) + kMeasuredSeconds + 1));
      if (full.keeps_up()) report_.live_runs.push_back(full);
      return full.keeps_up();
    });
  }

  const Settings& settings_;
  std::vector<WindowShape> shapes_;
  std::string kafka_;
  Report report_;
};

}  // namespace

Report run_trades(const Settings& settings) {
  const std::string& transport = settings.transport;
  const bool is_paced = settings.rate || settings.seconds || settings.window_s || settings.commits;
  if (transport == "file" && (is_paced || settings.threads || !settings.kafka.empty())) {
    throw std::invalid_argument("--transport file takes no option of the live runs");
  }
  if (transport == "file") return run_trades_from_file(settings);
  if (!transport.empty() && transport != "generator" && transport != "kafka") {
    throw std::invalid_argument("--transport takes generator, kafka or file");
  }
  LiveTrades trades(settings);
  if (transport != "kafka") trades.from_generator();
  // Starting a broker would take much of a quick run's time.
  const bool can_wait = !settings.quick || !settings.kafka.empty();
  if (transport == "kafka" || (transport.empty() && can_wait)) {
    if (!settings.kafka.empty()) {
      trades.through_kafka(settings.kafka, "a broker that was given");
    } else {
      const KafkaBroker broker(settings.folder);
      trades.through_kafka(broker.address(), broker.is_in_memory()
                                                 ? "a broker whose log is in memory"
                                                 : "a broker whose log is on disk");
    }
  }
  return std::move(trades).report();
}

}  // namespace weir::bench
