// What a node says of a query that gives little or nothing.
#include <fmt/core.h>

#include "tests/node/simulated_node.h"

namespace weir {
namespace {

std::string watched(std::string_view table, std::string_view path) {
  return fmt::format(
      "CREATE TABLE {} (n BIGINT, ticker STRING, ts AS TO_TIMESTAMP_LTZ(n, 3), WATERMARK FOR ts AS "
      "ts)"
      " WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = 'json', "
      "'json.ignore-parse-errors' = "
      "'true', 'source.monitor-interval' = '1 s');",
      table, path);
}

std::string hourly(std::string_view table) {
  return fmt::format(
      "SELECT ticker, window_start s, window_end e FROM TUMBLE(TABLE {}, DESCRIPTOR(ts), INTERVAL "
      "'1' "
      "HOUR) GROUP BY window_start, window_end, ticker",
      table);
}

TEST(Diagnosis, SaysWhyLittleComesOut) {
  MemoryStorage storage;
  storage.write("whole/a.json", "{\"n\":1}\n");
  storage.write("whole/b.json", "{\"n\":2}\n");
  storage.write("bad.json", "oops\n");
  storage.write("ahead.json", "{\"n\":99000000}\n{\"n\":1}\n{\"n\":2}\n");
  SimulatedNode node(storage, {.interval_ms = 10'000});
  node.submit(
      "", trades(50) + watched("whole", "whole") + watched("bad", "bad.json") +
              watched("ahead", "ahead.json") +
              "CREATE TABLE s (ticker STRING, ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts) WITH "
              "('connector' = 'stream'); CREATE VIEW u AS SELECT ticker, ts FROM t UNION ALL "
              "SELECT * FROM s");
  struct Case {
    std::string sql;
    bool is_trouble;
    std::string_view text;
  };
  const Case cases[] = {
      {windowed("COUNT(*)"), false, "follows table 't'"},
      {hourly("t"), false, "waits for time to pass"},
      {hourly("u"), true, "No window can close: table 's'"},
      {"SELECT ticker FROM u", false, ""},
      {"SELECT ticker FROM s", true, "No row has come from table 's'"},
      {"SELECT ticker FROM t WHERE price < 0", true, "has let none"},
      {hourly("whole"), true, "No window can close: table 'whole'"},
      {hourly("bad"), true, "Every row of table 'bad' is bad"},
      {hourly("ahead"), true, "Of 3 rows, 2 came too late"},
      {"SELECT a.ticker FROM t a JOIN t b ON a.ticker = b.ticker AND a.ts BETWEEN b.ts + INTERVAL "
       "'1' "
       "MINUTE AND b.ts + INTERVAL '2' MINUTE",
       false, "waits for time to pass"},
      {"CREATE TABLE a WITH ('connector' = 'blackhole') AS " + windowed("COUNT(*)") +
           "; CREATE TABLE b WITH ('connector' = 'blackhole') AS " + hourly("s"),
       true, "Sink(b): No window can close"}};
  for (size_t i = 0; i < std::size(cases); ++i) node.submit(fmt::format("q{}", i), cases[i].sql);
  node.run_for(8'000);
  for (size_t i = 0; const auto& [sql, is_trouble, text] : cases) {
    const Diagnosis found = node->query(fmt::format("q{}", i++)).diagnosis;
    EXPECT_EQ(found.is_trouble, is_trouble) << sql << ": " << found.text;
    EXPECT_THAT(found.text, testing::HasSubstr(std::string(text))) << sql;
  }
}

TEST(Diagnosis, NamesABlockedSinkAsTheBottleneck) {
  MemoryStorage storage;
  SimulatedNode node(storage);
  node.submit("q", trades() + "CREATE TABLE dam WITH ('connector' = 'valve') AS SELECT * FROM t");
  node.connectors.is_shut = true;
  node.run_for(2'500);
  const QueryStatus query = node->query("q");
  EXPECT_THAT(query.diagnosis.text, testing::HasSubstr("Sink(dam) takes no rows"));
  EXPECT_EQ(query.diagnosis.bottleneck, query.steps.back().id);
  EXPECT_DOUBLE_EQ(query.steps.back().rates.blocked, 1);
}

}  // namespace
}  // namespace weir
