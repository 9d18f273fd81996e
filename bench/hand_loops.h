#pragma once

#include <cstdint>
#include <string>

namespace weir::bench {

struct LoopTotals {
  int64_t rows = 0;    // Of a window and a ticker.
  int64_t trades = 0;  // The sum of their counts.
};

// What a careful programmer would write to count this one file's trades per ticker and second:
// simdjson On-Demand, an open-addressed table of tickers, and an array of counts per open window.
LoopTotals count_with_simdjson(const std::string& path);

// The same with no parser. It takes for granted that a line begins with a time of 13 digits and a
// short ticker, checks nothing, and so is about the least that the count can cost.
LoopTotals count_trusting_the_layout(const std::string& path);

}  // namespace weir::bench
