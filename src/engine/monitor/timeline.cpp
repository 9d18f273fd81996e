#include "engine/monitor/timeline.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace weir {

void Timeline::add(Timestamp time, double seconds, Totals totals, double cores,
                   std::optional<double> lag_ms, const Latencies& latencies) {
  constexpr size_t kMostPoints = 300;
  // A total that has fallen is that of a new run.
  const auto rate = [&](int64_t& last, int64_t now) {
    const int64_t before = std::exchange(last, now);
    return static_cast<float>(static_cast<double>(now < before ? now : now - before) / seconds);
  };
  Point& point = points_.emplace_back(Point{time, rate(totals_.read, totals.read),
                                            rate(totals_.written, totals.written),
                                            static_cast<float>(cores), lag_ms});
  if (const int64_t results = latencies.results.get();
      std::exchange(results_, results) != results) {
    if (!counts_) counts_ = std::make_unique<Latencies::Counts>();
    Latencies::Counts news = std::exchange(*counts_, latencies.counts());
    std::ranges::transform(*counts_, news, news.begin(), std::minus());
    point.p50_ms = millis_at(news, 0.5);
    point.p99_ms = millis_at(news, 0.99);
  }
  if (points_.size() > kMostPoints) points_.pop_front();
}

void Timeline::add(const Checkpoint& checkpoint) {
  constexpr size_t kMostCheckpoints = 5;
  checkpoints_.push_back(checkpoint);
  if (checkpoints_.size() > kMostCheckpoints) checkpoints_.pop_front();
}

std::optional<double> millis_at(const Latencies::Counts& counts, double share) {
  const std::optional<int64_t> nanos = Latencies::quantile_ns(counts, share);
  return nanos ? std::optional(static_cast<double>(*nanos) / 1e6) : std::nullopt;
}

}  // namespace weir
