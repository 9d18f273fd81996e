// How soon the Yahoo Streaming Benchmark's counts appear, with events arriving at a fixed rate.
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <memory>
#include <numeric>
#include <system_error>
#include <thread>

#include <fmt/core.h>

#include "bench/weir_process.h"
#include "bench/ysb_queries.h"

namespace weir::bench {
namespace {

using Clock = std::chrono::system_clock;

constexpr int64_t kEventsPerSecond = 100'000;

double now_ms() {
  return std::chrono::duration<double, std::milli>(Clock::now().time_since_epoch()).count();
}

// An open loop: an event that the pipe holds up keeps its time, so a stall shows as latency.
void feed(const std::string& pipe, const ysb::Load& load, int64_t events) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(pipe.c_str(), "we"), std::fclose);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot open " + pipe);
  for (int64_t sent = 0, ms = 0; sent < events; ++ms) {
    std::this_thread::sleep_until(Clock::time_point(std::chrono::milliseconds(load.start_ms + ms)));
    const int64_t due = std::min(events, ms * load.events_per_second / 1000 + 1);
    while (sent < due) ysb::write_event(file.get(), load, sent++);
    std::fflush(file.get());
  }
}

// Of a line such as "+I[campaign, 2024-01-01T00:00:10, 42]".
int64_t window_end_ms(std::string_view line) {
  tm fields{};
  const std::string start(line.substr(line.find(' ') + 1));
  if (const char* rest = strptime(start.c_str(), "%FT%R", &fields)) strptime(rest, ":%S", &fields);
  return timegm(&fields) * 1000 + ysb::kWindowMs;
}

// A percentile with fewer than ten samples above it is left out.
std::vector<Figure> summary(std::vector<double> samples) {
  if (samples.empty()) throw std::runtime_error("no window closed after the warm-up");
  std::ranges::sort(samples);
  const auto count = static_cast<double>(samples.size());
  std::vector<Figure> figures = {
      {"latency samples", count},
      {"latency in ms, least", samples.front()},
      {"latency in ms, mean", std::accumulate(samples.begin(), samples.end(), 0.0) / count}};
  for (const double percent : {50.0, 90.0, 99.0}) {
    const auto within = static_cast<size_t>(std::ceil(count * percent / 100));
    if (samples.size() - within < 10) break;
    figures.push_back({fmt::format("latency in ms, p{}", percent), samples[within - 1]});
  }
  figures.push_back({"latency in ms, most", samples.back()});
  return figures;
}

}  // namespace

Report run_ysb_latency(const Settings& settings) {
  const int64_t warm_up_s = settings.quick ? 0 : 20;
  const int64_t measured_s = settings.quick ? 12 : 62;
  const int64_t events = (warm_up_s + measured_s) * kEventsPerSecond;
  const ysb::Load load{.start_ms = (static_cast<int64_t>(now_ms()) / 1000 + 2) * 1000,
                       .events_per_second = kEventsPerSecond};
  const std::string pipe = settings.folder + "/events";
  if (mkfifo(pipe.c_str(), 0600) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make " + pipe);
  }
  const Query query = ysb::windowed_query(load);
  const std::string sql =
      script(ysb::make_tables(load, ysb::from_file(pipe), settings.folder), query, kPrint);

  PrintedTable printed(false);
  std::vector<double> samples;
  const auto on_line = [&](std::string_view line) {
    const double arrival_ms = now_ms();
    printed.apply(line);
    // The watermark closes a window at its last millisecond.
    const int64_t due_ms = window_end_ms(line) - 1 + load.lag_ms();
    const int64_t measured_ms = due_ms - load.start_ms - warm_up_s * 1000;
    if (measured_ms < 0 || measured_ms >= measured_s * 1000) return;
    samples.push_back(arrival_ms - static_cast<double>(due_ms));
  };
  const Background feeder([&] { feed(pipe, load, events); });
  const WeirRun run = run_weir(settings, sql, settings.threads.value_or(1), on_line);
  require_answer(query, events, printed);
  return {"ysb-latency",
          fmt::format("{} JSON events a second through a pipe, open loop, --threads {}, {} s after "
                      "{} s of warm-up",
                      kEventsPerSecond, settings.threads.value_or(1), measured_s, warm_up_s),
          {{query.name + " " + query.title, events, {run.cost}}},
          summary(std::move(samples))};
}

}  // namespace weir::bench
