// The cost of each step on an event's way, beside what a profile of Apache S4 found for it.
#include <fmt/core.h>

#include "bench/s4/parts.h"
#include "bench/s4/step_loops.h"

namespace weir::bench {
namespace {

using Cell = Sheet::Cell;

constexpr const char* kPublished =
    "S4's figures are from the profiling study in ICAS 2015: 2.83 GHz Core 2 processors, under a\n"
    "profiler, callers including callees. They are context, and no comparison.";

// In nanoseconds, and each the first of its kind in its process.
struct StartCosts {
  double process = 0;
  double build = 0;
  double subscribe = 0;
  double set_key = 0;
  double start = 0;
  double stop = 0;
};

struct Moment {
  int64_t ns = 0;
};

struct FirstRead {
  int64_t ns = 0;

  Flow read(AdapterContext& context) {
    context.emit(Moment{ns = steady_ns()});
    return Flow::End;
  }
};

struct Echo {
  void on(const Moment& moment, Context& context) { context.emit(moment); }
};

StartCosts start_and_stop() {
  const auto since = [](int64_t ns) { return static_cast<double>(steady_ns() - ns); };
  StartCosts costs;
  const int64_t built_from = steady_ns();
  App app;
  const Stream<Moment> moments = app.adapter<FirstRead>("first").output<Moment>();
  costs.subscribe = since(built_from);
  const auto echo = app.element<Echo>("echo");
  const int64_t keyed_from = steady_ns();
  echo.from(moments, &Moment::ns);
  costs.set_key = since(keyed_from);
  int64_t first_read = 0;
  app.sink("moment", echo.output<Moment>(), [&](const Moment& moment) { first_read = moment.ns; });
  costs.build = since(built_from);

  const int64_t run_from = steady_ns();
  run(app, {.threads = 1});
  costs.stop = since(first_read);
  require(first_read >= run_from, "the only event did not reach its sink");
  costs.start = static_cast<double>(first_read - run_from);
  return costs;
}

Sheet start_sheet(const Settings& settings) {
  std::vector<StartCosts> rounds;
  for (int round = 0; round < rounds_for(settings, 21, 5); ++round) {
    const Cost process = run_program({settings.weir, "run", "-e", "SELECT 1"},
                                     settings.folder + "/errors", [](std::string_view) {});
    rounds.emplace_back(in_child(start_and_stop)).process = process.wall_s * 1e9;
  }
  const auto us = [&](double StartCosts::* step) { return median_of(rounds, step) / 1e3; };
  return {"Starting, in microseconds of wall time",
          {"step", "Weir", "S4", "S4's operation", "Weir's method"},
          {{"start a node", us(&StartCosts::process), 1762e3, "S4Bootstrap.run",
            "all of a process that runs SELECT 1"},
           {"build the graph", us(&StartCosts::build), 412e3, "App.init",
            "an App of an adapter, an element and a sink"},
           {"  subscribe to a source", us(&StartCosts::subscribe), 94.6e3, "App.createInputStream",
            "App::adapter() and output()"},
           {"  attach a key function", us(&StartCosts::set_key), 1518.0, "set key (21 if dynamic)",
            "ElementRef::from()"},
           {"start the graph", us(&StartCosts::start), 32.4e3, "App.start",
            "from run() to the adapter's first read()"},
           {"end it", us(&StartCosts::stop), {}, {}, "from there until run() returns"},
           {"apply configuration", {}, 17.5e3, "DefaultCoreModule.configure", "part of the start"},
           {"write to the coordinator", {}, 93.3e3, "addInputStream", "absent: no coordinator"},
           {"register a stream", {}, 38.6e3, "createStreamPaths", "absent: no coordinator"}}};
}

// One kind of key set: its steps, and then the whole of the same work in a real run.
struct Round : StepCosts {
  double metered_adapter = 0;
  double metered_exchange = 0;
  double metered_element = 0;
  double whole_run = 0;

  // On one thread, where nothing is hashed to be routed.
  double sum() const { return emit + route_to_one + hand_over + find + create + handle; }
};

Round measure_round(const std::function<KeySequence()>& sequence, int64_t events) {
  Round round{in_child([&] { return drive_steps(sequence()); })};
  const AppRun run = in_child([&] { return run_counter(sequence(), {}); });
  const auto metered = [&](std::string_view kind) {
    int64_t ns = 0;
    for (const RunReport::Operator& one : run.report.operators)
      ns += one.name.starts_with(kind) ? one.cpu_ns : 0;
    return per(static_cast<double>(ns), events);
  };
  round.metered_adapter = metered("Adapter");
  round.metered_exchange = metered("Exchange");
  round.metered_element = metered("Element");
  round.whole_run = per(run.cost.cpu_s * 1e9, events);
  return round;
}

}  // namespace

void measure_steps(const Settings& settings, Report& report) {
  report.sheets.push_back(start_sheet(settings));

  const int64_t fixed_events = size_for(settings, 10'000'000, 2'000'000);
  const int64_t growing_events = size_for(settings, 2'000'000, 500'000);
  std::vector<Round> fixed, growing;
  for (int round = 0; round < rounds_for(settings, 3); ++round) {
    fixed.push_back(measure_round([&] { return KeySequence::fixed(fixed_events); }, fixed_events));
    growing.push_back(
        measure_round([&] { return KeySequence::growing(growing_events); }, growing_events));
  }

  Sheet steps{fmt::format("Steps, in nanoseconds: a count over a fixed set of 10000 keys, and over "
                          "one that grows to {}",
                          growing_events),
              {"step", "per", "fixed", "growing", "S4", "S4's operation", "Weir's method"}};
  steps.note = kPublished;
  const auto add = [&](std::string step, std::string unit, auto figure, Cell published,
                       Cell operation, std::string method) {
    steps.rows.push_back({std::move(step), std::move(unit), median_of(fixed, figure),
                          median_of(growing, figure), std::move(published), std::move(operation),
                          std::move(method)});
  };
  const auto add_absent = [&](std::string step, double published, std::string operation,
                              std::string why) {
    steps.rows.push_back(
        {std::move(step), {}, {}, {}, published, std::move(operation), std::move(why)});
  };
  add("emit", "event", &Round::emit, 20062.4, "Stream.put", "emit() into an EventOutbox");
  add(
      "  extract the key", "event",
      [](const Round& round) { return round.emit - round.emit_without_key; }, 7604.7, "Key.get",
      "that, less the same without a key");
  add("route to one thread", "event", &Round::route_to_one, 598.8, "getPartitionCount",
      "Exchange::send() to one Channel");
  add("route to two", "event", &Round::route_to_two, 3489.2, "checkAndSendIfNotLocal",
      "Exchange::send() to two");
  add("  hash the key", "event", &Round::hash, 256.7, "DefaultHasher.hash", "key_group_of()");
  add("queue hand-over", "event", &Round::hand_over, 9162.5, "execute and run",
      "Channel::send(), a wake and poll()");
  add("queue hand-over", "parcel", &Round::hand_over_per_parcel, {}, {}, "the same, on one core");
  add("deliver", "event", &Round::deliver, 164467.3, "StreamEventProcessingTask.run",
      "ElementOperator::pull()");
  add("  find the instance", "event", &Round::find, 64748.7, "getInstanceForKey",
      "EventInbox and KeyTable; adds new keys");
  add("  create it", "instance", &Round::create_per_instance, 24250.0,
      "create PE (18200 if dynamic)", "Instances::create()");
  add("  handle", "event", &Round::handle, 86657.3, "handleInputEvent", "unpack, and call on()");
  add("freeze", "checkpoint", &Round::freeze_per_checkpoint, {}, {},
      "freeze(): the worker's pause");
  add("checkpoint", "instance", &Round::save_per_instance, {}, {}, "capture() to memory");
  add("restore", "instance", &Round::restore_per_instance, 26000.0, "recover",
      "restore() from memory");
  add_absent("test for a checkpoint", 899.5, "isCheckpointable", "absent: a barrier says when");
  add_absent("find a serialiser", 104, "ObjectStreamClass.lookup", "absent: chosen when compiling");
  add_absent("append to a buffer", 27.2, "buffered write", "part of emit");
  add_absent("send a frame", 244000, "socketWrite (uncertain)", "absent: no network");
  add_absent("accept a frame", 3646.2, "messageReceived", "absent: no network");
  add_absent("receive", 293, "receive (878 if dynamic)", "absent: no network");
  report.sheets.push_back(std::move(steps));

  Sheet sums{"The steps beside a whole run on one thread, in nanoseconds an event",
             {"figure", "fixed", "growing"}};
  sums.note =
      "The sum is emit, route to one thread, hand-over, find, create and handle. Waiting for work "
      "is\nin none of them.";
  const auto add_sum = [&](std::string name, auto figure) {
    sums.rows.push_back({std::move(name), median_of(fixed, figure), median_of(growing, figure)});
  };
  add_sum("sum of the steps", &Round::sum);
  add_sum("CPU of the whole run", &Round::whole_run);
  add_sum("  the adapter's meter", &Round::metered_adapter);
  add_sum("  the exchange's", &Round::metered_exchange);
  add_sum("  the element's", &Round::metered_element);
  report.sheets.push_back(std::move(sums));
  const auto share = [](const Round& round) { return round.sum() / round.whole_run; };
  report.figures.push_back(
      {"sum of the steps over the whole run: fixed keys", median_of(fixed, share)});
  report.figures.push_back(
      {"sum of the steps over the whole run: growing keys", median_of(growing, share)});
  report.figures.push_back(
      {"bytes an instance in a checkpoint", median_of(growing, &Round::saved_bytes_per_instance)});
}

}  // namespace weir::bench
