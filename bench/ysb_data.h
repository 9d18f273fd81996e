#pragma once

#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <utility>

namespace weir::bench::ysb {

constexpr int64_t kWindowMs = 10'000;

// Event i is due i / rate seconds after the start. With skew, its time is within 50 ms of that,
// and one in 100,000 is moved back by up to a minute more.
struct Load {
  int64_t start_ms;
  int64_t events_per_second;
  bool skewed;

  // A watermark delay with which no event is late.
  int64_t lag_ms() const { return skewed ? 61'000 : 1'000; }
};

// A CSV line for each of the ten ads of 100 campaigns: its id, its campaign's, and since when.
void write_ads(const std::string& path);
// Event i as JSON, and as a line of that.
void append_event(std::string& text, const Load& load, int64_t i);
void write_event(FILE* file, const Load& load, int64_t i);

// The views among the first `events`, by campaign and start of window.
using Views = std::map<std::pair<std::string, int64_t>, int64_t>;
Views count_views(const Load& load, int64_t events);

}  // namespace weir::bench::ysb
