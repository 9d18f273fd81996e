#include <fmt/format.h>
#include <gmock/gmock.h>

#include "connectors/catalog.h"
#include "data/bytes.h"
#include "engine/state_identity.h"
#include "engine/state_layout.h"
#include "engine/state_match.h"
#include "plan/references.h"
#include "sql/test_script.h"

namespace weir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Texts = std::vector<std::string>;

constexpr std::string_view kTables = R"(
    CREATE TABLE t (k STRING, v INT, w INT, s STRING, ts TIMESTAMP(3), at_ms TIMESTAMP_LTZ(3),
      pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND) WITH ($FILE, 'path' = 'in');
    CREATE TABLE u (k STRING, v INT, x INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
      WITH ($FILE, 'path' = 'other');
    CREATE TABLE a (k STRING, n BIGINT) WITH ('connector' = 'blackhole');
    CREATE TABLE b (k STRING, n BIGINT) WITH ('connector' = 'blackhole');
    CREATE TABLE f (k STRING, n BIGINT) WITH ($FILE, 'path' = 'out');
)";

std::string script_of(std::string_view queries) {
  std::string text = std::string(kTables) + std::string(queries);
  replace_all(text, "$FILE", "'connector' = 'filesystem', 'format' = 'json'");
  return expand_shorthands(text);
}

Plan plan_of(const std::string& text) {
  const auto script = std::make_shared<Script>(Script{"job.sql", text});
  return settle_state_layout(compile_script(script, builtin_connectors()).jobs.at(0).plan);
}

// Each image holds the name that it was saved under. Only a file sink has output to commit.
Snapshot saved_by(const Plan& plan) {
  Snapshot saved;
  for (const PlannedState& state : identify_states(plan)) {
    StateImage& image = saved[state.name];
    if (is_a<SinkNode>(*state.node) && state.identity.values_of("path").empty()) continue;
    image.add_instance({capture([&](StateWriter& out) { out.add_common(state.name); })});
  }
  return saved;
}

struct Outcome {
  std::string error;  // With its hint.
  Texts flags;        // The labels in the hint.
  Texts notices;
  Snapshot state;
};

Outcome resume(const Snapshot& saved, const Plan& plan, const Texts& dropped = {}) {
  Outcome outcome;
  try {
    outcome.state = match_state(plan, saved, dropped,
                                [&](const std::string& text) { outcome.notices.push_back(text); });
  } catch (const SqlError& error) {
    outcome.error = render(error);
    for (size_t at = 0; (at = error.hint.find("--drop-state ", at)) != std::string::npos;) {
      at = error.hint.find(' ', at) + 1;
      outcome.flags.push_back(error.hint.substr(at, error.hint.find(' ', at) - at));
    }
  }
  return outcome;
}

// A script's queries, and a text in the script that an edit replaces everywhere.
struct Edit {
  std::string_view why;
  std::string queries;
  std::string_view from;
  std::string_view to;
  std::string_view outcome = {};  // Part of the error, or of the notices.

  Plan before() const { return plan_of(script_of(queries)); }
  Plan after() const {
    std::string text = script_of(queries);
    EXPECT_THAT(text, HasSubstr(from));
    replace_all(text, from, expand_shorthands(std::string(to)));
    return plan_of(text);
  }
};

const std::string kCount = "INSERT INTO a SELECT k, COUNT(*) FROM t /**/ GROUP BY k;";
const std::string kSum = "INSERT INTO a SELECT k, SUM(v) FROM t GROUP BY k;";
const std::string kWindow = "INSERT INTO a SELECT k, SUM(v) FROM $HOP /**/ GROUP BY k, $BOUNDS;";
const std::string kSibling = "INSERT INTO b SELECT k, MAX(w) FROM $HOP GROUP BY $BOUNDS, k;";
const std::string kJoin = "INSERT INTO a SELECT t.s, u.x FROM t JOIN u ON t.k = u.k /**/;";
const std::string kTop =
    "INSERT INTO a SELECT k, v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC) "
    "AS r FROM t /**/) WHERE r <= 3;";
const std::string kOver =
    "INSERT INTO a SELECT k, SUM(v) OVER (PARTITION BY k ORDER BY ts ROWS 5 PRECEDING) FROM t "
    "/**/;";
const std::string kNested =
    "INSERT INTO a SELECT 'all', SUM(n) FROM (SELECT k, COUNT(*) AS n FROM t /**/ GROUP BY k) "
    "WHERE n > 1;";
const std::string kTwins =
    "INSERT INTO a SELECT k, COUNT(*) FROM t WHERE v > 10 GROUP BY k;"
    "INSERT INTO a SELECT k, COUNT(*) FROM t WHERE w > 10 GROUP BY k;";
const std::string kKafka =
    "CREATE TABLE q (k STRING, v INT) WITH ('connector' = 'kafka', 'topic' = 'one;two', "
    "'properties.bootstrap.servers' = 'old:9092', 'scan.startup.mode' = 'earliest-offset', "
    "'format' = 'json'); INSERT INTO a SELECT k, COUNT(*) FROM q GROUP BY k;";
const std::string kDatabase =
    "CREATE TABLE db (k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'jdbc',"
    " 'url' = 'jdbc:postgresql://old/d', 'table-name' = 'x', 'username' = 'me', 'password' = "
    "'old');"
    "INSERT INTO db SELECT MAX(s), COUNT(*) FROM t /**/ GROUP BY k;";
const std::string kLog =
    "CREATE TABLE log (k STRING, n BIGINT) WITH ('connector' = 'filesystem', 'path' = 'changes', "
    "'format' = 'debezium-json'); INSERT INTO log SELECT k, COUNT(*) FROM t /**/ GROUP BY k;";
const std::string kTwice =
    "WITH c AS (SELECT k, COUNT(*) AS n FROM t GROUP BY k) "
    "SELECT MIN(n) FROM (SELECT * FROM c WHERE n > 1 UNION ALL SELECT * FROM c /**/)";
const std::string kTrades =
    "CREATE TABLE g (price INT) WITH ('connector' = 'trades', 'rows-per-second' = '1000', "
    "'number-of-rows' = '77'); SELECT * FROM g";
const std::string kLimit = "INSERT INTO a SELECT DISTINCT k, v FROM t LIMIT 5;";

TEST(EditedScript, KeepsStateThatMeansTheSame) {
  const std::string both = kSibling + kWindow;
  const Edit edits[] = {
      {"a filter on a new column", kCount, "/**/", "WHERE w > 0"},
      {"a filter on the key", kCount, "/**/", "WHERE k <> 'x'"},
      {"HAVING", kCount, "GROUP BY k", "GROUP BY k HAVING COUNT(*) > 1"},
      {"a projection", kCount, "k, COUNT(*)", "UPPER(k), COUNT(*) * 2"},
      {"aliases", kCount, "FROM t", "FROM (SELECT v AS z, k AS j FROM t) AS q (y, k)"},
      {"a view", kCount, "INSERT INTO a SELECT k, COUNT(*) FROM t",
       "CREATE VIEW q AS SELECT * FROM t; INSERT INTO a SELECT k, COUNT(*) FROM q"},
      {"a filter that shares the key's work",
       "INSERT INTO a SELECT LOWER(k), COUNT(*) FROM t /**/ GROUP BY LOWER(k)", "/**/",
       "WHERE w > 0 AND LOWER(k) <> 'x'"},
      {"the order of keys and calls", "SELECT k, s, SUM(v), MIN(w) FROM t GROUP BY k, s",
       "k, s, SUM(v), MIN(w) FROM t GROUP BY k, s", "MIN(w), SUM(v), s, k FROM t GROUP BY s, k"},
      {"the order of operands", "SELECT SUM(v * w) FROM t", "v * w", "w * v"},
      {"a new column", kCount, "s STRING,", "extra DATE, s STRING,"},
      {"a table's name", kKafka, " q ", " renamed "},
      {"a filter before the state of a changelog", kLog, "/**/", "WHERE v > 0"},
      {"a generator's length", kTrades, "'77'", "'99'"},
      {"a first use of event time", kCount, "INSERT",
       "INSERT INTO b SELECT k, v FROM $SESSION; INSERT", "is new"},
      {"brokers", kKafka, "old:9092", "new:9092"},
      {"one more topic", kKafka, "one;two", "three;two;one"},
      {"a database's address and password", kDatabase, "old", "new"},
      {"a filter before upserts", kDatabase, "/**/", "WHERE v > 0"},
      {"a pace", kCount, "'in'", "'in', 'source.rows-per-second' = '5'"},
      {"a time to live", kCount, "INSERT", "SET 'table.exec.state.ttl' = '1 h'; INSERT"},
      {"the watermark's delay", kWindow, "'1' SECOND", "'9' SECOND"},
      {"a filter before a window", kWindow, "/**/", "WHERE s LIKE 'x%'"},
      {"a filter before a join", kJoin, "/**/", "WHERE t.w > 0 AND u.v > 0"},
      {"a condition on what a join stores", kJoin, "/**/", "WHERE t.s > CAST(u.x AS STRING)"},
      {"a filter before a top-N", kTop, "/**/", "WHERE w > 0"},
      {"a filter before OVER", kOver, "/**/", "WHERE w > 0"},
      {"a filter before two aggregates", kNested, "/**/", "WHERE w > 0"},
      {"a filter that parts two windows", both, "/**/", "WHERE v > 0"},
      {"a filter that parts two equal queries",
       kCount + "INSERT INTO b SELECT k, COUNT(*) FROM t GROUP BY k", "/**/", "WHERE v > 0"},
      {"the same, for one table", kCount + "INSERT INTO a SELECT k, COUNT(*) FROM t GROUP BY k",
       "/**/", "WHERE v > 0"},
      {"one of two like queries", kTwins, "w > 10", "w > 20"},
      {"a new query on another table", kCount, "INSERT", "INSERT INTO b SELECT k, x FROM u; INSERT",
       "the table 'u' has no saved state"},
      {"a new query on the same windows", kWindow, "INSERT",
       "INSERT INTO b SELECT k, MAX(w) FROM $HOP GROUP BY $BOUNDS, k; INSERT",
       "the query for 'b' is new, and joins the table 't' at its saved position"},
      {"a new query like the old", kCount, "INSERT",
       "INSERT INTO a SELECT k, COUNT(*) FROM t WHERE v = 1 GROUP BY k; INSERT",
       "the aggregate at line 9 has no saved state"},
      {"a join that adds columns", "SELECT t.k, SUM(w) FROM t GROUP BY t.k", "FROM t",
       "FROM t JOIN u ON t.k = u.k", "the join at line 9 has no saved state"},
      {"a query without state goes", kCount + "INSERT INTO b SELECT k, v FROM t",
       "INSERT INTO b SELECT k, v FROM t", ""},
  };
  for (const Edit& edit : edits) {
    SCOPED_TRACE(edit.why);
    const Snapshot saved = saved_by(edit.before());
    const Outcome outcome = resume(saved, edit.after());
    EXPECT_EQ(outcome.error, "");
    if (edit.outcome.empty()) {
      EXPECT_THAT(outcome.notices, IsEmpty());
    } else {
      EXPECT_THAT(outcome.notices, testing::Contains(HasSubstr(edit.outcome)));
    }
  }
}

TEST(EditedScript, IsRefusedUntilStateThatMeansSomethingElseIsDropped) {
  const std::string zoned =
      "SET 'table.local-time-zone' = 'Asia/Tokyo'; INSERT INTO a SELECT k, COUNT(*) FROM "
      "TUMBLE(TABLE t, DESCRIPTOR(pt), INTERVAL '1' DAY) GROUP BY k, $BOUNDS";
  const Edit edits[] = {
      {"another key", "SELECT k, COUNT(*) FROM t GROUP BY k", " k", " s",
       "keys changed from k to s"},
      {"the same alias over another column", kCount, "FROM t", "FROM (SELECT s AS k FROM t)",
       "the aggregate at line 9 cannot keep its saved state: its keys changed from k to s"},
      {"the same alias over an expression", kCount, "FROM t", "FROM (SELECT LOWER(k) AS k FROM t)",
       "keys changed from k to LOWER(k)"},
      {"a namesake from the other side", "SELECT t.v FROM t JOIN u ON t.k = u.k GROUP BY t.v",
       "t.v", "u.v", "keys changed from LEFT.v to RIGHT.v"},
      {"another aggregate", kSum, "SUM(v)", "MAX(v)", "aggregates changed from SUM(v) to MAX(v)"},
      {"another argument", kSum, "SUM(v)", "SUM(w)", "from SUM(v) to SUM(w)"},
      {"another type", kSum, "v INT, w", "v BIGINT, w", "from SUM(v)::INT to SUM(v)::BIGINT"},
      {"DISTINCT", kSum, "SUM(v)", "SUM(DISTINCT v)", "to SUM(DISTINCT v)"},
      {"a call's filter", kSum, "SUM(v)", "SUM(v) FILTER (WHERE w = 1)", "FILTER"},
      {"another window", kWindow, "'10' SECOND", "'20' SECOND", "to HOP(20000 ms every 5000 ms)"},
      {"another zone", zoned, "Asia/Tokyo", "Europe/Rome", "at Europe/Rome"},
      {"a key's zone",
       "SET 'table.local-time-zone' = 'Asia/Tokyo'; SELECT DISTINCT CAST(at_ms AS DATE) FROM t",
       "Asia/Tokyo", "Europe/Rome", "AT Europe/Rome"},
      {"an input that updates", kSum, "'json', 'path' = 'in'", "'debezium-json', 'path' = 'in'",
       "changed"},
      {"another path", kCount, "'in'", "'in2'",
       "the table 't' cannot keep its saved state: its 'path'"},
      {"HAVING before a changelog", kLog, "BY k;", "BY k HAVING COUNT(*) > 9;", "changelog table"},
      {"a changelog's projection", kLog, "COUNT(*)", "COUNT(*) * 2", "changelog table"},
      {"a new changelog of kept updates", kLog, "log SELECT",
       "a SELECT k, COUNT(*) FROM t GROUP BY k; INSERT INTO log SELECT k, COUNT(*) FROM t GROUP BY "
       "k; INSERT INTO log SELECT",
       "changelog table"},
      {"a third way for updates", kTwice, "/**/", "UNION ALL SELECT * FROM c", "by other ways"},
      {"a condition on one more way", kTwice, "/**/", "WHERE n > 1", "on 2 ways"},
      {"a folder becomes watched", kCount, "'in'", "'in', 'source.monitor-interval' = '1 s'",
       "its 'source.monitor-interval' changed"},
      {"a generator's times", kTrades, "'1000'", "'2000'", "its 'rows-per-second' changed"},
      {"another event time", kWindow, "ts TIMESTAMP(3), at_ms", "t2 TIMESTAMP(3), ts AS t2, at_ms",
       "event time changed from ts to t2"},
      {"another topic", kKafka, "one;two", "one;three", "its 'topic' changed"},
      {"what upserts store", kDatabase, "COUNT(*) FROM", "COUNT(*) + 1 FROM", "columns changed"},
      {"another join type", kJoin, "JOIN", "LEFT JOIN", "join type changed from inner to left"},
      {"a join's columns", kJoin, "u.x", "u.v", "right columns changed from x to v"},
      {"a join's sides", "SELECT t.v, u.v FROM t JOIN u ON t.k = u.k", "t JOIN u", "u JOIN t",
       "left tables changed from t to u"},
      {"a join's timing", kJoin, "/**/", "AND t.ts BETWEEN u.ts AND u.ts + INTERVAL '1' SECOND",
       "kind changed from join to interval-join"},
      {"an outer join's condition", "SELECT t.v, u.x FROM t LEFT JOIN u ON t.k = u.k AND t.v < u.x",
       "t.v < u.x", "t.v > u.x", "conditions changed"},
      {"a top-N's size", kTop, "<= 3", "<= 1", "ranks changed from 1 to 3 to 1 to 1"},
      {"a top-N's order", kTop, "DESC", "ASC", "order changed"},
      {"a frame", kOver, "5 PRECEDING", "6 PRECEDING", "to ROWS 6 PRECEDING"},
      {"a LIMIT", kLimit, "LIMIT 5", "LIMIT 6", "count changed from 5 to 6"},
      {"VALUES", "SELECT * FROM (VALUES (1), (2))", "(2)", "(3)", "values changed"},
      {"a filter between a row and its retraction", kNested, "n > 1", "n > 2",
       "conditions on updates changed"},
      {"one of two that shared", kCount + "INSERT INTO b SELECT k, COUNT(*) FROM t GROUP BY k",
       "b SELECT k, COUNT(*)", "b SELECT k, COUNT(v)", "from COUNT(*) to COUNT(v)"},
      {"two histories merge",
       kCount + "INSERT INTO b SELECT k, COUNT(*) FROM t WHERE v > 0 GROUP BY k", "WHERE v > 0", "",
       "another history"},
      {"both of two like queries", kTwins, "> 10", "> 20", "edit one at a time"},
      {"a new aggregate of kept updates", kCount, "INSERT",
       "INSERT INTO b SELECT 'all', SUM(n) FROM (SELECT k, COUNT(*) AS n FROM t GROUP BY k); "
       "INSERT",
       "would take back rows"},
      {"a query with state goes", kSibling + kWindow, "INSERT INTO a", "--",
       "would be lost: nothing in the script takes it"},
      {"a sink moves", "INSERT INTO f SELECT k, v FROM t", "'out'", "'out2'", "left to commit"},
  };
  for (const Edit& edit : edits) {
    SCOPED_TRACE(edit.why);
    const Snapshot saved = saved_by(edit.before());
    const Plan plan = edit.after();
    const Outcome refused = resume(saved, plan);
    EXPECT_THAT(refused.error, HasSubstr(edit.outcome));
    EXPECT_EQ(resume(saved, plan, refused.flags).error, "");
    EXPECT_THAT(resume(saved_by(plan), plan, refused.flags).notices,
                testing::Each(Not(HasSubstr("dropped"))));
  }
}

TEST(EditedScript, TheRefusalPointsAtTheStepAndGivesTheFlag) {
  const Edit edit{"", "\n" + kSum, "SUM(v)", "MAX(v)"};
  EXPECT_EQ(
      resume(saved_by(edit.before()), edit.after()).error,
      R"(error: the aggregate at line 10 cannot keep its saved state: its aggregates changed from SUM(v) to MAX(v)
  job.sql:10:39
  INSERT INTO a SELECT k, MAX(v) FROM t GROUP BY k;
                                        ^^^^^^^^^^
  hint: undo the edit, or add --drop-state aggregate-a68e5044 to go on without the aggregate of SUM(v) by k, for 'a'
)");
}

// Whether every state restores the image that has its own name.
void expect_each_gets_its_own(const Snapshot& saved, const Plan& plan, const Texts& dropped = {}) {
  const Outcome outcome = resume(saved, plan, dropped);
  ASSERT_EQ(outcome.state.size(), saved.size()) << outcome.error;
  for (const auto& [name, image] : saved) EXPECT_EQ(outcome.state.at(name).common, image.common);
}

TEST(EditedScript, TheOrderOfStatementsChangesNoName) {
  const std::string first = "INSERT INTO a SELECT k, COUNT(*) FROM t WHERE v > 10 GROUP BY k;";
  const std::string second = "INSERT INTO a SELECT k, COUNT(*) FROM t WHERE w > 10 GROUP BY k;";
  expect_each_gets_its_own(saved_by(plan_of(script_of(first + second + kWindow + kSibling))),
                           plan_of(script_of(kSibling + kWindow + second + first)));
}

TEST(EditedScript, StateThatFitsIsNeverDropped) {
  const Plan plan = plan_of(script_of(kNested));
  const Snapshot saved = saved_by(plan);
  Texts labels = {"no-such-state"};
  for (const auto& [name, image] : saved) labels.push_back(state_label(name));
  expect_each_gets_its_own(saved, plan, labels);
}

TEST(EditedScript, AStateGoesTogetherWithThoseThatItRetractsFrom) {
  for (const Edit& edit : {Edit{"the first", kNested, "COUNT(*)", "COUNT(v)"},
                           Edit{"the second", kNested, "SUM(n)", "MAX(n)"}}) {
    const Snapshot saved = saved_by(edit.before());
    const Plan plan = edit.after();
    const Texts flags = resume(saved, plan).flags;
    ASSERT_EQ(flags.size(), 2) << edit.why;
    EXPECT_THAT(resume(saved, plan, {flags[0]}).flags, ElementsAre(flags[1]));
    for (const auto& [name, image] : resume(saved, plan, flags).state) {
      EXPECT_EQ(image.empty(), !state_label(name).starts_with("source")) << name;
    }
  }
}

TEST(EditedScript, WhatAFullLimitCutOffIsNotNewUntilTheLimitGoes) {
  const Edit edit{"", kLimit, "LIMIT 5", "LIMIT 6"};
  Snapshot saved = saved_by(edit.before());
  for (auto& [name, image] : saved) {
    if (!state_label(name).starts_with("limit")) image = {};
  }
  const Outcome same = resume(saved, edit.before());
  EXPECT_EQ(same.error, "");
  EXPECT_THAT(same.notices, IsEmpty());
  EXPECT_THAT(resume(saved, edit.after(), resume(saved, edit.after()).flags).notices,
              testing::Contains("the table 't' has no saved state, and starts afresh"));
}

TEST(EditedScript, AStepWhoseInputHadEndedTakesNoNewSource) {
  for (const std::string& queries : {kWindow, kJoin, kCount}) {
    const Edit edit{"", queries, "'in'", "'next'"};
    Snapshot saved = saved_by(edit.before());
    const auto set_watermarks = [&](Timestamp watermark) {
      for (auto& [name, image] : saved) {
        if (!state_label(name).starts_with("source")) continue;
        // With that as its highest too, no order to keep, and nothing of its source or splits.
        std::string& bytes = image.common[0] = "\1";
        for (const int64_t number : {watermark, watermark, int64_t{0}}) put_number(bytes, number);
        put_text(bytes, "");
      }
    };
    set_watermarks(0);
    EXPECT_EQ(resume(saved, edit.after()).flags.size(), 1);
    set_watermarks(kEndOfTime);
    EXPECT_EQ(resume(saved, edit.after()).flags.size(), queries == kCount ? 1 : 2) << queries;
  }
}

TEST(StateNames, APlaceCountsByItsValueWhichIsNotStored) {
  ASSERT_EQ(setenv("WEIR_TEST_PLACE", "hidden", 1), 0);
  const auto plan_at = [](std::string_view path) { return Edit{"", kCount, "'in'", path}.after(); };
  const Snapshot saved = saved_by(plan_at("'${WEIR_TEST_PLACE}'"));
  for (const auto& [name, image] : saved) EXPECT_THAT(name, Not(HasSubstr("hidden")));
  expect_each_gets_its_own(saved, plan_at("'hidden'"));
}

TEST(StateNames, StayShortUnderViewsThatDoubleAnExpression) {
  std::string rows = "t";
  for (int i = 0; i < 12; ++i) rows = fmt::format("(SELECT DISTINCT v * v AS v FROM {})", rows);
  for (const auto& [node, name] : name_states(plan_of(script_of("SELECT * FROM " + rows)))) {
    EXPECT_LT(name.size(), 400);
  }
}

TEST(StateNames, OfALaterReleaseAreRefused) {
  EXPECT_THAT(resume({{"2|aggregate", {}}}, plan_of(script_of(kCount))).error,
              HasSubstr("this release does not know"));
}

// Checkpoints hold these. A change here orphans the state of every job that has one.
TEST(StateNames, AreSpelledAsTheyAlwaysWere) {
  const std::string queries = kWindow + kJoin + kTop + kOver + kNested + kLimit + kLog +
                              R"(INSERT INTO f SELECT k || '|', COUNT(*) FILTER (WHERE v > 1.5) FROM
           TUMBLE(TABLE t, DESCRIPTOR(pt), INTERVAL '1' DAY) GROUP BY k || '|', $BOUNDS;
         INSERT INTO b SELECT k, v FROM $SESSION;
         INSERT INTO b SELECT k, v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC)
           AS r FROM u) WHERE r = 1;
         INSERT INTO b SELECT t.k, x FROM t LEFT JOIN u ON t.k = u.k AND t.v < u.v AND
           t.ts BETWEEN u.ts AND u.ts + INTERVAL '1' SECOND;
         INSERT INTO b VALUES ('it''s', 1), (NULL, 2);)";
  std::string text = "\n";
  for (const PlannedState& state : identify_states(plan_of(script_of(queries)))) {
    EXPECT_EQ(StateIdentity::parse(state.name)->spell(), state.name);
    text += state.name + "\n";
  }
  EXPECT_EQ(text, R"(
1|source|connector=filesystem|path=48068d8a56def9a6|event time=ts|options=format 8b12352e49c645dc|@table=t|@sink=6 a|@sink=2 b|@sink=1 f|@sink=1 log|@input=47d63f2e7edcecd2
1|window-aggregate|keys=k::STRING|input=inserts|window=HOP(10000 ms every 5000 ms)|time=ts::TIMESTAMP(3)|aggregates=SUM(v)::INT|@sink=1 a|@input=ffe0f7b20c581873
1|source|connector=filesystem|path=7681e38b2de7c582|event time=ts|options=format 8b12352e49c645dc|@table=u|@sink=1 a|@sink=2 b|@input=be469a1930109198
1|join|join type=inner|keys=k = k::STRING|left tables=t|left input=inserts|left columns=s::STRING|right tables=u|right input=inserts|right columns=x::INT|@sink=1 a|@input=de63d6d9c04cd71c
1|top-n|keys=k::STRING|input=inserts|order=v DESC NULLS LAST|ranks=1 to 3|columns=k::STRING|columns=v::INT|@sink=1 a|@input=951e83d1c5df99e1
1|over|keys=k::STRING|input=inserts|time=ts::TIMESTAMP(3)|frame=ROWS 5 PRECEDING|aggregates=SUM(v)::INT|columns=k::STRING|columns=v::INT|columns=ts::TIMESTAMP(3)|@sink=1 a|@input=610a11f9de9f5667
1|aggregate|keys=k::STRING|input=inserts|aggregates=COUNT(*)::BIGINT|@sink=1 a|@sink=1 log|@changelog=fb3e4476b987e7a3|@input=def17c593f0f06c1
1|aggregate|input=updates|aggregates=SUM(COUNT(*) BY (k))::BIGINT|conditions on updates=(1 < COUNT(*) BY (k))|@sink=1 a|@producer=1 aggregate-94332fe0|@input=1083f41839e04d89
1|aggregate|keys=k::STRING|keys=v::INT|input=inserts|@sink=1 a|@input=506972ec9d1fbbba
1|limit|count=5|@sink=1 a|@input=6bb11444993500ca
1|sink|table=a|connector=blackhole|@sink=1 a
1|sink|table=log|connector=filesystem|path=a833ddedfe413bd9|@sink=1 log
1|clock|@sink=1 f|@input=5c9ab7b724fd70db
1|window-aggregate|keys=(k \|\| '\|')::STRING|input=inserts|window=TUMBLE(86400000 ms at UTC)|time=PROCTIME()::TIMESTAMP_LTZ(3)|aggregates=COUNT(*) FILTER (DECIMAL(11, 1) x011e < CAST(v AS DECIMAL(11, 1)))::BIGINT|@sink=1 f|@input=c611341f292590ec
1|sink|table=f|connector=filesystem|path=8bb391102a99f3c9|@sink=1 f
1|session-rows|keys=k::STRING|input=inserts|window=SESSION(3000 ms)|time=ts::TIMESTAMP(3)|columns=k::STRING|columns=v::INT|columns=ts::TIMESTAMP(3)|@sink=1 b|@input=4dd7bbd3a4fc31a5
1|deduplication|keys=k::STRING|input=inserts|kept row=the last|time=ts::TIMESTAMP(3)|columns=k::STRING|columns=v::INT|columns=ts::TIMESTAMP(3)|@sink=1 b|@input=64c417b9e4053f5b
1|interval-join|join type=left|keys=k = k::STRING|interval=0 to 1000 ms|left tables=t|left input=inserts|left columns=ts::TIMESTAMP(3)|left columns=k::STRING|left columns=v::INT|right tables=u|right input=inserts|right columns=ts::TIMESTAMP(3)|right columns=x::INT|right columns=v::INT|conditions=(LEFT.v < RIGHT.v)|@sink=1 b|@input=c76c157d8eaffa06
1|source|number of rows=2|values=VALUES('it''s', NULL)::CHAR(4)|values=VALUES(1, 2)::INT|@sink=1 b|@input=ed02c90fdece0392
1|sink|table=b|connector=blackhole|@sink=1 b
)");
}

}  // namespace
}  // namespace weir
