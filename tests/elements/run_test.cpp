// weir::run(), on real threads.
#include <atomic>
#include <filesystem>
#include <map>
#include <ranges>
#include <thread>

#include "tests/elements/app_runs.h"

namespace weir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto kQuietly = [](const std::string&) {};

// Emits numbers with a kilobyte each, and says how far it is.
struct Heavy {
  std::atomic<int64_t>* const sent;
  const int64_t end;
  int64_t next = 0;

  Flow read(AdapterContext& context) {
    context.emit(std::pair(next, std::string(1000, 'x')));
    *sent = ++next;
    sent->notify_all();
    return next < end ? Flow::More : Flow::End;
  }
};
using Load = std::pair<int64_t, std::string>;

TEST(Run, ASlowSinkHoldsItsSourceBack) {
  constexpr int64_t kEvents = 200'000;
  std::atomic<int64_t> sent = 0;
  int64_t received = 0;
  int64_t most_ahead = 0;
  App app;
  const auto echo = app.element<Echo>("echo").from(
      app.adapter("in", Heavy{&sent, kEvents}).output<Load>(), &Load::first);
  app.sink("out", echo.output<Load>(), [&](const Load&) {
    most_ahead = std::max(most_ahead, sent - ++received);
    for (int i = 0; i < 5; ++i) std::this_thread::yield();
  });
  EXPECT_EQ(run(app, {.threads = 2}).shed_rows, 0);
  EXPECT_EQ(received, kEvents);
  EXPECT_LT(most_ahead, kEvents / 8);
}

TEST(Run, OnlyTheReaderThatShedsMissesEventsAndTheyAreCounted) {
  constexpr int64_t kEvents = 50'000;
  std::atomic<int64_t> sent = 0;
  int64_t by_stuck = 0;
  int64_t by_other = 0;
  App app;
  const auto loads = app.adapter("in", Heavy{&sent, kEvents}).output<Load>();
  app.sink("stuck", loads.shedding(), [&](const Load&) {
    for (int64_t seen = sent; seen < kEvents; seen = sent) sent.wait(seen);
    ++by_stuck;
  });
  app.sink("other", loads, [&](const Load&) { ++by_other; });
  std::string told;
  const RunReport report =
      run(app, {.threads = 2, .tell = [&](const std::string& lines) { told += lines; }});
  EXPECT_EQ(by_other, kEvents);
  EXPECT_GT(report.shed_rows, 0);
  EXPECT_EQ(by_stuck + report.shed_rows, kEvents);
  EXPECT_THAT(told, HasSubstr("events shed, as the sink 'stuck' could not keep up"));
}

TEST(Run, AnElementShedsOnItsSendersWorkerToo) {
  struct Slow {
    void on(const Load&) const { std::this_thread::sleep_for(50us); }
  };
  std::atomic<int64_t> sent = 0;
  App app;
  app.element<Slow>("slow").from(app.adapter("in", Heavy{&sent, 20'000}).output<Load>().shedding(),
                                 &Load::first);
  EXPECT_GT(run(app, {.threads = 1, .tell = kQuietly}).shed_rows, 0);
}

TEST(Run, AnAdapterThatBlocksInEachCallIsHeardAndStopped) {
  struct Trickle {
    Flow read(AdapterContext& context) const {
      std::this_thread::sleep_for(2ms);
      context.emit(1);
      return Flow::More;
    }
  };
  std::stop_source stop;
  int heard = 0;
  App app;
  const auto ones = app.adapter<Trickle>("in").output<int>();
  app.sink("out", ones, [&](int) {
    ++heard;
    stop.request_stop();
  });
  app.sink("other", ones, [](int) {});
  const RunReport report = run(app, {.stop = stop.get_token()});
  EXPECT_LT(heard, 4096);
  EXPECT_EQ(report.operators[0].rows_in, heard);
}

TEST(Run, MemoryThatGrowsFasterThanTheInputIsCounted) {
  struct Hoarder {
    std::map<int64_t, std::string> kept;

    void on(int64_t number) { kept[number].assign(1000, 'x'); }
  };
  App app;
  app.element<Hoarder>("hoarder").from(app.adapter("in", Counting{200'000}).output<int64_t>());
  EXPECT_THROW(run(app, {.memory_bytes = 10 << 20}), Failure);
}

// Publishes only what a checkpoint has covered.
struct TwoPhase {
  std::vector<int64_t>* const published;
  std::stop_source* const stop;
  const int64_t stop_at;
  std::vector<int64_t> pending = {};

  void on(int64_t number) {
    pending.push_back(number);
    if (number == stop_at) stop->request_stop();
  }
  void on_commit(const TwoPhase& saved) {
    for (const int64_t number : saved.pending) {
      if (number >= std::ssize(*published)) published->push_back(number);
    }
    std::erase_if(pending, [&](int64_t number) { return number < std::ssize(*published); });
  }
};

TEST(Run, GoesOnWhereItWasStopped) {
  constexpr int64_t kEvents = 2'000'000;
  std::string folder = testing::TempDir() + "weir-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  std::vector<int64_t> published;
  std::vector<bool> stopped;
  for (const int64_t stop_at : {int64_t{10}, kEvents, kEvents}) {
    std::stop_source stop;
    App app;
    app.sink("out",
             app.adapter("in", Counting{stop_at < kEvents ? INT64_MAX : kEvents}).output<int64_t>(),
             TwoPhase{&published, &stop, stop_at});
    stopped.push_back(
        run(app,
            {.state = folder, .checkpoint_every = 5ms, .stop = stop.get_token(), .tell = kQuietly})
            .was_stopped);
  }
  std::filesystem::remove_all(folder);
  EXPECT_THAT(stopped, ElementsAre(true, false, false));
  EXPECT_TRUE(std::ranges::equal(published, std::views::iota(int64_t{0}, kEvents)));
}

TEST(Run, ThrowsWithTheExitStatusOfTheCommand) {
  struct Hoarder {
    std::string kept;

    void on(int64_t) { kept.assign(1000, 'x'); }
  };
  const auto failure_of = [](const App& app) {
    try {
      run(app, {.memory_bytes = 16 << 20, .tell = kQuietly});
    } catch (const Failure& failure) {
      return std::to_string(failure.exit_status()) + " " + failure.what();
    }
    return std::string();
  };
  App app;
  EXPECT_THAT(failure_of(app), testing::StartsWith("2 error: the app has nothing to run"));
  app.element<Hoarder>("hoarder").from(app.adapter<Counting>("in").output<int64_t>(),
                                       std::identity());
  EXPECT_THAT(failure_of(app),
              testing::AllOf(testing::StartsWith("1 "), HasSubstr("hoarder"), HasSubstr("memory")));
}

TEST(Run, ExpiryKeepsEndlessKeysWithinAMemoryLimit) {
  App app;
  app.element<Echo>("echo")
      .from(app.adapter("in", Counting{1'000'000}).output<int64_t>(), std::identity())
      .keep_at_most(1000)
      .output<int64_t>();
  const RunReport report = run(app, {.threads = 2, .memory_bytes = 4 << 20, .tell = kQuietly});
  const auto echo =
      std::ranges::find(report.operators, "Element(echo)", &RunReport::Operator::name);
  EXPECT_EQ(std::pair(echo->instances_created, echo->instances_left), std::pair(1'000'000L, 1000L));
}

}  // namespace
}  // namespace weir
