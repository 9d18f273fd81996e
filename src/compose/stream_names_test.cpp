#include "compose/stream_names.h"

#include <gmock/gmock.h>

#include "sql/test_script.h"

namespace weir {
namespace {

// Every table is live, and takes any option.
struct LiveConnectors : ConnectorCatalog {
  struct Provider : TableProvider {
    std::string_view kind() const override { return "live"; }
    bool is_readable() const override { return true; }
    bool is_writable() const override { return false; }
    bool is_live() const override { return true; }
  };

  std::shared_ptr<const TableProvider> provide(const TableDefinition&) const override {
    return std::make_shared<Provider>();
  }
};

std::string table(const std::string& name,
                  const std::string& options = "'topic' = 'a', 'password' = 'hunter2'") {
  return "CREATE TABLE " + name +
         " (k STRING, v INT, w INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH (" + options +
         ");";
}

Plan plan_of(const std::string& sql) {
  const auto script = std::make_shared<Script>(Script{"test.sql", expand_shorthands(sql)});
  return compile_script(script, LiveConnectors()).jobs.at(0).plan;
}

// Of the last step that has one.
std::string name_of(const std::string& sql, const std::vector<std::string>& components = {}) {
  const Plan plan = plan_of(sql);
  StreamNames names = name_streams(plan, components);
  std::string last;
  for (const PlanPtr& node : plan.nodes())
    last = names.contains(node.get()) ? names[node.get()] : last;
  return last;
}

constexpr const char* kSums =
    "SELECT k, SUM(v + w) FROM TABLE($TUMBLE) WHERE v > 1 AND k = 'a' GROUP BY k, $BOUNDS";

std::string sums_with(std::string_view from, std::string_view to) {
  std::string sql = expand_shorthands(table("t") + kSums);
  EXPECT_THAT(sql, testing::HasSubstr(from));
  replace_all(sql, from, to);
  return name_of(sql);
}

TEST(StreamNames, AreEqualForTheSameComputation) {
  const std::string name = name_of(table("t") + kSums);
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"SUM(v + w)", "sum(w + v) AS total"},
      {"v > 1 AND k = 'a'", "'a' = k AND 1 < v"},
      {"TABLE t", "TABLE other"},
      {"'10' SECOND", "'10.000' SECOND"},
      {"'topic' = 'a', 'password' = 'hunter2'", "'password' = 'hunter2', 'topic' = 'a'"},
  };
  for (const auto& [from, to] : cases) EXPECT_EQ(sums_with(from, to), name) << to;
  EXPECT_EQ(name_of(table("t") + kSums, {"a", "b"}), name_of(table("t") + kSums, {"b", "a"}));
}

TEST(StreamNames, DifferOtherwiseAndAreOnlyHashes) {
  std::set<std::string> names = {name_of(table("t") + kSums)};
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"SUM", "MAX"},
      {"v + w", "v - w"},
      {"v + w", "w - v"},
      {"v > 1", "v >= 1"},
      {"v > 1", "v > 2"},
      {"k = 'a'", "k = 'A'"},
      {"'10'", "'20'"},
      {"'topic' = 'a'", "'topic' = 'b'"},
      {"hunter2", "hunter3"},
      {"w INT", "w BIGINT"},
      {"AS ts", "AS ts - INTERVAL '1' SECOND"},
  };
  for (const auto& [from, to] : cases) EXPECT_TRUE(names.insert(sums_with(from, to)).second) << to;
  for (const std::vector<std::string>& components : {std::vector<std::string>{"a b"}, {"a", "b"}})
    EXPECT_TRUE(names.insert(name_of(table("t") + kSums, components)).second);
  EXPECT_THAT(names, testing::Each(testing::MatchesRegex("[0-9a-f]{64}")));
}

TEST(StreamNames, LeaveOutWhatCannotBeLent) {
  EXPECT_EQ(name_of(table("t") + "SELECT k FROM t LIMIT 3"), "");
  const std::string chance = table("t") + "SELECT k FROM t WHERE RAND() < ";
  EXPECT_EQ(name_of(chance + "0.1"), name_of(chance + "0.2"));
}

TEST(StreamNames, LeadBackToOneStep) {
  const Plan plan = plan_of(table("t") + table("u") + "SELECT k FROM t UNION ALL SELECT k FROM u");
  const StreamNames names = name_streams(plan, {});
  ASSERT_EQ(names.size(), 1);
  EXPECT_TRUE(std::holds_alternative<UnionNode>(names.begin()->first->step));
}

TEST(FindCuts, TakesTheStreamNearestToTheSink) {
  const Plan plan = plan_of(table("t") + kSums);
  const StreamNames names = name_streams(plan, {});
  const PlanPtr scan = plan.nodes()[0];
  const auto cuts = [&](const std::set<std::string>& offered) {
    return find_cuts(plan, names, [&](const std::string& name) { return offered.contains(name); });
  };
  EXPECT_TRUE(cuts({}).empty());
  EXPECT_EQ(cuts({names.at(scan.get())}), std::vector{scan});
  const std::vector<PlanPtr> found = cuts({names.at(scan.get()), name_of(table("t") + kSums)});
  ASSERT_EQ(found.size(), 1);
  EXPECT_TRUE(std::holds_alternative<WindowAggregateNode>(found[0]->step));
}

}  // namespace
}  // namespace weir
