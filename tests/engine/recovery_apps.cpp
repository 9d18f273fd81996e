// Stored checkpoints hold these structs, so their saved fields and their names never change.
#include <map>
#include <set>

#include "tests/engine/recovery_cases.h"
#include "tests/engine/recovery_inputs.h"
#include "weir/app.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

struct Order {
  int32_t id = 0;
  std::optional<std::string> k;
  std::optional<int32_t> v;
  Time ts;
};

struct Figure {
  std::string what;
  int64_t value = 0;
};

struct Buckets {
  std::map<Time, std::vector<int32_t>> ids;

  void on(const Order& order, Context& context) {
    const Time end = order.ts - order.ts.time_since_epoch() % 200ms + 200ms;
    ids[end].push_back(order.id);
    context.set_timer(end);
  }
  void on_timer(Time end, Context& context) {
    const std::string key = context.key<std::optional<std::string>>().value_or("none");
    context.emit(
        Figure{key + std::to_string(end.time_since_epoch().count()), std::ssize(ids.at(end))});
    ids.erase(end);
    if (ids.empty()) context.remove();
  }
};

struct Triggered {
  int64_t events = 0;
  bool has_alarm = false;

  void on(const Order&, Context& context) {
    ++events;
    if (!std::exchange(has_alarm, true)) context.set_alarm(context.now() + 20ms);
  }
  void on_alarm(Time) { has_alarm = false; }
  void on_trigger(Context& context) const {
    context.emit(Figure{"trigger " + std::to_string(context.key<int32_t>()), events});
  }
};

// Its output is a sum, since which instances are removed when is up to the schedule.
struct Evicted {
  int64_t sum = 0;

  void on(const Order& order) { sum += order.id; }
  void on_remove(Context& context) const { context.emit(sum); }
  void on_end(Context& context) const { context.emit(sum); }
};

struct Sum {
  Figure total{"sum"};

  void on(int64_t more) { total.value += more; }
  void on_end(Context& context) const { context.emit(total); }
};

GraphPtr elements() {
  App app;
  const auto orders = app.query<Order>("orders");
  const auto buckets = app.element<Buckets>("buckets").from(orders, &Order::k);
  const auto triggered = app.element<Triggered>("triggered")
                             .from(orders, [](const Order& order) { return order.id % 23; })
                             .trigger_every(3);
  const auto evicted = app.element<Evicted>("evicted")
                           .from(orders, fields(&Order::k, &Order::v))
                           .keep_at_most(12)
                           .expire_after(25ms);
  app.table("buckets", buckets.output<Figure>());
  app.table("triggers", triggered.output<Figure>());
  app.table("sums", app.element<Sum>("sum").from(evicted.output<int64_t>()).output<Figure>());
  return detail::graph_of(app);
}

struct Walker {
  int64_t visits = 0;

  void on(int64_t number, Context& context) {
    ++visits;
    if (number > 1) context.emit(number);
  }
  void on_end(Context& context) const {
    context.emit(Figure{std::to_string(context.key<int64_t>()), visits});
  }
};

struct Collatz {
  void on(int64_t number, Context& context) {
    context.emit(number % 2 == 0 ? number / 2 : 3 * number + 1);
  }
};

GraphPtr cycle() {
  App app;
  const auto last_digits = [](int64_t number) { return number % 100; };
  const auto walker =
      app.element<Walker>("walker").from(app.query<int64_t>("SELECT id FROM orders"), last_digits);
  const auto step = app.element<Collatz>("step").from(walker.output<int64_t>(),
                                                      [](int64_t number) { return number % 7; });
  walker.from(step.output<int64_t>().feedback(), last_digits);
  app.table("visits", walker.output<Figure>());
  return detail::graph_of(app);
}

struct Tick {
  int64_t n = 0;
  Time ts;
};

// One a millisecond.
struct Ticker {
  int64_t next = 0;
  Unsaved<Time> last = {};

  Flow read(AdapterContext& context) {
    if (std::exchange(*last, context.now()) == context.now()) return Flow::Wait;
    const Tick tick{next, Time(next * 10ms)};
    context.emit(tick);
    context.advance(tick.ts - 1ms);
    return ++next < kRecoveryRows ? Flow::More : Flow::End;
  }
};

struct Auditor {
  int64_t next = 0;

  void on(const Tick& tick) { EXPECT_EQ(tick.n, next++); }
  void on_commit(const Auditor& saved) const { EXPECT_LE(saved.next, next); }
  void on_end() const { EXPECT_EQ(next, kRecoveryRows); }
};

GraphPtr endpoints() {
  App app;
  const auto beats = app.adapter<Ticker>("ticker").output<Tick>();
  app.table("beats", beats, "ts");
  app.sink("auditor", beats, Auditor());
  return detail::graph_of(app);
}

struct Members {
  std::multiset<int64_t> all;

  void add(int64_t value) { all.insert(value); }
  void merge(const Members& other) { all.insert(other.all.begin(), other.all.end()); }
  std::string result() const {
    return testing::PrintToString(all.size()) + " to " + std::to_string(*all.rbegin());
  }
};

GraphPtr aggregate() {
  App app;
  app.aggregate<Members>("members");
  return detail::graph_of(app);
}

}  // namespace

void add_app_cases(std::vector<RecoveryCase>& cases) {
  using enum RecoveryCase::Output;
  const auto add = [&](std::string name, RecoveryCase::Output output, GraphPtr app,
                       std::string query) {
    cases.push_back({.name = std::move(name),
                     .output = output,
                     .query = std::move(query),
                     .app = std::move(app)});
  };
  add("AppElements", Appends, elements(),
      "SELECT * FROM buckets UNION ALL SELECT * FROM triggers UNION ALL SELECT * FROM sums /* "
      "orders */");
  add("AppCycle", Appends, cycle(), "SELECT * FROM visits /* orders */");
  add("AppEndpoints", Appends, endpoints(),
      "SELECT window_end, n % 5 AS m, SUM(n) AS total\n"
      "FROM TUMBLE(TABLE beats, DESCRIPTOR(ts), INTERVAL '0.3' SECOND) GROUP BY window_start, "
      "window_end, n % 5");
  add("AppAggregateInWindows", Appends, aggregate(),
      "SELECT window_end, k, members(v) AS m\n"
      "FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '0.1' SECOND, INTERVAL '0.3' SECOND)\n"
      "GROUP BY window_start, window_end, k");
  add("AppAggregateOfChanges", Changes, aggregate(),
      "SELECT k, members(v) AS m FROM changes GROUP BY k");
}

}  // namespace weir
