#include "bench/race/trade_files.h"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>

#include "bench/input_file.h"
#include "bench/trade_data.h"
#include "bench/zipf.h"

namespace weir::bench {
namespace {

using Layout = TradeFile::Layout;

std::string note(Draws& draws) {
  constexpr std::string_view kWords[] = {"order",  "filled", "at",   "the",   "venue", "after",
                                         "review", "by",     "desk", "limit", "moved", "client"};
  std::string text;
  for (const int64_t size = 100 + draws.below(400); std::ssize(text) < size; text += ' ')
    text += kWords[draws.below(std::ssize(kWords))];
  return draws.below(10) == 0 ? text + R"(\"as agreed\"\n)" : text;
}

void write_line(FILE* file, Layout layout, int64_t time, int64_t ticker, Draws& draws) {
  if (layout == Layout::kCsv) return fmt::print(file, "{},T-{},10000,100\n", time, ticker);
  if (layout == Layout::kJson) {
    return fmt::print(file,
                      "{{\"time\":{},\"ticker\":\"T-{}\",\"price\":10000,\"quantity\":100}}\n",
                      time, ticker);
  }
  std::array<std::string, 4> fields = {fmt::format(R"("time":{})", time),
                                       fmt::format(R"("ticker":"T-{}")", ticker),
                                       fmt::format(R"("price":{})", 100 + draws.below(99'901)),
                                       fmt::format(R"("quantity":{})", 1 + draws.below(1'000))};
  if (layout == Layout::kShuffled) {
    for (int64_t i = 3; i > 0; --i) std::swap(fields[i], fields[draws.below(i + 1)]);
  } else if (layout == Layout::kLongStrings) {
    fields[0] = fmt::format(R"("note":"{}",{})", note(draws), fields[0]);
  } else {
    std::vector<std::string> fills(draws.below(4));
    for (std::string& fill : fills)
      fill = fmt::format(R"({{"desk":"D{}","size":{}}})", draws.below(50), draws.below(500));
    fields[1] =
        fmt::format(R"("fills":[{}],"instrument":{{"venue":{{"code":"XNAS","open":true}},{}}})",
                    fmt::join(fills, ","), fields[1]);
  }
  fmt::print(file, "{{{}}}\n", fmt::join(fields, ","));
}

}  // namespace

Table TradeFile::write() const {
  std::optional<Zipf> popularity;
  if (keys == Keys::kZipf) popularity.emplace(tickers, 1.0);
  std::vector<std::pair<uint32_t, uint32_t>> all;  // The second and the ticker.
  all.reserve(trades);
  write_input(path, trades, [&](FILE* file, int64_t trade) {
    Draws draws(trade);
    const int64_t time = kStartMs + trade * 1000 / trades_per_second - draws.below(kDisorderMs);
    const int64_t ticker = popularity               ? popularity->draw(draws) - 1
                           : keys == Keys::kUniform ? draws.below(tickers)
                                                    : trade % tickers;
    all.emplace_back(time / 1000, ticker);
    write_line(file, layout, time, ticker, draws);
  });
  std::ranges::sort(all);
  Table counts;
  for (auto first = all.begin(); first != all.end();) {
    const auto end =
        std::find_if(first, all.end(), [&](const auto& trade) { return trade != *first; });
    counts.add(Time{(first->first + int64_t{1}) * 1000}, fmt::format("T-{}", first->second),
               end - first);
    first = end;
  }
  return counts;
}

std::string TradeFile::script(std::string_view sink_options) const {
  return fmt::format(
      R"(CREATE TABLE trades (
  `time` BIGINT, {}, price INT, quantity INT,
  ts AS TO_TIMESTAMP_LTZ(`time`, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = '{}');
CREATE TABLE counts (window_end TIMESTAMP(3), ticker STRING, trades BIGINT) WITH ({});
INSERT INTO counts
SELECT window_end, ticker, COUNT(*) FROM {} GROUP BY window_start, window_end, ticker;)",
      layout == Layout::kNested ? "instrument ROW<ticker STRING>, ticker AS instrument.ticker"
                                : "ticker STRING",
      path, layout == Layout::kCsv ? "csv" : "json", sink_options, windows_of(kTumble));
}

std::string TradeFile::duckdb_query(bool prints_rows) const {
  const bool is_nested = layout == Layout::kNested;
  return fmt::format(
      R"(WITH counts AS (
  SELECT time // 1000 + 1 AS second, {} AS ticker, count(*) AS trades
  FROM {}('{}', {}, columns = {{time: 'BIGINT', {}, price: 'INT', quantity: 'INT'}})
  GROUP BY ALL)
SELECT {} FROM counts)",
      is_nested ? "instrument.ticker" : "ticker", layout == Layout::kCsv ? "read_csv" : "read_json",
      path,
      layout == Layout::kCsv ? "header = false, auto_detect = false"
                             : "format = 'newline_delimited'",
      is_nested ? "instrument: 'STRUCT(ticker VARCHAR)'" : "ticker: 'VARCHAR'",
      prints_rows ? "format('+I[{}, {}, {}]', regexp_replace(strftime(epoch_ms(second * 1000), "
                    "'%Y-%m-%dT%H:%M:%S'), ':00$', ''), ticker, trades)"
                  : "count(*) FILTER (trades > 0)");
}

}  // namespace weir::bench
