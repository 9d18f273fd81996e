#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::bench {

// Trade i has ticker T-(i mod 10,000). It is due i / 200,000 seconds after the start, and is
// stamped up to 499 ms earlier than that.
constexpr int64_t kTickers = 10'000;
constexpr int64_t kTradesPerSecond = 200'000;
constexpr int64_t kDisorderMs = 500;
constexpr int64_t kStartMs = 1'700'000'000'000;

// Writes the first `trades` as JSON lines, and waits until they are on disk.
void write_trades(const std::string& path, int64_t trades);

struct WindowShape {
  int64_t size_ms;
  int64_t slide_ms;
};
constexpr WindowShape kTumble = {1'000, 1'000};
constexpr WindowShape kShortHop = {10'000, 100};
constexpr WindowShape kLongHop = {60'000, 1'000};

// "10 s by 100 ms".
std::string name_of(WindowShape shape);
// The SQL that declares `trades`, and that puts its rows in windows.
std::string trades_table(std::string_view options);
std::string windows_of(WindowShape shape);

// The right count of every window and ticker, against which a result is ticked off.
class TradeReference {
 public:
  // For trades that are due at `rate` a second, and each come `copies` times.
  TradeReference(int64_t trades, WindowShape shape, int64_t rate = kTradesPerSecond,
                 int32_t copies = 1);

  int64_t rows() const { return rows_; }
  // Takes "<window end>,<ticker>,<count>".
  void tick_off(std::string_view line);
  // What was wrong with the lines, or "".
  std::string verdict() const;

 private:
  int64_t parse_end(std::string_view text);

  WindowShape shape_;
  int64_t first_end_ms_;
  std::vector<int32_t> counts_;  // By window and then ticker; 0 once ticked off.
  int64_t rows_ = 0;
  int64_t ticked_ = 0;
  std::string first_wrong_line_;
  std::string last_end_text_;
  int64_t last_end_ms_ = 0;
};

}  // namespace weir::bench
