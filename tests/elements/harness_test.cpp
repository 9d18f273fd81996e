// What one element does, through the harness that users have.
#include "weir/harness.h"

#include <array>
#include <deque>
#include <list>
#include <set>
#include <unordered_map>

#include "tests/elements/app_runs.h"

namespace weir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

// An event that tells its instance what to do.
struct Order {
  std::string key;
  std::string verb = {};
  int64_t ms = 0;
};

struct Notice {};

// Says all that happens to it.
struct Diarist {
  int64_t events = 0;

  void on(const Order& order, Context& context) {
    ++events;
    const Time time{Duration(order.ms)};
    if (order.verb == "timer") context.set_timer(time);
    if (order.verb == "no timer") context.cancel_timer(time);
    if (order.verb == "alarm") context.set_alarm(time);
    if (order.verb == "no alarm") context.cancel_alarm(time);
    if (order.verb == "remove") context.remove();
    if (order.verb == "throw") throw std::runtime_error("as told");
    if (order.verb == "throw int") throw 7;
    if (order.verb == "stray") context.emit("elsewhere", 1);
    if (order.verb == "wrong key") context.key<int>();
  }
  void on(Notice, Context& context) const { say(context, "hears"); }
  void on_remove(Context& context) const {
    say(context, "removed after " + std::to_string(events));
  }
  void on_timer(Time time, Context& context) const {
    say(context, "timer " + std::to_string(time.time_since_epoch().count()));
  }
  void on_alarm(Time, Context& context) const {
    say(context, "alarm " + std::to_string(context.now().time_since_epoch().count()));
  }
  void on_end(Context& context) const { say(context, "ends"); }

  static void say(Context& context, const std::string& what) {
    context.emit(context.key<std::string>() + " " + what);
  }
};

// Each test also runs with a restart between any two steps, which must change nothing.
class Instance : public testing::TestWithParam<bool> {
 protected:
  void send(const Order& order) {
    orders_.send(order);
    if (GetParam()) test_.restart();
  }
  Lines said() {
    if (GetParam()) test_.restart();
    return diary_.take();
  }

  Harness<Diarist> test_;
  Harness<Diarist>::Input<Order> orders_ = test_.from<Order>(&Order::key);
  Harness<Diarist>::Input<Notice> notices_ = test_.broadcast<Notice>();
  Harness<Diarist>::Output<std::string> diary_ = test_.output<std::string>();
};

TEST_P(Instance, LastsFromItsFirstEventToItsRemoval) {
  for (const char* key : {"a", "b", "a", ""}) send({key});
  EXPECT_EQ(test_.instances(), 3);
  EXPECT_EQ(test_.instance("a")->events, 2);
  send({"a", "remove"});
  EXPECT_THAT(said(), ElementsAre("a removed after 3"));
  EXPECT_EQ(test_.instance("a"), nullptr);
  send({"a"});
  EXPECT_EQ(test_.instance("a")->events, 1);
}

TEST_P(Instance, HearsABroadcastIfItExists) {
  notices_.send({});
  for (const Order& order : {Order{"a"}, {"b"}, {"c", "remove"}}) send(order);
  notices_.send({});
  EXPECT_THAT(said(), UnorderedElementsAre("c removed after 1", "a hears", "b hears"));
}

TEST_P(Instance, HasTimersThatFireOnceInTheOrderOfTime) {
  for (const Order& order : {Order{"a", "timer", 30},
                             {"b", "timer", 20},
                             {"a", "timer", 10},
                             {"a", "timer", 10},
                             {"b", "timer", 15},
                             {"b", "no timer", 15},
                             {"b", "no timer", 16},
                             {"c", "timer", 5},
                             {"c", "remove"},
                             {"c"}}) {
    send(order);
  }
  test_.advance_watermark(Time(20ms));
  EXPECT_THAT(said(), ElementsAre("c removed after 2", "a timer 10", "b timer 20"));
  send({"b", "timer", 3});
  EXPECT_THAT(said(), ElementsAre("b timer 3"));
  test_.end();
  const Lines last = said();
  EXPECT_THAT(last, UnorderedElementsAre("a timer 30", "a ends", "b ends", "c ends"));
  EXPECT_EQ(last.at(0), "a timer 30");
  test_.end();
  EXPECT_THAT(said(), IsEmpty());
}

TEST_P(Instance, HasAlarmsThatFireAtTheirTimesAndNotAtTheEnd) {
  for (const int64_t ms : {300, 100, 200, 900}) send({"a", "alarm", ms});
  send({"a", "no alarm", 200});
  test_.advance_clock(99ms);
  EXPECT_THAT(said(), IsEmpty());
  test_.advance_clock(500ms);
  EXPECT_THAT(said(), ElementsAre("a alarm 100", "a alarm 300"));
  test_.end();
  test_.advance_clock(1h);
  EXPECT_THAT(said(), ElementsAre("a ends"));
}

TEST_P(Instance, ExpiresWhenOnlyBroadcastsReachIt) {
  test_.element().expire_after(100ms);
  send({"a", "timer", 1});
  send({"b"});
  test_.advance_clock(60ms);
  send({"b"});
  notices_.send({});
  said();
  test_.advance_clock(40ms);
  test_.advance_watermark(Time(1s));
  EXPECT_THAT(said(), ElementsAre("a removed after 1"));
  test_.advance_clock(60ms);
  EXPECT_THAT(said(), ElementsAre("b removed after 2"));
  EXPECT_EQ(test_.instances(), 0);
}

TEST_P(Instance, MakesRoomByRemovingTheLongestIdle) {
  test_.element().keep_at_most(2);
  for (const char* key : {"a", "b", "a", "c", "b"}) send({key});
  EXPECT_THAT(said(), ElementsAre("b removed after 1", "a removed after 2"));
  EXPECT_EQ(test_.instances(), 2);
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutRestarts, Instance, testing::Bool());

TEST(Harness, NamesTheElementAndKeyThatFailed) {
  const std::pair<const char*, const char*> cases[] = {
      {"throw", "Diarist' failed for key 'k': as told"},
      {"throw int", "it threw an exception of type int"},
      {"stray", "ask for output<int>(\"elsewhere\")"},
      {"wrong key", "it asked for its key as integer, but that is text"}};
  for (const auto& [verb, message] : cases) {
    Harness<Diarist> test;
    const auto orders = test.from<Order>(&Order::key);
    const Order order{"k", verb};
    EXPECT_THAT([&] { orders.send(order); }, ThrowsMessage<Failure>(HasSubstr(message)));
    EXPECT_THROW(test.end(), Failure);
  }
}

struct Batcher {
  std::vector<int> held = {-1};

  void on_create() { held.push_back(0); }
  void on(int number) { held.push_back(number); }
  void on_trigger(Context& context) { context.emit(std::exchange(held, {})); }
};

TEST(Triggers, ComeByCountByIntervalAndAtTheEnd) {
  Harness<Batcher> test;
  const auto numbers = test.from<int>();
  const auto batches = test.output<std::vector<int>>();
  test.element().trigger_every(3).trigger_every(1s);
  EXPECT_THAT(test.instance()->held, ElementsAre(-1, 0));
  for (const int number : {1, 2, 3, 4}) numbers.send(number);
  test.restart();
  test.advance_clock(5s);
  numbers.send(5);
  test.end();
  EXPECT_THAT(batches.take(),
              ElementsAre(ElementsAre(-1, 0, 1, 2, 3), ElementsAre(4), ElementsAre(5)));
}

TEST(Triggers, ComeAtExpiry) {
  Harness<Batcher> test;
  const auto numbers = test.from<int>(std::identity());
  const auto batches = test.output<std::vector<int>>();
  test.element().trigger_every(1h).keep_at_most(1);
  for (const int number : {1, 2, 3}) numbers.send(number);
  test.advance_clock(1h);
  EXPECT_THAT(batches.take(),
              ElementsAre(ElementsAre(-1, 0, 1), ElementsAre(-1, 0, 2), ElementsAre(-1, 0, 3)));
}

struct Metronome {
  void on_create(Context& context) { context.set_timer(Time(10ms)); }
  void on(Notice) {}
  void on_timer(Time time, Context& context) {
    context.emit(time);
    context.set_timer(time + 10ms);
  }
};

TEST(Timers, ThatSetTheNextLetTheInputEnd) {
  Harness<Metronome> test;
  test.from<Notice>();
  const auto beats = test.output<Time>();
  test.advance_watermark(Time(25ms));
  test.end();
  EXPECT_THAT(beats.take(), ElementsAre(Time(10ms), Time(20ms), Time(30ms)));
}

enum class Colour : uint8_t { Red, Green };

struct Inner {
  std::optional<std::string> name;
  std::array<int16_t, 2> pair = {};
  bool operator==(const Inner&) const = default;
};

struct Everything {
  bool flag = false;
  Colour colour = Colour::Red;
  float small = 0;
  uint64_t large = 0;
  Duration wait = {};
  std::vector<std::byte> bytes;
  std::vector<bool> bits;
  std::deque<Inner> inners;
  std::list<std::pair<int, std::string>> pairs;
  std::set<std::tuple<char, double>> tuples;
  std::unordered_map<std::string, std::optional<std::vector<int>>> table;
  bool operator==(const Everything&) const = default;
};

struct Keeper {
  const int setting = 0;
  std::shared_ptr<const int> shared = {};
  Everything kept = {};
  Unsaved<int> calls = {};

  void on(const Everything& all, Context& context) {
    ++*calls;
    context.emit(kept = all);
  }
};

TEST(Fields, OfEveryKindAreSentAndSaved) {
  const Everything all{true,
                       Colour::Green,
                       1.5,
                       UINT64_MAX,
                       -3s,
                       {std::byte{0}, std::byte{255}},
                       {true, false, true},
                       {{"x", {1, -2}}, {}},
                       {{1, std::string(100'000, 'y')}},
                       {{'a', 0.25}},
                       {{"", {}}, {"z", {{1, 2}}}}};
  Harness test(Keeper{7, std::make_shared<const int>(8)});
  const auto input = test.from<Everything>();
  const auto output = test.output<Everything>();
  for (const Everything& one : {all, {}, all}) input.send(one);
  EXPECT_TRUE(output.take() == (std::vector{all, {}, all}));
  EXPECT_EQ(*test.instance()->calls, 3);
  test.restart();
  const Keeper& restored = *test.instance();
  EXPECT_TRUE(restored.kept == all);
  EXPECT_EQ(std::tuple(restored.setting, *restored.shared, *restored.calls), std::tuple(7, 8, 0));
}

using Composite = std::tuple<std::string, std::string, std::optional<int8_t>, double>;

struct KeyTeller {
  void on_create(Context& context) { context.emit(context.key<Composite>()); }
  void on(const Composite& key) {
    if (std::get<3>(key) < 0) throw std::runtime_error("negative");
  }
};

TEST(Keys, AreTheSameExactlyIfTheirPartsAre) {
  const std::vector<Composite> distinct = {{"ab", "", 0, 0.0},
                                           {"a", "b", 0, 0.0},
                                           {"a", "b", {}, 0.0},
                                           {"a", "b", -1, 0.0},
                                           {std::string(255, 'a'), "", {}, 0.0},
                                           {std::string(254, 'a'), "a", {}, 0.0}};
  Harness<KeyTeller> test;
  const auto input = test.from<Composite>(std::identity());
  const auto keys = test.output<Composite>();
  for (const Composite& key : distinct) input.send(key);
  input.send({"ab", "", 0, -0.0});
  EXPECT_EQ(keys.take(), distinct);
  EXPECT_THAT([&] { input.send({"a", "b", {}, -1.5}); },
              ThrowsMessage<Failure>(HasSubstr("for key ('a', 'b', nullopt, -1.5): negative")));
}

}  // namespace
}  // namespace weir
