// Nexmark's queries, as in the conformance suite. q2 has the benchmark's own modulus, and q9, q18
// and q19 break ties, which a long input has.
#include "bench/nexmark.h"

#include <fmt/core.h>

#include "bench/nexmark_answers.h"
#include "bench/nexmark_data.h"

namespace weir::bench {
namespace nexmark {

std::string tables(int64_t events, std::string_view connector) {
  const auto table = [&](std::string_view kind, std::string_view columns) {
    return fmt::format(R"(
CREATE TABLE {0} (
  {1},
  ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '4' SECOND
) WITH ('connector' = '{5}', 'kind' = '{0}', 'number-of-events' = '{2}',
        'events-per-second' = '{3}', 'start-time' = '{4}');)",
                       kind, columns, events, kEventsPerSecond, kStartMs, connector);
  };
  return table("person", "id BIGINT, name STRING, email STRING, city STRING, state STRING") +
         table("auction",
               "id BIGINT, item STRING, initial_bid BIGINT, reserve BIGINT, "
               "expires TIMESTAMP(3), seller BIGINT, category BIGINT") +
         table("bid",
               "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, "
               "extra STRING");
}

// clang-format off
std::vector<Query> queries() {
  return {
    {"q0", "pass through", Query::kBounded, q0,
     "auction BIGINT, bidder BIGINT, price BIGINT, ts TIMESTAMP(3), extra STRING", R"(
       SELECT auction, bidder, price, ts, extra
       FROM bid)"},

    {"q1", "currency conversion", Query::kBounded, q1,
     "auction BIGINT, bidder BIGINT, euros DECIMAL(24, 3), ts TIMESTAMP(3)", R"(
       SELECT auction, bidder, price * 0.908 AS euros, ts
       FROM bid)"},

    {"q2", "selection", Query::kBounded, q2,
     "auction BIGINT, price BIGINT", R"(
       SELECT auction, price
       FROM bid
       WHERE auction % 123 = 0)"},

    {"q3", "local sellers", Query::kGrowing, q3,
     "name STRING, city STRING, state STRING, auction_id BIGINT", R"(
       SELECT seller.name, seller.city, seller.state, lot.id AS auction_id
       FROM person AS seller
       JOIN auction AS lot ON lot.seller = seller.id
       WHERE seller.state IN ('OR', 'ID', 'CA') AND lot.category = 10)"},

    {"q4", "average by category", Query::kUpdating, q4,
     "category BIGINT, mean_price BIGINT", R"(
       WITH closing AS (
         SELECT lot.id, lot.category, MAX(offer.price) AS winning_price
         FROM auction AS lot
         JOIN bid AS offer ON offer.auction = lot.id
         WHERE offer.ts >= lot.ts AND offer.ts <= lot.expires
         GROUP BY lot.id, lot.category
       )
       SELECT category, AVG(winning_price) AS mean_price
       FROM closing
       GROUP BY category)"},

    {"q5", "hot items", Query::kBounded, q5,
     "window_end TIMESTAMP(3), auction BIGINT, bids BIGINT", R"(
       WITH tally AS (
         SELECT window_start, window_end, auction, COUNT(*) AS bids
         FROM HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND)
         GROUP BY window_start, window_end, auction
       ), peak AS (
         SELECT window_start, window_end, MAX(bids) AS most
         FROM tally
         GROUP BY window_start, window_end
       )
       SELECT tally.window_end, tally.auction, tally.bids
       FROM tally
       JOIN peak
         ON tally.window_start = peak.window_start AND tally.window_end = peak.window_end
         AND tally.bids >= peak.most)"},

    {"q7", "highest bid", Query::kBounded, q7,
     "auction BIGINT, bidder BIGINT, price BIGINT, ts TIMESTAMP(3)", R"(
       WITH peak AS (
         SELECT window_time AS closed, MAX(price) AS top_price
         FROM TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND)
         GROUP BY window_start, window_end, window_time
       )
       SELECT offer.auction, offer.bidder, offer.price, offer.ts
       FROM bid AS offer
       JOIN peak ON offer.price = peak.top_price
       WHERE offer.ts BETWEEN peak.closed - INTERVAL '10' SECOND AND peak.closed)"},

    {"q8", "new sellers", Query::kBounded, q8,
     "id BIGINT, name STRING, window_start TIMESTAMP(3)", R"(
       WITH newcomers AS (
         SELECT window_start, window_end, id, name
         FROM TUMBLE(TABLE person, DESCRIPTOR(ts), INTERVAL '10' SECOND)
         GROUP BY window_start, window_end, id, name
       ), sellers AS (
         SELECT window_start, window_end, seller
         FROM TUMBLE(TABLE auction, DESCRIPTOR(ts), INTERVAL '10' SECOND)
         GROUP BY window_start, window_end, seller
       )
       SELECT n.id, n.name, n.window_start
       FROM newcomers AS n
       JOIN sellers AS s
         ON s.seller = n.id AND s.window_start = n.window_start AND s.window_end = n.window_end)"},

    {"q9", "winning bids", Query::kUpdating, q9,
     "id BIGINT, item STRING, reserve BIGINT, bidder BIGINT, price BIGINT, bid_at TIMESTAMP(3)", R"(
       WITH ranked AS (
         SELECT lot.id, lot.item, lot.reserve, offer.bidder, offer.price, offer.ts AS bid_at,
           ROW_NUMBER() OVER (
             PARTITION BY lot.id ORDER BY offer.price DESC, offer.ts, offer.bidder) AS place
         FROM auction AS lot
         JOIN bid AS offer ON offer.auction = lot.id
         WHERE offer.ts >= lot.ts AND offer.ts <= lot.expires
       )
       SELECT id, item, reserve, bidder, price, bid_at
       FROM ranked
       WHERE place = 1)"},

    {"q10", "partition columns", Query::kBounded, q10,
     "auction BIGINT, price BIGINT, day_folder STRING, minute_folder STRING", R"(
       SELECT auction, price,
         DATE_FORMAT(ts, 'yyyy-MM-dd') AS day_folder,
         DATE_FORMAT(ts, 'HH:mm') AS minute_folder
       FROM bid)"},

    {"q11", "bidder sessions", Query::kBounded, q11,
     "bidder BIGINT, window_start TIMESTAMP(3), window_end TIMESTAMP(3), bids BIGINT", R"(
       SELECT bidder, window_start, window_end, COUNT(*) AS bids
       FROM SESSION(TABLE bid PARTITION BY bidder, DESCRIPTOR(ts), INTERVAL '10' SECOND)
       GROUP BY bidder, window_start, window_end)"},

    {"q14", "calculation", Query::kBounded, q14,
     "auction BIGINT, bidder BIGINT, euros DECIMAL(24, 3), time_of_day STRING, c_count INT", R"(
       SELECT auction, bidder,
         price * 0.908 AS euros,
         CASE
           WHEN HOUR(ts) BETWEEN 8 AND 18 THEN 'day'
           WHEN HOUR(ts) NOT BETWEEN 7 AND 19 THEN 'night'
           ELSE 'twilight'
         END AS time_of_day,
         CHAR_LENGTH(extra) - CHAR_LENGTH(REPLACE(extra, 'c', '')) AS c_count
       FROM bid
       WHERE price * 0.908 > 1000000 AND price * 0.908 < 2500000)"},

    {"q15", "daily statistics", Query::kUpdating, q15,
     "bid_day STRING, bids BIGINT, cheap_bids BIGINT, middle_bids BIGINT, dear_bids BIGINT, "
     "bidders BIGINT, dear_bidders BIGINT, auctions BIGINT, cheap_auctions BIGINT, "
     "dear_auctions BIGINT", R"(
       WITH banded AS (
         SELECT
           DATE_FORMAT(ts, 'yyyy-MM-dd') AS bid_day,
           auction,
           bidder,
           price < 10000 AS cheap,
           price >= 1000000 AS dear
         FROM bid
       )
       SELECT bid_day,
         COUNT(*) AS bids,
         COUNT(*) FILTER (WHERE cheap) AS cheap_bids,
         COUNT(*) FILTER (WHERE NOT cheap AND NOT dear) AS middle_bids,
         COUNT(*) FILTER (WHERE dear) AS dear_bids,
         COUNT(DISTINCT bidder) AS bidders,
         COUNT(DISTINCT bidder) FILTER (WHERE dear) AS dear_bidders,
         COUNT(DISTINCT auction) AS auctions,
         COUNT(DISTINCT auction) FILTER (WHERE cheap) AS cheap_auctions,
         COUNT(DISTINCT auction) FILTER (WHERE dear) AS dear_auctions
       FROM banded
       GROUP BY bid_day)"},

    {"q16", "channel statistics", Query::kUpdating, q16,
     "channel STRING, bid_day STRING, last_minute STRING, bids BIGINT, cheap_bids BIGINT, "
     "bidders BIGINT, middle_bidders BIGINT, auctions BIGINT, dear_auctions BIGINT", R"(
       SELECT channel,
         DATE_FORMAT(ts, 'yyyy-MM-dd') AS bid_day,
         MAX(DATE_FORMAT(ts, 'HH:mm')) AS last_minute,
         COUNT(*) AS bids,
         COUNT(*) FILTER (WHERE price < 10000) AS cheap_bids,
         COUNT(DISTINCT bidder) AS bidders,
         COUNT(DISTINCT bidder) FILTER (WHERE price BETWEEN 10000 AND 999999) AS middle_bidders,
         COUNT(DISTINCT auction) AS auctions,
         COUNT(DISTINCT auction) FILTER (WHERE price >= 1000000) AS dear_auctions
       FROM bid
       GROUP BY channel, DATE_FORMAT(ts, 'yyyy-MM-dd'))"},

    {"q17", "auction statistics", Query::kUpdating, q17,
     "auction BIGINT, bid_day STRING, bids BIGINT, cheap_bids BIGINT, dear_bids BIGINT, "
     "low BIGINT, high BIGINT, mean_price BIGINT, total BIGINT", R"(
       SELECT auction,
         DATE_FORMAT(ts, 'yyyy-MM-dd') AS bid_day,
         COUNT(*) AS bids,
         COUNT(*) FILTER (WHERE price < 10000) AS cheap_bids,
         COUNT(*) FILTER (WHERE price >= 1000000) AS dear_bids,
         MIN(price) AS low,
         MAX(price) AS high,
         AVG(price) AS mean_price,
         SUM(price) AS total
       FROM bid
       GROUP BY auction, DATE_FORMAT(ts, 'yyyy-MM-dd'))"},

    {"q18", "last bid", Query::kUpdating, q18,
     "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, ts TIMESTAMP(3)", R"(
       WITH newest_first AS (
         SELECT *, ROW_NUMBER() OVER (
           PARTITION BY auction, bidder ORDER BY ts DESC, price DESC, channel) AS place
         FROM bid
       )
       SELECT auction, bidder, price, channel, ts
       FROM newest_first
       WHERE place = 1)"},

    {"q19", "top bids", Query::kUpdating, q19,
     "auction BIGINT, bidder BIGINT, price BIGINT, place BIGINT", R"(
       WITH ranked AS (
         SELECT auction, bidder, price,
           ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC, bidder) AS place
         FROM bid
       )
       SELECT auction, bidder, price, place
       FROM ranked
       WHERE place <= 10)"},

    {"q20", "bids with auction", Query::kGrowing, q20,
     "auction BIGINT, bidder BIGINT, price BIGINT, bid_at TIMESTAMP(3), item STRING, "
     "seller BIGINT, expires TIMESTAMP(3)", R"(
       SELECT offer.auction, offer.bidder, offer.price, offer.ts AS bid_at, lot.item,
         lot.seller, lot.expires
       FROM bid AS offer
       JOIN auction AS lot ON lot.id = offer.auction AND lot.category = 10)"},

    {"q21", "channel id", Query::kBounded, q21,
     "auction BIGINT, price BIGINT, channel STRING, channel_id STRING", R"(
       WITH tagged AS (
         SELECT auction, price, channel,
           CASE LOWER(channel)
             WHEN 'apple' THEN '0'
             WHEN 'google' THEN '1'
             WHEN 'facebook' THEN '2'
             WHEN 'baidu' THEN '3'
             ELSE REGEXP_EXTRACT(url, '[?&]channel_id=([^&]+)', 1)
           END AS channel_id
         FROM bid
       )
       SELECT auction, price, channel, channel_id
       FROM tagged
       WHERE channel_id IS NOT NULL)"},

    {"q22", "url folders", Query::kBounded, q22,
     "auction BIGINT, price BIGINT, folder_1 STRING, folder_2 STRING, folder_3 STRING", R"(
       SELECT auction, price,
         SPLIT_INDEX(url, '/', 3) AS folder_1,
         SPLIT_INDEX(url, '/', 4) AS folder_2,
         SPLIT_INDEX(url, '/', 5) AS folder_3
       FROM bid)"},
  };
}
// clang-format on

}  // namespace nexmark

Report run_nexmark(const Settings& settings) {
  return run_suite(
      {.name = "nexmark",
       .input = "events generated in the timed process",
       .events = 10'000'000,
       .quick_events = 500'000,
       .steady_events = 60 * nexmark::kEventsPerSecond,
       .make_tables = [](int64_t events) { return nexmark::tables(events, "nexmark"); },
       .queries = nexmark::queries()},
      settings);
}

}  // namespace weir::bench
