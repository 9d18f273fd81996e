#include "bench/ysb_feed.h"

#include <chrono>
#include <thread>

#include <fmt/core.h>

#include "bench/process.h"
#include "bench/table.h"

namespace weir::bench::ysb {

void feed(KafkaTopic& topic, const Load& load, const std::stop_token& stop) {
  constexpr int64_t kMostPerBatch = 2'000;
  RecordBatch batch;
  std::string text;
  for (int64_t next = 0; !stop.stop_requested();) {
    const int64_t now_ms = wall_clock_us() / 1000;
    const int64_t due = (now_ms - load.start_ms) * load.events_per_second / 1000 + 1;
    for (const int64_t end = std::min(due, next + kMostPerBatch); next < end; ++next) {
      text.clear();
      append_event(text, load, next);
      batch.add(text);
    }
    if (!batch.empty()) topic.produce({&batch, 1}, now_ms);
    std::this_thread::sleep_for(std::chrono::microseconds((now_ms + 1) * 1000 - wall_clock_us()));
  }
}

std::map<std::string, int64_t> windowed_rows(const Load& load, int64_t elapsed_ms) {
  std::map<std::string, int64_t> rows;
  for (const auto& [key, views] : count_views(load, elapsed_ms * load.events_per_second / 1000)) {
    const auto& [campaign, start_ms] = key;
    const std::string start = format_time(start_ms, start_ms % 60'000 == 0 ? "%FT%R" : "%FT%T");
    rows[fmt::format("+I[{}, {}, {}]", campaign, start, views)] = start_ms + kWindowMs;
  }
  return rows;
}

}  // namespace weir::bench::ysb
