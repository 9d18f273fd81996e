// Graphs of elements, under simulated schedules.
#include <functional>

#include <fmt/core.h>

#include "tests/elements/app_runs.h"

namespace weir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto kItself = std::identity();
constexpr auto kIgnore = [](const auto&) {};

struct Eager {
  void on(int64_t) {}
  void on_trigger() {}
};

struct Row {
  int64_t number = 0;
};

TEST(Graph, MistakesAreRefusedWithTheirLine) {
  using Numbers = const Stream<int64_t>&;
  const std::pair<const char*, std::function<void(App&, Numbers)>> cases[] = {
      {"the name 'in' is taken", [](App& app, Numbers in) { app.element<Echo>("in").from(in); }},
      {"has a trigger, but no on_trigger()",
       [](App& app, Numbers in) { app.element<Echo>("e").from(in).trigger_every(1); }},
      {"would never be called", [](App& app, Numbers in) { app.element<Eager>("e").from(in); }},
      {"the same kind of key",
       [](App& app, Numbers in) { app.element<Echo>("e").from(in).from(in, kItself); }},
      {"a cycle that has no feedback edge",
       [](App& app, Numbers in) {
         const auto echo = app.element<Echo>("e").from(in);
         echo.from(echo.output<int64_t>());
       }},
      {"this feedback closes no cycle",
       [](App& app, Numbers in) { app.element<Echo>("e").from(in.feedback()); }},
      {"an edge of a cycle cannot shed",
       [](App& app, Numbers in) {
         const auto echo = app.element<Echo>("e").from(in);
         echo.from(echo.output<int64_t>().feedback().shedding());
       }},
      {"reads its own output through SQL",
       [](App& app, Numbers) {
         const auto rows = app.element<Echo>("e").from(app.query<Row>("t")).output<Row>();
         app.table("t", rows);
         app.sink("s", rows, kIgnore);
       }},
      {"no column for the field 'number'",
       [](App& app, Numbers) { app.sink("s", app.query<Row>("SELECT 1 AS numbers"), kIgnore); }},
      {"CAST it in the query",
       [](App& app, Numbers) { app.sink("s", app.query<Row>("SELECT 1.5 AS number"), kIgnore); }},
      {"weir::RowKind",
       [](App& app, Numbers) {
         app.sink("s", app.query<Row>("SELECT COUNT(*) AS number FROM (VALUES 1, 2) GROUP BY 1"),
                  kIgnore);
       }},
      {"make it a weir::Time",
       [](App& app, Numbers) { app.table("t", listed<Row>(app, {}), "number"); }},
      {"there is a function UPPER already",
       [](App& app, Numbers) { app.function("upper", [](int n) { return n; }); }},
  };
  for (const auto& [message, build] : cases) {
    App app;
    const Stream<int64_t> in = listed<int64_t>(app, {1}, "in");
    app.sink("out", in, kIgnore);
    build(app, in);
    EXPECT_THAT(simulate(app), testing::AllOf(FailsWith(message), FailsWith("graph_test.cpp:")));
  }
}

// Passes on each number as a Row or as itself, by turns.
struct TwoTypes {
  void on(int64_t number, Context& context) {
    number % 3 == 0 ? context.emit(Row{number}) : context.emit(number);
  }
};

struct InOrder {
  int64_t last = -1;
  int64_t count = 0;

  void on(int64_t number) {
    EXPECT_GT(number, std::exchange(last, number));
    ++count;
  }
  void on(const Row& row) { on(row.number); }
  void on_end(Context& context) const { context.emit(Row{count}); }
};

TEST(Graph, EventsFromOneInstanceToAnotherKeepTheirOrderAcrossTypes) {
  App app;
  const auto sender =
      app.element<TwoTypes>("sender").from(app.adapter("in", Counting{9000}).output<int64_t>());
  const auto receiver =
      app.element<InOrder>("receiver")
          .from(sender.output<int64_t>(), [](int64_t number) { return number % 10; })
          .from(sender.output<Row>(), [](const Row& row) { return row.number % 10; });
  app.table("t", receiver.output<Row>());
  for (uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(simulate(app, "SELECT * FROM t", seed), Lines(10, R"({"number":900})")) << seed;
  }
}

TEST(Graph, ABroadcastReachesTheInstancesOfAllWorkersInItsTurn) {
  struct Listener {
    void on(int64_t) {}
    void on(const Row& row, Context& context) { context.emit(row); }
  };
  App app;
  const auto sender =
      app.element<TwoTypes>("sender").from(app.adapter("in", Counting{31}).output<int64_t>());
  app.table("t", app.element<Listener>("listener")
                     .from(sender.output<int64_t>(), kItself)
                     .broadcast(sender.output<Row>())
                     .output<Row>());
  for (uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_THAT(simulate(app, "SELECT COUNT(*) AS n FROM t", seed), ElementsAre(R"({"n":110})"))
        << seed;
  }
}

struct Branch {
  int64_t number = 0;
  int32_t depth = 0;
  std::string ballast;
};

// Doubles all that it gets, which is far more than channels hold.
struct Tree {
  int64_t leaves = 0;

  void on(int64_t number, Context& context) {
    context.emit(Branch{number, 0, std::string(500, 'x')});
  }
  void on(const Branch& branch, Context& context) {
    if (branch.depth == 11) return void(++leaves);
    for (const int side : {0, 1})
      context.emit(Branch{2 * branch.number + side, branch.depth + 1, branch.ballast});
  }
  void on_end(Context& context) const { context.emit(Row{leaves}); }
};

TEST(Cycle, ThatMultipliesItsEventsEnds) {
  App app;
  const auto key = [](const Branch& branch) { return branch.number % 16; };
  const auto tree =
      app.element<Tree>("tree").from(app.adapter("in", Counting{8}).output<int64_t>(), kItself);
  tree.from(app.element<Echo>("echo").from(tree.output<Branch>(), key).output<Branch>().feedback(),
            key);
  app.table("t", tree.output<Row>());
  for (uint64_t seed = 0; seed < 10; ++seed) {
    EXPECT_THAT(simulate(app, "SELECT SUM(number) AS n FROM t", seed),
                ElementsAre(R"({"n":16384})"))
        << seed;
  }
}

struct Forever {
  int64_t laps = 0;

  void on(int64_t, Context& context) {
    context.emit(++laps);
    context.emit(Row{laps});
  }
};

App endless_cycle() {
  App app;
  const auto runner = app.element<Forever>("runner").from(listed<int64_t>(app, {0}));
  runner.from(runner.output<int64_t>().feedback());
  app.table("t", runner.output<Row>());
  return app;
}

TEST(Cycle, ThatNeverRunsDryEndsWithALimit) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    EXPECT_THAT(simulate(endless_cycle(), "SELECT * FROM t LIMIT 2", seed),
                ElementsAre(R"({"number":1})", R"({"number":2})"));
  }
}

TEST(Cycle, ThatNeverRunsDryStopsAndGoesOnWithItsOneEvent) {
  MemoryStorage storage;
  std::string output;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    CheckpointedJob job(
        storage, "SELECT * FROM t",
        {.schedule = Schedule::random(seed), .app = detail::graph_of(endless_cycle())});
    ASSERT_TRUE(job.simulation().run_until([&] { return job.output().size() > 300; }, 1000));
    job.checkpoint();
    ASSERT_TRUE(job.stop());
    output += job.output();
  }
  for (int lap = 0; const std::string& line : lines_of(output))
    ASSERT_EQ(line, fmt::format(R"({{"number":{}}})", ++lap));
}

TEST(Graph, AnAdapterWithNoEventTimeDoesNotSendTimersToTheEndOfIt) {
  struct Timeless {
    Flow read(AdapterContext& context) const {
      context.advance(Time::max());
      return context.now() < Time(Duration(SimulatedJob::kNow + 50)) ? Flow::Wait : Flow::End;
    }
  };
  struct Ticker {
    void on(int64_t, Context& context) const { context.set_timer(Time(1min)); }
    void on_timer(Time time, Context& context) const {
      context.emit(Row{});
      if (time < Time(1h)) context.set_timer(time + 1min);
    }
  };
  App app;
  app.table("t", app.element<Ticker>("ticker")
                     .from(listed<int64_t>(app, {1}), kItself)
                     .broadcast(app.adapter<Timeless>("settings").output<int64_t>())
                     .output<Row>());
  EXPECT_THAT(simulate(app, "SELECT * FROM t"), testing::SizeIs(1));
}

TEST(Graph, AStructThatHoldsItselfIsRefused) {
  struct Tree {
    std::vector<Tree> branches;
  };
  EXPECT_THAT([] { App().element<Tree>("tree"); },
              testing::ThrowsMessage<std::invalid_argument>(HasSubstr("holds itself")));
}

TEST(Failure, InAnyUserCodeNamesItsPart) {
  struct Picky {
    void on(int64_t number, Context& context) {
      if (number == 77) throw std::runtime_error("unlucky");
      context.emit(number + 1);
    }
  };
  struct Broken {
    Flow read(AdapterContext&) { throw std::runtime_error("no device"); }
  };
  for (uint64_t seed = 0; seed < 10; ++seed) {
    App cycle;
    const auto picky = cycle.element<Picky>("picky").from(listed<int64_t>(cycle, {0}), kItself);
    picky.from(picky.output<int64_t>().feedback(), kItself);
    cycle.sink("out", picky.output<int64_t>(), kIgnore);
    EXPECT_THAT(simulate(cycle, "", seed), FailsWith("element 'picky' failed for key 77: unlucky"));

    App source;
    source.sink("out", source.adapter<Broken>("reader").output<int>(), kIgnore);
    EXPECT_THAT(simulate(source, "", seed), FailsWith("adapter 'reader' failed: no device"));

    App sink;
    sink.sink("out", sink.adapter<Counting>("in").output<int64_t>(),
              [](int64_t) { throw std::runtime_error("full"); });
    EXPECT_THAT(simulate(sink, "", seed), FailsWith("sink 'out' failed: full"));
  }
}

// Each run adds what the adapter has to the state, and prints that at the end.
template <typename State>
std::string run_as(MemoryStorage& storage, bool is_last, const Lines& dropped = {}) {
  struct Source {
    const bool is_last;
    Unsaved<bool> has_sent = {};

    Flow read(AdapterContext& context) {
      if (!std::exchange(*has_sent, true)) context.emit(int64_t{5});
      return is_last ? Flow::End : Flow::Wait;
    }
  };
  App app;
  app.table("t", app.element<State>("state")
                     .from(app.adapter("in", Source{is_last}).template output<int64_t>(), kItself)
                     .template output<State>());
  try {
    CheckpointedJob job(storage, "SELECT * FROM t",
                        {.app = detail::graph_of(app), .dropped = dropped});
    job.run_for(10);
    EXPECT_TRUE(job.stop());
    return job.output() + job.failure();
  } catch (const Error& error) {
    return render(error);
  }
}

std::string label_in(const std::string& refusal) {
  return lines_of(refusal.substr(refusal.rfind(' ') + 1)).at(0);
}

struct Before {
  int16_t total = -100;
  std::vector<uint8_t> seen = {200};

  void on(int64_t number) { total = static_cast<int16_t>(total + number); }
};

struct Widened {
  std::string label = "new";
  std::vector<int32_t> seen;
  int64_t total = 0;

  void on(int64_t number) { total += number; }
  void on_end(Context& context) const { context.emit(*this); }
};

struct Renamed {
  int16_t sum = 0;
  std::vector<uint8_t> seen;

  void on(int64_t) { ++sum; }
  void on_end(Context& context) const { context.emit(*this); }
};

TEST(SavedState, FollowsFieldsThatAreAddedMovedOrWidened) {
  MemoryStorage storage;
  EXPECT_EQ(run_as<Before>(storage, false), "");
  EXPECT_EQ(run_as<Widened>(storage, true), "{\"label\":\"new\",\"seen\":[200],\"total\":-90}\n");
}

TEST(SavedState, ThatFitsOutlastsAForgottenFlag) {
  MemoryStorage renamed, same;
  run_as<Before>(renamed, false);
  run_as<Before>(same, false);
  EXPECT_THAT(run_as<Widened>(same, true, {label_in(run_as<Renamed>(renamed, true))}),
              HasSubstr("-90"));
}

TEST(SavedState, IsDroppedOnlyWhenAskedFor) {
  MemoryStorage storage;
  run_as<Before>(storage, false);
  const std::string refusal = run_as<Renamed>(storage, true);
  ASSERT_THAT(refusal,
              testing::AllOf(HasSubstr("field 'total' is gone"), HasSubstr("--drop-state ")));
  EXPECT_EQ(run_as<Renamed>(storage, true, {label_in(refusal)}), "{\"sum\":1,\"seen\":[]}\n");
}

}  // namespace
}  // namespace weir
