#include "bench/trade_data.h"

#include <charconv>
#include <cmath>
#include <cstdio>
#include <ctime>

#include <fmt/core.h>

#include "bench/draws.h"
#include "bench/input_file.h"

namespace weir::bench {
namespace {

int64_t time_of(int64_t trade, int64_t rate = kTradesPerSecond) {
  return kStartMs + trade * 1000 / rate - Draws(trade).below(kDisorderMs);
}

int64_t to_integer(std::string_view text) {
  int64_t value = -1;
  return std::from_chars(text.begin(), text.end(), value).ptr == text.end() ? value : -1;
}

std::string interval(int64_t millis) {
  return fmt::format("INTERVAL '{}.{:03}' SECOND", millis / 1000, millis % 1000);
}

}  // namespace

std::string name_of(WindowShape shape) {
  const int64_t size_s = shape.size_ms / 1000;
  if (shape.size_ms == shape.slide_ms) return fmt::format("{} s tumbling", size_s);
  if (shape.slide_ms < 1000) return fmt::format("{} s by {} ms", size_s, shape.slide_ms);
  return fmt::format("{} s by {} s", size_s, shape.slide_ms / 1000);
}

std::string trades_table(std::string_view options) {
  return fmt::format(R"(CREATE TABLE trades (
  `time` BIGINT, ticker STRING, price INT, quantity INT,
  ts AS TO_TIMESTAMP_LTZ(`time`, 3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH ({});)",
                     options);
}

std::string windows_of(WindowShape shape) {
  const bool tumbles = shape.size_ms == shape.slide_ms;
  return fmt::format("{}(TABLE trades, DESCRIPTOR(ts), {}{})", tumbles ? "TUMBLE" : "HOP",
                     tumbles ? "" : interval(shape.slide_ms) + ", ", interval(shape.size_ms));
}

void write_trades(const std::string& path, int64_t trades) {
  write_input(path, trades, [](FILE* file, int64_t trade) {
    fmt::print(file, "{{\"time\":{},\"ticker\":\"T-{}\",\"price\":10000,\"quantity\":100}}\n",
               time_of(trade), trade % kTickers);
  });
}

TradeReference::TradeReference(int64_t trades, WindowShape shape, int64_t rate, int32_t copies)
    : shape_(shape), first_end_ms_((kStartMs - kDisorderMs) / shape.slide_ms * shape.slide_ms) {
  // A trade adds one to its first window, takes one off after its last, and a running sum follows.
  const int64_t span = shape.size_ms / shape.slide_ms;
  const int64_t last_time = kStartMs + trades * 1000 / rate;
  counts_.resize(((last_time - first_end_ms_) / shape.slide_ms + span + 2) * kTickers);
  for (int64_t trade = 0; trade < trades; ++trade) {
    const int64_t first_window = (time_of(trade, rate) - first_end_ms_) / shape.slide_ms + 1;
    counts_[first_window * kTickers + trade % kTickers] += copies;
    counts_[(first_window + span) * kTickers + trade % kTickers] -= copies;
  }
  for (size_t i = kTickers; i < counts_.size(); ++i) {
    counts_[i] += counts_[i - kTickers];
    rows_ += counts_[i] != 0;
  }
}

int64_t TradeReference::parse_end(std::string_view text) {
  if (text == last_end_text_) return last_end_ms_;
  last_end_text_ = text;
  tm fields{};
  const char* start = last_end_text_.c_str() + text.starts_with('"');
  const char* fraction = strptime(start, "%Y-%m-%d %H:%M:%S", &fields);
  if (!fraction) return last_end_ms_ = 0;
  return last_end_ms_ =
             timegm(&fields) * 1000 + std::llround(std::strtod(fraction, nullptr) * 1000);
}

void TradeReference::tick_off(std::string_view line) {
  const size_t first_comma = line.find(",T-");
  const size_t last_comma = line.rfind(',');
  if (first_comma < last_comma) {
    const int64_t since_first = parse_end(line.substr(0, first_comma)) - first_end_ms_;
    const int64_t ticker = to_integer(line.substr(first_comma + 3, last_comma - first_comma - 3));
    const size_t index = since_first / shape_.slide_ms * kTickers + ticker;
    const bool exists = since_first >= 0 && since_first % shape_.slide_ms == 0 && ticker >= 0 &&
                        ticker < kTickers && index < counts_.size() && counts_[index] != 0;
    if (exists && counts_[index] == to_integer(line.substr(last_comma + 1))) {
      counts_[index] = 0;
      ++ticked_;
      return;
    }
  }
  if (first_wrong_line_.empty()) first_wrong_line_ = fmt::format("'{}'", line);
}

std::string TradeReference::verdict() const {
  if (!first_wrong_line_.empty()) return "this row is wrong or repeated: " + first_wrong_line_;
  return ticked_ == rows_ ? "" : fmt::format("{} of {} rows are missing", rows_ - ticked_, rows_);
}

}  // namespace weir::bench
