// Elements and C++ functions beside SQL, which is often their reference.
#include <map>

#include <fmt/core.h>

#include "tests/elements/app_runs.h"
#include "tests/engine/recovery_inputs.h"

namespace weir {
namespace {

using testing::ElementsAre;

// Both queries, over the same random tables.
void expect_same(const App& app, const std::string& query, const std::string& reference) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const auto result = [&](const App& with, const std::string& select) {
      MemoryStorage storage;
      const std::string sql = prepare_tables(storage, reference, "", seed) + select;
      CheckpointedJob job(storage, sql,
                          {.schedule = Schedule::random(seed),
                           .state_path = "",
                           .final_only = true,
                           .app = detail::graph_of(with)});
      EXPECT_TRUE(job.run_to_end());
      EXPECT_EQ(job.failure(), "");
      return fold(lines_of(job.output()));
    };
    const Lines expected = result(App(), reference);
    ASSERT_FALSE(expected.empty());
    ASSERT_EQ(result(app, query), expected) << query << "\nseed " << seed;
  }
}

struct Order {
  std::optional<std::string> k;
  std::optional<int64_t> v;
  Time ts;
};

TEST(Sql, WindowsMadeOfTimersEqualTumble) {
  struct Window {
    std::optional<std::string> k;
    Time ts;
    int64_t n = 0;
  };
  struct Tumbler {
    std::map<Time, int64_t> counts;

    void on(const Order& order, Context& context) {
      const Time last = order.ts - order.ts.time_since_epoch() % 100ms + 99ms;
      ++counts[last];
      context.set_timer(last);
    }
    void on_timer(Time last, Context& context) {
      context.emit(
          Window{context.key<std::optional<std::string>>(), last, counts.extract(last).mapped()});
    }
  };
  App app;
  app.table(
      "small",
      app.element<Tumbler>("tumbler").from(app.query<Order>("orders"), &Order::k).output<Window>(),
      "ts");
  constexpr const char* kLarge =
      "SELECT k, {} AS n FROM TUMBLE(TABLE {}, DESCRIPTOR(ts), INTERVAL '0.3' SECOND) GROUP BY "
      "window_start, window_end, k";
  expect_same(app, fmt::format(kLarge, "SUM(n)", "small"),
              fmt::format(kLarge, "COUNT(*)", "orders"));
}

TEST(Sql, AQueryGivesItsRowsInItsOrder) {
  struct Checker {
    Time last = Time::min();

    void on(const Order& order, Context& context) {
      EXPECT_GE(order.ts, std::exchange(last, order.ts));
      context.emit(order);
    }
  };
  App app;
  app.table("t", app.element<Checker>("checker")
                     .from(app.query<Order>("SELECT * FROM orders ORDER BY ts"), &Order::k)
                     .output<Order>());
  expect_same(app, "SELECT k, v FROM t", "SELECT k, v FROM orders");
}

TEST(Sql, AnElementFollowsTheChangesOfAQuery) {
  struct Change {
    RowKind kind = RowKind::Insert;
    int64_t n = 0;
  };
  struct Tally {
    int64_t n = 0;
    int64_t groups = 0;

    void on(const Change& change, Context& context) {
      n = change.n;
      groups += change.kind == RowKind::Insert || change.kind == RowKind::UpdateAfter ? 1 : -1;
      if (groups == 0) context.remove();
    }
    void on_end(Context& context) const { context.emit(*this); }
  };
  const std::string counts = "SELECT COUNT(*) AS n FROM changes GROUP BY k";
  App app;
  app.table(
      "t", app.element<Tally>("tally").from(app.query<Change>(counts), &Change::n).output<Tally>());
  expect_same(app, "SELECT * FROM t",
              "SELECT n, COUNT(*) AS `groups` FROM (" + counts + ") GROUP BY n");
}

TEST(Sql, ValuesPassThroughEventsUnchanged) {
  struct Deep {
    std::optional<std::string_view> s;
  };
  struct Nested {
    std::optional<int32_t> n;
    std::optional<std::vector<std::optional<Deep>>> deep;
  };
  struct Typed {
    std::optional<bool> bo;
    std::optional<int8_t> i1;
    std::optional<int16_t> i2;
    std::optional<int64_t> i8;
    std::optional<float> f4;
    std::optional<double> f8;
    std::optional<std::string> st;
    std::optional<std::vector<std::byte>> bi;
    std::optional<Time> l3;
    std::optional<std::vector<std::optional<int32_t>>> ar;
    std::optional<Nested> ro;
  };
  App app;
  app.table("t",
            app.element<Echo>("echo").from(app.query<Typed>("typed"), &Typed::st).output<Typed>());
  expect_same(app, "SELECT * FROM t",
              "SELECT bo, i1, i2, i8, f4, f8, st, bi, l3, ar, ro FROM typed");
}

TEST(Sql, AValueThatAFieldCannotHoldFailsTheQuery) {
  struct Small {
    uint8_t n = 0;
  };
  for (const char* value : {"CAST(NULL AS INT)", "256", "-1"}) {
    App app;
    app.sink("out", app.query<Small>(fmt::format("SELECT {} AS n", value)),
             [](Small) { ADD_FAILURE(); });
    EXPECT_THAT(simulate(app), FailsWith("'n'")) << value;
  }
}

TEST(Sql, TheLargestUnsignedNumberHasAColumn) {
  App app;
  app.table("t", listed<std::tuple<uint64_t>>(app, {{UINT64_MAX}}));
  EXPECT_THAT(simulate(app, "SELECT * FROM t"),
              ElementsAre(testing::HasSubstr(":18446744073709551615}")));
}

TEST(Functions, TakeNullOnlyWhereTheyHaveAnOptional) {
  App app;
  app.function("twice", [](int64_t n) { return 2 * n; });
  app.function("or_none", [](std::optional<std::string_view> text) {
    return std::string(text.value_or("none"));
  });
  app.function("if_odd", [](int32_t n) { return n % 2 != 0 ? std::optional(n) : std::nullopt; });
  app.function("pair", [](int32_t a, int32_t b) { return std::vector{a, b}; });
  expect_same(app,
              "SELECT twice(v) AS a, OR_NONE(k) AS b, if_odd(v) AS c, pair(id, 7) AS d, twice(4) "
              "AS e FROM events",
              "SELECT 2 * v AS a, COALESCE(k, 'none') AS b, CASE WHEN v % 2 <> 0 THEN v END AS c, "
              "ARRAY[id, 7] AS d, 8 AS e FROM events");
}

TEST(Functions, FailOnlyForRowsThatReachThem) {
  App app;
  app.function("inverse",
               [](int32_t n) { return n != 0 ? 12 / n : throw std::domain_error("of nothing"); });
  EXPECT_THAT(
      simulate(app, "SELECT CASE WHEN n <> 0 THEN inverse(n) END AS i FROM (VALUES 0, 4) t(n)"),
      ElementsAre(R"({"i":3})", R"({"i":null})"));
  EXPECT_THAT(simulate(app, "SELECT inverse(n) FROM (VALUES 0, 4) t(n)"),
              testing::AllOf(FailsWith("INVERSE"), FailsWith("of nothing")));
  EXPECT_THAT(simulate(app, "SELECT inverse(1, 2)"), FailsWith("INVERSE(INT)"));
}

struct Dot {
  std::optional<int64_t> sum;

  void add(int64_t a, int64_t b) { sum = sum.value_or(0) + a * b; }
  void merge(const Dot& other) { add(other.sum.value(), 1); }
  std::optional<int64_t> result() const { return sum; }
};

TEST(Functions, AnAggregateWorksWhereverSumDoes) {
  App app;
  app.aggregate<Dot>("dot");
  for (const char* query :
       {"SELECT {} AS x FROM events",
        "SELECT k, {} FILTER (WHERE id > 30) AS x FROM events GROUP BY k",
        "SELECT k, {} AS x FROM changes GROUP BY k",
        "SELECT id, {} OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '0.2' SECOND PRECEDING) AS "
        "x FROM orders",
        "SELECT window_end, {} AS x FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '0.1' SECOND, "
        "INTERVAL '0.5' SECOND) GROUP BY window_start, window_end",
        "SELECT window_end, k, {} AS x FROM SESSION(TABLE orders PARTITION BY k, DESCRIPTOR(ts), "
        "INTERVAL '0.05' SECOND) GROUP BY window_start, window_end, k"}) {
    expect_same(app, fmt::format(fmt::runtime(query), "dot(v, id)"),
                fmt::format(fmt::runtime(query), "SUM(v * id)"));
  }
}

}  // namespace
}  // namespace weir
