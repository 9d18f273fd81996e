#include "bench/trade_monitor.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

namespace weir::bench {
namespace {

// Reads a number and then `after`.
bool take_number(std::string_view& text, int64_t& number, std::string_view after) {
  const auto [end, status] = std::from_chars(text.begin(), text.end(), number);
  text = {end, text.end()};
  if (status != std::errc() || !text.starts_with(after)) return false;
  text.remove_prefix(after.size());
  return true;
}

// Among the first `trades`.
int64_t trades_of(int64_t ticker, int64_t trades) {
  return (trades + kTickers - 1 - ticker) / kTickers;
}

}  // namespace

int64_t LiveLoad::trades_before(int64_t millis) const {
  return (std::clamp<int64_t>(millis, 0, seconds * 1000) * rate + 999) / 1000;
}

TradeMonitor::TradeMonitor(LiveLoad load, WindowShape shape, int64_t warm_up_s,
                           std::optional<int64_t> start_ms)
    : load_(load), shape_(shape), warm_up_s_(warm_up_s), start_ms_(start_ms) {
  for (int64_t end = shape.slide_ms; is_looked_at(end); end += shape.slide_ms) {
    Window window{load.trades_before(end - shape.size_ms), load.trades_before(end),
                  std::vector<bool>(kTickers)};
    const int64_t rows = std::min(window.end - window.first, kTickers);
    for (int64_t i = 0; i < rows; ++i) window.is_due[(window.first + i) % kTickers] = true;
    rows_due_ += rows;
    windows_.push_back(std::move(window));
  }
}

bool TradeMonitor::is_looked_at(int64_t end_since_start_ms) const {
  const int64_t reach_ms = load_.goes_on ? kWatermarkLagMs : -shape_.size_ms;
  return end_since_start_ms + reach_ms < load_.seconds * 1000;
}

void TradeMonitor::take(std::string_view line, int64_t seen_us) {
  Run row{.seen_us = seen_us};
  int64_t ticker = 0;
  int64_t count = 0;
  int64_t latency = 0;
  std::string_view rest = line;
  const bool is_whole = take_number(rest, row.end_ms, ",T-") && take_number(rest, ticker, ",") &&
                        take_number(rest, count, ",") &&
                        take_number(rest, row.calculated_ms, ",") &&
                        take_number(rest, latency, "") && rest.empty();
  if (!is_whole || latency != row.calculated_ms - row.end_ms ||
      row.calculated_ms * 1000 > seen_us || !tick_off(row.end_ms, ticker, count)) {
    throw std::runtime_error(fmt::format("this row is wrong or repeated: '{}'", line));
  }
  // An engine that is on time this long after the last window that is looked at has lost rows.
  constexpr int64_t kGraceMs = 4'000;
  if (load_.goes_on && rows_due_ > 0 && latency < 2 * kWatermarkLagMs &&
      !is_looked_at(row.end_ms - *start_ms_ - kGraceMs))
    finish();
  if (row != run_) count_run();
  run_ = row;
  ++run_rows_;
}

bool TradeMonitor::tick_off(int64_t end_ms, int64_t ticker, int64_t count) {
  if (!start_ms_) start_ms_ = end_ms - shape_.slide_ms;
  const int64_t number = (end_ms - *start_ms_) / shape_.slide_ms - 1;
  if (end_ms % shape_.slide_ms != 0 || *start_ms_ % 1000 != 0) return false;
  if (load_.goes_on && !is_looked_at(end_ms - *start_ms_)) return true;
  if (number < 0 || number >= std::ssize(windows_) || ticker < 0 || ticker >= kTickers)
    return false;
  Window& window = windows_[number];
  if (!window.is_due[ticker]) return false;
  window.is_due[ticker] = false;
  --rows_due_;
  return count == trades_of(ticker, window.end) - trades_of(ticker, window.first);
}

void TradeMonitor::count_run() {
  const int64_t rows = std::exchange(run_rows_, 0);
  if (rows == 0) return;
  const int64_t due_ms = run_.end_ms + kWatermarkLagMs;
  const int64_t since_start = due_ms - *start_ms_;
  if (since_start >= load_.seconds * 1000) return;
  behind_ms_ = run_.calculated_ms - due_ms;
  if (since_start < warm_up_s_ * 1000) return;
  computed_.add(behind_ms_ * 1000, rows);
  visible_.add(run_.seen_us - due_ms * 1000, rows);
  by_second_[since_start / 1000].add(behind_ms_, rows);
}

void TradeMonitor::finish() {
  count_run();
  if (rows_due_ > 0) throw std::runtime_error(fmt::format("{} rows are missing", rows_due_));
}

std::optional<Slope> TradeMonitor::slope() const {
  if (by_second_.size() < 8) return std::nullopt;
  const auto count = static_cast<double>(by_second_.size());
  const auto median = [](const Histogram& latency) {
    return static_cast<double>(latency.percentile(50).value_or(latency.most()));
  };
  double mean_x = 0;
  double mean_y = 0;
  for (const auto& [second, latency] : by_second_) {
    mean_x += static_cast<double>(second) / count;
    mean_y += median(latency) / count;
  }
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const auto& [second, latency] : by_second_) {
    const double x = static_cast<double>(second) - mean_x;
    const double y = median(latency) - mean_y;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  return Slope{xy / xx, std::sqrt(std::max(yy - xy * xy / xx, 0.0) / (count - 2) / xx)};
}

}  // namespace weir::bench
