#include "bench/predict/jobs.h"

#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include "bench/input_file.h"
#include "bench/trade_data.h"
#include "bench/ysb_data.h"

namespace weir::bench {
namespace {

using Source = std::function<std::string(const Pace&)>;

Source trades(const char* options) {
  return [options](const Pace& pace) {
    return fmt::format(
        "CREATE TABLE trades (`time` TIMESTAMP(3), ticker STRING, price INT, quantity INT, "
        "WATERMARK FOR `time` AS `time` - INTERVAL '0.001' SECOND) WITH ('connector' = 'trades', "
        "'rows-per-second' = '{}', 'paced' = '{}'{});",
        std::llround(pace.rate), !pace.is_flat_out, options);
  };
}

Source datagen(const char* columns, const char* options) {
  return [=](const Pace& pace) {
    return fmt::format(
        "CREATE TABLE events ({}) WITH ('connector' = 'datagen', 'rows-per-second' = '{}', {});",
        columns, std::llround(pace.is_flat_out ? 1e10 : pace.rate), options);
  };
}

struct NexmarkTable {
  const char* kind;
  const char* columns;
  int in_fifty;
};
constexpr NexmarkTable kBids{"bid", "auction BIGINT, bidder BIGINT, price BIGINT", 46};
constexpr NexmarkTable kAuctions{"auction", "id BIGINT, seller BIGINT, category BIGINT", 3};
constexpr NexmarkTable kPersons{"person", "id BIGINT, name STRING", 1};

Source nexmark(const std::vector<NexmarkTable>& tables) {
  return [tables](const Pace& pace) {
    double in_fifty = 0;
    for (const NexmarkTable& table : tables) in_fifty += table.in_fifty;
    std::string sql;
    for (const NexmarkTable& table : tables) {
      sql += fmt::format(
          "CREATE TABLE {0} ({1}, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '0.001' "
          "SECOND) WITH ('connector' = 'nexmark', 'kind' = '{0}', 'events-per-second' = '{2}', "
          "'paced' = '{3}');",
          table.kind, table.columns, std::llround(pace.rate * 50 / in_fifty), !pace.is_flat_out);
    }
    return sql;
  };
}

// A folder of links to one file, which lasts for any run.
Source replayed(const std::string& path, const char* table,
                const std::function<void(const std::string&)>& write) {
  return [=](const Pace& pace) {
    if (!std::filesystem::exists(path)) {
      write(path);
      link_many_times(path, 400);
    }
    const std::string pacing =
        fmt::format(", 'source.rows-per-second' = '{}'", std::llround(pace.rate));
    return fmt::format(
        "CREATE TABLE {} WITH ('connector' = 'filesystem', 'path' = '{}.links', 'format' = "
        "'json'{});",
        table, path, pace.is_flat_out ? "" : pacing);
  };
}

Source job(const Source& source, const char* columns, const char* query,
           const std::string& sink = "'connector' = 'blackhole'") {
  return [=](const Pace& pace) {
    return fmt::format("{}\nCREATE TABLE results ({}) WITH ({});\nINSERT INTO results {}",
                       source(pace), columns, sink, query);
  };
}

}  // namespace

std::vector<PredictedJob> predicted_jobs(const std::string& folder) {
  const Source trade_file =
      replayed(folder + "/trades.json", "trades (ticker STRING, price INT, quantity INT)",
               [](const std::string& path) { write_trades(path, 2'000'000); });
  const Source ad_file = replayed(
      folder + "/ads.json",
      "ads (user_id STRING, ad_id STRING, ad_type STRING, event_type STRING, event_time BIGINT)",
      [](const std::string& path) {
        write_input(path, 500'000, [](FILE* file, int64_t i) {
          ysb::write_event(file, {kStartMs, 10'000, false}, i);
        });
      });
  const std::string file_sink =
      fmt::format("'connector' = 'filesystem', 'path' = '{}/results', 'format' = 'json'", folder);
  return {
      {"tumble", true,
       job(trades(""), "ticker STRING, n BIGINT",
           "SELECT ticker, COUNT(*) FROM TUMBLE(TABLE trades, DESCRIPTOR(`time`), INTERVAL '1' "
           "SECOND) GROUP BY window_start, window_end, ticker")},
      {"json-filter", true,
       job(trade_file, "ticker STRING, amount INT",
           "SELECT ticker, price * quantity FROM trades WHERE ticker <> 'T-7'")},
      {"running-sum", true,
       job(datagen("id INT, amount INT",
                   "'fields.id.min' = '1', 'fields.id.max' = '200000', 'fields.amount.min' = '0', "
                   "'fields.amount.max' = '99'"),
           "id INT, total BIGINT",
           "SELECT id, SUM(CAST(amount AS BIGINT)) FROM events GROUP BY id")},
      {"bids-hop", true,
       job(nexmark({kBids}), "auction BIGINT, n BIGINT",
           "SELECT auction, COUNT(*) FROM HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '0.2' SECOND, "
           "INTERVAL '0.4' SECOND) GROUP BY window_start, window_end, auction")},
      {"json-to-files", true,
       job(ad_file, "user_id STRING, ad_id STRING",
           "SELECT user_id, ad_id FROM ads WHERE event_type = 'view' AND ad_type = 'mail'",
           file_sink)},
      {"skewed-distinct", true,
       job(trades(", 'values' = 'varied', 'tickers' = '4'"),
           "ticker STRING, n BIGINT, prices BIGINT",
           "SELECT ticker, COUNT(*), COUNT(DISTINCT price) FROM trades GROUP BY ticker")},

      {"cumulate", false,
       job(trades(", 'values' = 'varied', 'tickers' = '30000'"), "ticker STRING, low INT, mean INT",
           "SELECT ticker, MIN(price), AVG(quantity) FROM CUMULATE(TABLE trades, "
           "DESCRIPTOR(`time`), INTERVAL '0.25' SECOND, INTERVAL '1' SECOND) "
           "GROUP BY window_start, window_end, ticker")},
      {"interval-join", true,
       job(nexmark({kPersons, kAuctions}), "name STRING, auction BIGINT",
           "SELECT p.name, a.id FROM person p JOIN auction a ON p.id = a.seller AND a.ts BETWEEN "
           "p.ts AND p.ts + INTERVAL '0.02' SECOND")},
      {"hashing", true,
       job(datagen("line STRING, n INT", "'fields.line.length' = '30'"),
           "digest STRING, label STRING",
           "SELECT MD5(line), CONCAT(SUBSTRING(line, 3, 8), '-', CAST(n AS STRING)) FROM events")},
      {"json-two-levels", false,
       job(ad_file, "ad_type STRING, most BIGINT",
           "SELECT ad_type, SUM(n) FROM (SELECT ad_type, user_id, COUNT(*) AS n FROM ads GROUP BY "
           "ad_type, user_id) GROUP BY ad_type")},
      {"sessions", false,
       job(nexmark({kBids}), "bidder BIGINT, n BIGINT",
           "SELECT bidder, COUNT(*) FROM SESSION(TABLE bid PARTITION BY bidder, DESCRIPTOR(ts), "
           "INTERVAL '0.05' SECOND) GROUP BY window_start, window_end, bidder")},
      {"window-top", false,
       job(trades(", 'values' = 'varied', 'tickers' = '2000'"), "ticker STRING, price INT",
           "SELECT ticker, price FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, "
           "window_end, ticker ORDER BY price DESC) AS place "
           "FROM TUMBLE(TABLE trades, DESCRIPTOR(`time`), INTERVAL '0.5' SECOND)) WHERE place <= "
           "3")},
      {"url-parts", false,
       job(nexmark({{"bid", "channel STRING, url STRING", 46}}),
           "channel STRING, folder STRING, id STRING",
           "SELECT LOWER(channel), SPLIT_INDEX(url, '/', 3), REGEXP_EXTRACT(url, "
           "'channel_id=([0-9]+)', 1) FROM bid")},
      {"rollup", false,
       job(datagen("shop INT, item INT, amount INT",
                   "'fields.shop.min' = '1', 'fields.shop.max' = '500', 'fields.item.min' = '1', "
                   "'fields.item.max' = '40'"),
           "shop INT, item INT, top INT, n BIGINT",
           "SELECT shop, item, MAX(amount), COUNT(*) FROM events GROUP BY GROUPING SETS ((shop, "
           "item), (shop))")},
      {"json-few-keys", false,
       job(trade_file, "bucket INT, shares BIGINT",
           "SELECT CHAR_LENGTH(ticker), SUM(CAST(quantity AS BIGINT)) FROM trades GROUP BY "
           "CHAR_LENGTH(ticker)")},
      {"time-range", false,
       job(trades(", 'tickers' = '50000'"), "ticker STRING, shares INT",
           "SELECT ticker, SUM(quantity) OVER (PARTITION BY ticker ORDER BY `time` RANGE BETWEEN "
           "INTERVAL '0.1' SECOND PRECEDING AND CURRENT ROW) FROM trades")},
  };
}

}  // namespace weir::bench
