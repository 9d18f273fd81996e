#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/histogram.h"
#include "bench/trade_data.h"

namespace weir::bench {

constexpr int64_t kWatermarkLagMs = 1'000;

// Trade i has ticker T-(i mod 10,000), and is due i / rate seconds after a whole second.
struct LiveLoad {
  int64_t rate;
  int64_t seconds;
  bool goes_on = false;  // Then only the windows that fall due within `seconds` are looked at.

  int64_t trades() const { return rate * seconds; }
  // How many trades have a time less than this long after the start.
  int64_t trades_before(int64_t millis) const;
};

struct Slope {
  double ms_per_s;
  double standard_error;
};

// Checks and times the rows WINDOW_TIME,TICKER,COUNT,CALCULATION_TIME,LATENCY of a live run.
class TradeMonitor {
 public:
  // Without `start_ms`, the first row is taken to be of the first window.
  TradeMonitor(LiveLoad load, WindowShape shape, int64_t warm_up_s,
               std::optional<int64_t> start_ms);

  // Throws std::runtime_error for a row that is wrong, repeated or lost. `seen_us` is by the wall
  // clock.
  void take(std::string_view line, int64_t seen_us);
  bool has_all_rows() const { return rows_due_ == 0; }
  // Known from the first row on.
  std::optional<int64_t> start_ms() const { return start_ms_; }
  // Throws if rows are missing.
  void finish();

  // In microseconds after the window's end plus the watermark's lag, a sample for each row: to its
  // CALCULATION_TIME, and to when it was seen. Not of the warm-up, nor of the final flush.
  const Histogram& computed() const { return computed_; }
  const Histogram& visible() const { return visible_; }
  // Of each second's median of computed(), by least squares. Absent for too few to show a trend.
  std::optional<Slope> slope() const;
  // How old the newest trade was that had been processed when the last row was computed.
  int64_t behind_ms() const { return behind_ms_; }

 private:
  struct Window {
    int64_t first = 0;  // Its trades.
    int64_t end = 0;
    std::vector<bool> is_due;  // By ticker.
  };
  // Rows come in long runs with the same times, which are counted at once.
  struct Run {
    int64_t end_ms = 0;
    int64_t calculated_ms = 0;
    int64_t seen_us = 0;
    bool operator==(const Run&) const = default;
  };

  bool is_looked_at(int64_t end_since_start_ms) const;
  bool tick_off(int64_t end_ms, int64_t ticker, int64_t count);
  void count_run();

  LiveLoad load_;
  WindowShape shape_;
  int64_t warm_up_s_;
  std::optional<int64_t> start_ms_;
  std::vector<Window> windows_;
  int64_t rows_due_ = 0;

  Run run_;
  int64_t run_rows_ = 0;
  Histogram computed_;
  Histogram visible_;
  std::map<int64_t, Histogram> by_second_;
  int64_t behind_ms_ = 0;
};

}  // namespace weir::bench
