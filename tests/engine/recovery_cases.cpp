#include "tests/engine/recovery_cases.h"

#include <fmt/core.h>

#include "tests/engine/recovery_inputs.h"

namespace weir {
namespace {

using enum RecoveryCase::Output;

std::string millis(int count) { return fmt::format("INTERVAL '0.{:03}' SECOND", count); }

std::string windows(std::string_view kind, std::string_view table, std::string_view sizes) {
  return fmt::format("{}(TABLE {}, DESCRIPTOR(ts), {})", kind, table, sizes);
}

std::string by_window(std::string_view aggregates, std::string_view from) {
  return fmt::format(
      "SELECT window_start, window_end, k, {}\nFROM {}\nGROUP BY window_start, window_end, k",
      aggregates, from);
}

// Each call is followed by `over`. A variance is rounded, away from any tie, since its last bits
// depend on how states were merged.
std::string calls(const std::vector<std::string_view>& list, std::string_view over = "") {
  std::string text;
  for (const std::string_view call : list) {
    const bool is_inexact = call.starts_with("VAR") || call.starts_with("STDDEV");
    text += fmt::format(
        fmt::runtime(is_inexact ? "{}CAST({}{} + 1.2345E-5 AS DECIMAL(12, 3))" : "{}{}{}"),
        text.empty() ? "" : ",\n  ", call, over);
  }
  return text;
}

// Those that a combiner can merge, and then all others.
const std::vector<std::string_view> kMerging = {"COUNT(*)",
                                                "COUNT(v)",
                                                "SUM(v)",
                                                "SUM(d)",
                                                "SUM(CAST(d AS DECIMAL(30, 2)))",
                                                "SUM0(v)",
                                                "AVG(v)",
                                                "AVG(d)",
                                                "AVG(CAST(d AS DECIMAL(9, 2)))",
                                                "VAR_POP(d)",
                                                "VAR_SAMP(v)",
                                                "STDDEV_POP(v)",
                                                "STDDEV_SAMP(d)",
                                                "MIN(v)",
                                                "MAX(d)",
                                                "MIN(s)",
                                                "MAX(s)"};
const std::vector<std::string_view> kKeeping = {
    "COUNT(DISTINCT s)", "SUM(DISTINCT v)", "FIRST_VALUE(v)", "LAST_VALUE(s)",
    "LISTAGG(s)",        "ARRAY_AGG(v)",    "COLLECT(s)",     "PERCENTILE(v, 0.5)"};
constexpr std::string_view kOnlyInGroups =
    "JSON_ARRAYAGG(v), JSON_OBJECTAGG(CAST(id AS STRING) VALUE v),\n"
    "  SINGLE_VALUE(s) FILTER (WHERE id = 3), COUNT(DISTINCT s) FILTER (WHERE v > 4)";

constexpr std::string_view kTypes =
    "bo, i1, i2, i4, i8, f4, f8, d9, d38, ch, st, bi, da, ti, t3, t9, l3, l9, ar, ma, mu, ro";
constexpr std::string_view kLongLife = "SET 'table.exec.state.ttl' = '100 d';\n";

void add_windows(std::vector<RecoveryCase>& cases) {
  const std::string merging = calls(kMerging);
  const std::string all = merging + ",\n  " + calls(kKeeping);
  const std::string tumble = windows("TUMBLE", "events", millis(200));
  const std::string hop = windows("HOP", "events", millis(100) + ", " + millis(400));
  const std::string session = windows("SESSION", "events PARTITION BY k", millis(90));
  cases.insert(
      cases.end(),
      {{"Tumble", Appends, by_window(merging, tumble)},
       {"TumbleOfValues", Appends,
        by_window(calls(kKeeping) + ", " + std::string(kOnlyInGroups), tumble)},
       {"Hop", Appends, by_window(merging, hop)},
       {"HopOfValues", Appends, by_window(calls(kKeeping), hop)},
       {"Cumulate", Appends,
        by_window(all, windows("CUMULATE", "events", millis(100) + ", " + millis(500)))},
       {"WindowOfChanges", Appends,
        by_window("COUNT(*), SUM(d), MIN(v), MAX(s), COUNT(DISTINCT s)",
                  windows("HOP", "changes", millis(200) + ", " + millis(400)))},
       {"Session", Appends, by_window(all, session)},
       {"SessionRows", Appends, "SELECT id, s, window_start, window_end FROM " + session},
       {"WindowRank", Appends,
        "SELECT id, k, window_end FROM " + hop +
            "\nQUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end, k ORDER BY v, id) "
            "<= 2"},
       // Which window a row meets is up to the clock, but it meets one, and that fires once.
       {"ProcessingTime", Changes,
        "SELECT k, SUM(n), MAX(firings) FROM (SELECT k, SUM(n) AS n, COUNT(*) AS firings FROM (\n" +
            by_window("COUNT(*) AS n", "TUMBLE(TABLE events, DESCRIPTOR(pt), " + millis(30) + ")") +
            ") GROUP BY k, CAST(window_end AS STRING)) GROUP BY k"}});
}

void add_aggregates(std::vector<RecoveryCase>& cases) {
  const std::string all =
      fmt::format("{},\n  {},\n  {}", calls(kMerging), calls(kKeeping), kOnlyInGroups);
  const auto over = [](std::string_view more, std::string_view frame) {
    return fmt::format(
        "SELECT id, {},\n  {}{}\nFROM events WINDOW w AS (PARTITION BY k ORDER BY ts{})",
        calls(kMerging, " OVER w"), calls(kKeeping, " OVER w"), more, frame);
  };
  cases.insert(
      cases.end(),
      {{"GroupAggregate", Changes, "SELECT k, " + all + "\nFROM events GROUP BY k"},
       {"GroupAggregateOfChanges", Changes, "SELECT k, " + all + "\nFROM changes GROUP BY k"},
       {"GroupAggregateThatExpires", Changes,
        "SELECT n, COUNT(*), MAX(k) FROM (SELECT k, COUNT(*) AS n FROM events GROUP BY k) GROUP BY "
        "n",
        true, std::string(kLongLife)},
       {"GlobalAggregate", Changes, "SELECT COUNT(*), MIN(v), COUNT(DISTINCT k) FROM changes",
        false},
       {"KeysOfEveryType", Changes,
        fmt::format(
            "SELECT {0}, COUNT(*), MIN(t9), MAX(d38), LAST_VALUE(ro)\nFROM typed GROUP BY {0}",
            kTypes)},
       {"Distinct", Appends, "SELECT DISTINCT k, s FROM events"},
       {"DistinctOfChanges", Changes, "SELECT DISTINCT k, s FROM changes"},
       {"OverUnbounded", Appends, over(", LAG(s, 2) OVER w, RANK() OVER w", "")},
       {"OverRows", Appends, over("", " ROWS 3 PRECEDING")},
       {"OverRange", Appends, over("", " RANGE " + millis(150) + " PRECEDING")}});
}

void add_joins(std::vector<RecoveryCase>& cases) {
  const std::string pair = "SELECT a.id AS l, b.id AS r, a.v + b.v AS v FROM ";
  cases.insert(
      cases.end(),
      {{"RegularJoin", Appends, pair + "orders a JOIN rates b ON a.k = b.k AND a.v > b.v + 6"},
       {"OuterJoinOfChanges", Changes,
        pair + "changes a FULL JOIN orders b ON a.k = b.k AND a.v = b.v", true,
        std::string(kLongLife)},
       {"AntiJoin", Changes,
        "SELECT id FROM orders WHERE k NOT IN (SELECT k FROM changes WHERE v > 6)"},
       {"IntervalJoin", Appends,
        pair + "orders a FULL JOIN rates b\nON a.k = b.k AND b.ts BETWEEN a.ts - " + millis(50) +
            " AND a.ts + " + millis(120)},
       {"WindowJoin", Appends,
        pair + windows("TUMBLE", "orders", millis(200)) + " a\nFULL JOIN " +
            windows("TUMBLE", "rates", millis(200)) +
            " b\nON a.k = b.k AND a.window_start = b.window_start AND a.window_end = b.window_end"},
       {"TemporalJoin", Appends,
        pair + "orders a LEFT JOIN rates FOR SYSTEM_TIME AS OF a.ts AS b ON a.k = b.k"},
       // The filter leaves out late rows, whose partners would depend on the schedule.
       {"TemporalJoinOfChanges", Changes,
        pair + "(SELECT * FROM changes WHERE ms > 970 + 10 * id) a\n"
               "LEFT JOIN rates FOR SYSTEM_TIME AS OF a.ts AS b ON a.k = b.k"},
       {"JoinOfEveryType", Appends,
        fmt::format("SELECT b.id, {} FROM typed a JOIN orders b ON a.id = 99 - b.id", kTypes)}});
}

void add_ranks(std::vector<RecoveryCase>& cases) {
  const auto top = [](std::string_view table, std::string_view order, int count) {
    return fmt::format(
        "SELECT id, k, s, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY {}) AS n\n"
        "FROM {}) WHERE n <= {}",
        order, table, count);
  };
  cases.insert(
      cases.end(),
      {{"TopN", Changes, top("events", "v DESC", 3)},
       {"TopNOfChanges", Changes, top("changes", "s, id", 2), true, std::string(kLongLife)},
       {"TopOne", Changes, top("events", "d", 1)},
       {"FirstRow", Appends, top("events", "ts", 1)},
       {"LastRow", Changes, top("events", "ts DESC", 1)},
       {"LastRowOfEveryType", Changes,
        fmt::format("SELECT k, {} FROM typed\n"
                    "QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1",
                    kTypes)},
       {"TimeSort", Appends, "SELECT id, s FROM events ORDER BY ts, id", false},
       {"Limit", Appends, "SELECT id FROM events LIMIT 80 OFFSET 5", false}});
}

void add_ends(std::vector<RecoveryCase>& cases) {
  cases.insert(
      cases.end(),
      {{"FinalTable", FinalTable, "SELECT s, v FROM changes"},
       {"Materializer", Changes,
        "SELECT v, COUNT(*) AS n FROM (SELECT id, MAX(v) AS v FROM changes GROUP BY id) GROUP BY v",
        true, "SET 'table.exec.sink.upsert-materialize' = 'FORCE';\n",
        "(v INT, n BIGINT, PRIMARY KEY (v) NOT ENFORCED)"},
       {"LookupOfChanges", Changes,
        "SELECT c.id, c.s, p.price FROM (SELECT id, v, s, PROCTIME() AS pt FROM changes) AS c\n"
        "LEFT JOIN prices FOR SYSTEM_TIME AS OF c.pt AS p ON c.v = p.v",
        true, "CREATE TABLE prices (v INT, price BIGINT) WITH ('connector' = 'directory');\n"},
       {"DeadLetters", Appends, by_window("COUNT(*)", windows("TUMBLE", "dirty", millis(100)))},
       {"Partitions", Appends, "SELECT id, LEFT(k, 1), v > 3 FROM events", false, "",
        "(id INT, s STRING, b BOOLEAN) PARTITIONED BY (s, b)"},
       {"StandardOutput", Printed, "SELECT id, s FROM events", false},
       {"MixedFiles", Appends, "SELECT id, k FROM mixed", false},
       {"WatchedFolder", Appends, "SELECT id, k FROM watched", false},
       {"Generators", Appends,
        "SELECT CAST(id AS BIGINT) AS n, s FROM generated\n"
        "UNION ALL SELECT `time` + price, ticker FROM ticks\n"
        "UNION ALL SELECT auction + price, CAST(ts AS STRING) FROM bids",
        false}});
}

}  // namespace

std::string RecoveryCase::script(MemoryStorage& storage, uint64_t seed,
                                 std::string_view source_options,
                                 std::string_view sink_options) const {
  const std::string tables = settings + prepare_tables(storage, query, source_options, seed);
  if (output == FinalTable || output == Printed) return tables + query + ";\n";
  return fmt::format(
      "{}CREATE TABLE result_rows {}\n"
      "WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = '{}'{}){}\n{};\n",
      tables, sink_clause, output == Appends ? "json" : "debezium-json", sink_options,
      sink_clause.empty() ? " AS" : ";\nINSERT INTO result_rows", query);
}

const std::vector<RecoveryCase>& recovery_cases() {
  static const std::vector<RecoveryCase> all = [] {
    std::vector<RecoveryCase> cases;
    for (const auto add :
         {add_windows, add_aggregates, add_joins, add_ranks, add_ends, add_app_cases})
      add(cases);
    return cases;
  }();
  return all;
}

Lines table_in(const FileContents& files) {
  constexpr std::string_view kAdds = R"({"before":null,"after":)";
  constexpr std::string_view kAddsEnd = R"(,"op":"c"})";
  constexpr std::string_view kRetracts = R"({"before":)";
  constexpr std::string_view kRetractsEnd = R"(,"after":null,"op":"d"})";
  Lines changes;
  for (const auto& [path, content] : files) {
    const std::string folder = path.substr(0, path.rfind('/') + 1) + " ";
    for (const std::string& line : lines_of(content)) {
      const auto between = [&](std::string_view start, std::string_view end) {
        return folder + line.substr(start.size(), line.size() - start.size() - end.size());
      };
      if (line.starts_with(kAdds) && line.ends_with(kAddsEnd)) {
        changes.push_back(between(kAdds, kAddsEnd));
      } else if (line.starts_with(kRetracts) && line.ends_with(kRetractsEnd)) {
        changes.push_back("~" + between(kRetracts, kRetractsEnd));
      } else {
        changes.push_back(folder + line);
      }
    }
  }
  return fold(changes);
}

}  // namespace weir
