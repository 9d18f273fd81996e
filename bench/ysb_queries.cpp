#include "bench/ysb_queries.h"

#include <fmt/core.h>

namespace weir::bench::ysb {
namespace {

template <typename Start>
auto reference(const Load& load) {
  return [load](int64_t events, Table& result) {
    for (const auto& [key, views] : count_views(load, events)) {
      result.add(key.first, Start{key.second}, views);
    }
  };
}

}  // namespace

std::string from_file(const std::string& path) {
  return fmt::format("'connector' = 'filesystem', 'path' = '{}'", path);
}

std::string make_tables(const Load& load, const std::string& connector, const std::string& folder) {
  const std::string ads_path = folder + "/ads.csv";
  write_ads(ads_path);
  return fmt::format(R"(
CREATE TABLE events ({0})
WITH ({1}, 'format' = 'json');
CREATE TABLE timed_events (
  {0},
  ts AS TO_TIMESTAMP_LTZ(event_time, 3), WATERMARK FOR ts AS ts - INTERVAL '{2}' SECOND
) WITH ({1}, 'format' = 'json');
CREATE TABLE ads (ad_id STRING, campaign STRING, since TIMESTAMP_LTZ(3))
WITH ('connector' = 'filesystem', 'path' = '{3}', 'format' = 'csv');
CREATE TABLE versioned_ads (
  ad_id STRING, campaign STRING, since TIMESTAMP_LTZ(3),
  PRIMARY KEY (ad_id) NOT ENFORCED, WATERMARK FOR since AS since - INTERVAL '1' SECOND
) WITH ('connector' = 'filesystem', 'path' = '{3}', 'format' = 'csv');)",
                     "user_id STRING, page_id STRING, ad_id STRING, ad_type STRING, "
                     "event_type STRING, event_time BIGINT, ip_address STRING",
                     connector, load.lag_ms() / 1000, ads_path);
}

Query updating_query(const Load& load) {
  return {"updating",
          "count, no watermark",
          Query::kUpdating,
          reference<int64_t>(load),
          "campaign STRING, start_ms BIGINT, seen_count BIGINT",
          R"(
SELECT ads.campaign, events.event_time / 10000 * 10000, COUNT(*)
FROM events
JOIN ads ON ads.ad_id = events.ad_id
WHERE events.event_type = 'view'
GROUP BY ads.campaign, events.event_time / 10000 * 10000)"};
}

Query windowed_query(const Load& load) {
  return {"windowed",
          "count, once on the watermark",
          Query::kBounded,
          reference<Time>(load),
          "campaign STRING, window_start TIMESTAMP(3), seen_count BIGINT",
          R"(
WITH seen AS (
  SELECT ad.campaign, e.ts
  FROM timed_events AS e
  JOIN versioned_ads FOR SYSTEM_TIME AS OF e.ts AS ad ON ad.ad_id = e.ad_id
  WHERE e.event_type = 'view'
)
SELECT campaign, window_start, COUNT(*)
FROM TUMBLE(TABLE seen, DESCRIPTOR(ts), INTERVAL '10' SECOND)
GROUP BY window_start, window_end, campaign)"};
}

}  // namespace weir::bench::ysb
