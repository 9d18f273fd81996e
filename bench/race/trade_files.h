#pragma once

#include <cstdint>
#include <string>

#include "bench/table.h"

namespace weir::bench {

// Trades in a file, each stamped up to 499 ms before it is due.
struct TradeFile {
  enum class Layout {
    kJson,
    kCsv,
    kShuffled,     // Each line has its fields in an order of its own.
    kLongStrings,  // A note of 100 to 500 bytes comes first, with some escapes.
    kNested,       // The ticker is in a record, beside others and a list of any length.
  };
  enum class Keys { kInRotation, kUniform, kZipf };

  // Returns the right count of each ticker in each second.
  Table write() const;
  // That count, into a sink with these options. Weir and Flink take the same.
  std::string script(std::string_view sink_options) const;
  // The same for DuckDB: lines as the print connector writes them, or only their number.
  std::string duckdb_query(bool prints_rows) const;

  std::string path;
  int64_t trades;
  Layout layout = Layout::kJson;
  Keys keys = Keys::kInRotation;
  int64_t tickers = 10'000;
  int64_t trades_per_second = 200'000;
};

}  // namespace weir::bench
