// Many queries on one live stream, with and without sharing.
#include <fstream>
#include <map>

#include <fmt/core.h>

#include "bench/node_process.h"
#include "bench/table.h"
#include "bench/zipf.h"

namespace weir::bench {
namespace {

constexpr int64_t kTickers = 1'000;

struct Shape {
  const char* window;  // With {} for the table and its time.
  const char* aggregate;
  const char* filter = "";
};

constexpr const char* kSecond = "TUMBLE({}, INTERVAL '1' SECOND)";
constexpr const char* kTwoSeconds = "TUMBLE({}, INTERVAL '2' SECOND)";
constexpr const char* kFiveSeconds = "TUMBLE({}, INTERVAL '5' SECOND)";
constexpr const char* kSliding = "HOP({}, INTERVAL '1' SECOND, INTERVAL '5' SECOND)";
constexpr const char* kQuickSliding = "HOP({}, INTERVAL '0.5' SECOND, INTERVAL '2' SECOND)";
constexpr const char* kGrowing = "CUMULATE({}, INTERVAL '1' SECOND, INTERVAL '4' SECOND)";

// The commonest first.
constexpr Shape kShapes[] = {{kSecond, "COUNT(*)"},
                             {kFiveSeconds, "SUM(quantity)"},
                             {kSliding, "COUNT(*)"},
                             {kSecond, "MAX(price)"},
                             {kSecond, "COUNT(*)", "WHERE price > 50000"},
                             {kTwoSeconds, "AVG(price)"},
                             {kSecond, "SUM(quantity)"},
                             {kGrowing, "COUNT(*)"},
                             {kSliding, "MIN(price)"},
                             {kFiveSeconds, "COUNT(*)", "WHERE 50000 < price"},
                             {kTwoSeconds, "MAX(price) - MIN(price)"},
                             {kQuickSliding, "COUNT(*)"},
                             {kSliding, "SUM(quantity)"},
                             {kSecond, "SUM(CAST(price AS BIGINT) * quantity)"},
                             {kFiveSeconds, "MAX(quantity)"},
                             {kTwoSeconds, "COUNT(*)", "WHERE quantity >= 900"},
                             {kGrowing, "SUM(quantity)"},
                             {kSliding, "AVG(quantity)"},
                             {kTwoSeconds, "SUM(quantity)", "WHERE price > 50000"},
                             {kFiveSeconds, "MIN(price)"}};

// Each query has a threshold, an alias and a spelling of its own.
std::string query_at(int64_t number) {
  static const Zipf popularity(std::size(kShapes), 1.0);
  Draws draws(number);
  const Shape& shape = kShapes[popularity.draw(draws) - 1];
  std::string from = fmt::format(fmt::runtime(shape.window), "TABLE t, DESCRIPTOR(ts)");
  if (draws.below(2) == 0) from = "TABLE(" + from + ")";
  return fmt::format(
      "CREATE TABLE o WITH ('connector' = 'print', 'print-identifier' = '{0}') AS\n"
      "SELECT window_start, window_end, ticker, {1} AS figure_{0} FROM {2} {3}\nGROUP BY {4} "
      "HAVING {1} > {5} AND ticker < 'T-11';\n",
      number, shape.aggregate, from, shape.filter,
      draws.below(2) == 0 ? "window_start, window_end, ticker" : "ticker, window_end, window_start",
      draws.below(100));
}

// By query and window: the number of rows and a sum of their hashes.
using Windows = std::map<int64_t, std::map<std::string, std::pair<int64_t, uint64_t>>>;

Windows windows_in(const std::string& path) {
  Windows windows;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line) && !file.eof();) {
    const size_t start = line.find('[') + 1;
    auto& [rows, digest] = windows[std::stoll(line)][line.substr(start, line.find(", T-") - start)];
    ++rows;
    digest += mix(std::hash<std::string>()(line));
  }
  return windows;
}

// A query with a reader of its own starts in the middle of its first windows, which are left out.
int64_t compare(const Windows& shared, const Windows& apart, const std::string& first_whole,
                int64_t queries) {
  int64_t compared = 0;
  for (int64_t query = 0; query < queries; ++query) {
    const int64_t before = compared;
    for (const auto& [window, rows] : shared.at(query)) {
      const auto other = apart.at(query).find(window);
      if (window < first_whole || other == apart.at(query).end()) continue;
      if (other->second != rows)
        throw std::runtime_error(
            fmt::format("wrong answer: query {} differs in the window {}", query, window));
      ++compared;
    }
    if (compared == before)
      throw std::runtime_error(fmt::format("query {} has no window that both runs hold", query));
  }
  return compared;
}

void stop_all(const NodeProcess& node) {
  for (const auto& query : node.get("queries")) {
    if (query.at("state") != "running" || query.at("cut_off") == true || query.at("late_rows") != 0)
      throw std::runtime_error("not all is well with " + query.dump());
  }
  for (const auto& query : node.get("queries"))
    node.call("POST", "queries/" + query.at("name").get<std::string>() + "/stop");
}

// Both nodes run at once to hold the same windows, and then each alone to be measured.
void compare_mix(const Settings& settings, Report& report) {
  const int64_t queries = settings.only_check ? 20 : 100;
  const int64_t rate = settings.rate.value_or(settings.only_check ? 5'000 : 100'000);
  const double seconds = static_cast<double>(settings.seconds.value_or(settings.quick ? 2 : 20));
  const std::string table = live_trades(rate, this_second_ms(), kTickers);
  const auto fill = [&](const NodeProcess& node) {
    for (int64_t number = 0; number < queries; ++number)
      node.submit(fmt::format("q{}", number), table + query_at(number));
  };
  {
    const std::string outputs[] = {settings.folder + "/shared.txt", settings.folder + "/apart.txt"};
    const NodeProcess shared(settings, "shared", {}, outputs[0]),
        apart(settings, "apart", {"--no-share"}, outputs[1]);
    fill(apart);
    const std::string first_whole = format_time(this_second_ms() + 1'000, "%Y-%m-%d %H:%M:%S");
    fill(shared);
    sleep_for(11.5);
    stop_all(shared);
    stop_all(apart);
    const int64_t windows =
        compare(windows_in(outputs[0]), windows_in(outputs[1]), first_whole, queries);
    report.figures.push_back(
        {"windows that both runs hold, all equal", static_cast<double>(windows)});
  }
  if (settings.only_check) return;
  Sheet sheet{fmt::format("{} queries of {} shapes, on {} trades a second", queries,
                          std::size(kShapes), rate),
              {"node", "cores", "shared parts", "worst p99 ms", "ms a submit"}};
  double cores[2] = {};
  for (const bool shares : {false, true}) {
    const NodeProcess node(
        settings, "alone",
        shares ? std::vector<std::string>() : std::vector<std::string>{"--no-share"});
    const int64_t start_us = wall_clock_us();
    fill(node);
    const double submit_ms =
        static_cast<double>(wall_clock_us() - start_us) / 1e3 / static_cast<double>(queries);
    sleep_for(1);
    cores[shares] = node.cores_over(seconds);
    double worst = 0;
    for (const auto& query : node.get("queries"))
      worst = query.at("p99_ms").is_null() ? worst : std::max(worst, query["p99_ms"].get<double>());
    sheet.rows.push_back({shares ? "sharing" : "--no-share", cores[shares],
                          node.get("node").at("shared_parts").get<int64_t>(), worst, submit_ms});
  }
  report.sheets.push_back(std::move(sheet));
  report.figures.push_back({"CPU with sharing over --no-share", cores[1] / cores[0], 0.1});
}

std::string count_above(int64_t threshold) {
  return fmt::format(
      "CREATE TABLE o{0} WITH ('connector' = 'blackhole') AS SELECT window_end, ticker, COUNT(*) "
      "AS n\n"
      "FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, "
      "window_end, ticker HAVING COUNT(*) > {0};\n",
      threshold);
}

void compare_thresholds(const Settings& settings, Report& report) {
  const double seconds = settings.quick ? 2 : 10;
  const std::string table = live_trades(2'000'000, this_second_ms(), 10'000);
  const NodeProcess node(settings, "thresholds");
  double cores[2] = {};
  for (int64_t count = 0; count < 50; ++count) {
    node.submit(fmt::format("q{}", count), table + count_above(4 * count));
    if (count % 49 != 0) continue;
    sleep_for(1.5);
    cores[count / 49] = node.cores_over(seconds);
  }
  report.figures.push_back({"cores for one count of 2,000,000 trades a second", cores[0]});
  report.figures.push_back({"fifty that differ in HAVING over one", cores[1] / cores[0], 1.5});
}

void measure_quiet(const Settings& settings, Report& report) {
  const NodeProcess node(settings, "quiet");
  node.submit("",
              "CREATE TABLE t (ticker STRING, price INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) "
              "WITH ('connector' = 'stream')");
  const int64_t start_us = wall_clock_us();
  for (int64_t number = 0; number < 1'000; ++number) {
    node.submit(
        fmt::format("q{}", number),
        fmt::format("SELECT ticker, COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '{}' "
                    "SECOND) WHERE price > {} GROUP BY window_start, window_end, ticker",
                    1 + number % 50, number / 10));
  }
  report.figures.push_back(
      {"seconds to submit 1,000 queries", static_cast<double>(wall_clock_us() - start_us) / 1e6});
  sleep_for(2);
  report.figures.push_back({"% of a core for 1,000 quiet queries", 100 * node.cores_over(30), 2});
}

}  // namespace

Report run_sharing(const Settings& settings) {
  Report report{"sharing",
                "queries submitted one by one to a live node, with a checkpoint every 10 s; CPU is "
                "the whole process's"};
  if (settings.has_part("mix", true)) compare_mix(settings, report);
  if (settings.has_part("thresholds", !settings.only_check && !settings.quick))
    compare_thresholds(settings, report);
  if (settings.has_part("quiet", !settings.only_check && !settings.quick))
    measure_quiet(settings, report);
  if (report.figures.empty())
    throw std::invalid_argument("the parts of sharing are mix, thresholds and quiet");
  return report;
}

}  // namespace weir::bench
