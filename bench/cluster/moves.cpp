// How long output stalls while a node joins or is drained, beside a stop and restore.
#include <chrono>
#include <csignal>
#include <thread>

#include <fmt/core.h>

#include "bench/cluster/parts.h"
#include "bench/cluster/steady_count.h"

namespace weir::bench {
namespace {

constexpr const char* kQuery = SteadyCount::kQuery;

struct Event {
  std::string name;
  std::function<void()> happen;
  Rounds of_one_key = {};
  Rounds of_all = {};
  Rounds seconds = {};
  int64_t restarts = 0;
};

// Each lasts until a checkpoint after it.
void observe(SteadyCount& count, Event& event) {
  const Cluster& cluster = count.cluster();
  const int64_t generation = cluster.look_at(kQuery).generation;
  const int64_t start_us = wall_clock_us();
  const Gaps gaps = count.gaps_during(event.happen);
  event.of_one_key.values.push_back(gaps.of_one_key_ms);
  event.of_all.values.push_back(gaps.of_all_ms);
  event.seconds.values.push_back(static_cast<double>(wall_clock_us() - start_us) / 1e6);
  event.restarts += cluster.look_at(kQuery).generation > generation;
}

}  // namespace

void measure_moves(const Settings& settings, const ZooKeeper& zookeeper, Report& report) {
  const int64_t keys = settings.keys.value_or(settings.quick ? 200'000 : 5'000'000);
  const int rounds = settings.quick ? 1 : 3;
  SteadyCount count(settings, zookeeper, 2, keys);
  Cluster& cluster = count.cluster();
  Event calm{"nothing", [&] {
               std::this_thread::sleep_for(std::chrono::seconds(1));
               cluster.await_even_spread(kQuery);
             }};
  Event restore{"stop and restore", [&] {
                  cluster.order(kQuery, "stop");
                  cluster.order(kQuery, "resume");
                  cluster.await_even_spread(kQuery);
                }};
  Event join{"join", [&] {
               cluster.add_node();
               cluster.await_even_spread(kQuery);
             }};
  Event drain{"drain", [&] {
                const std::string oldest = cluster.nodes().front();
                cluster.drain(oldest);
                cluster.end_node(oldest, SIGTERM);
                cluster.await_even_spread(kQuery);
              }};
  const auto events = {&calm, &restore, &join, &drain};
  for (int round = 0; round < rounds; ++round) {
    for (Event* event : events) observe(count, *event);
  }

  Sheet sheet{
      fmt::format("The longest gap in output, in ms, with {} keys on two or three nodes", keys),
      {"during", "of one key", "least", "most", "of all output", "s watched",
       "rounds with a restart"}};
  sheet.note = fmt::format(
      "Medians of {} rounds. Each of {} watched keys has a result every {} ms. A stop and restore\n"
      "is `weir stop` and `weir resume`, on nodes that stay up.",
      rounds, SteadyCount::kWatchedKeys, SteadyCount::kBeatMs);
  for (const Event* event : events) {
    sheet.rows.push_back({event->name, event->of_one_key.median(), event->of_one_key.least(),
                          event->of_one_key.most(), event->of_all.median(), event->seconds.median(),
                          event->restarts});
  }
  report.sheets.push_back(std::move(sheet));
  for (const Event* event : {&join, &drain}) {
    report.figures.push_back(
        {fmt::format("gap of one key in a {} / a stop and restore", event->name),
         event->of_one_key.median() / restore.of_one_key.median(), 0.2});
    report.figures.push_back({fmt::format("gap of all output in a {} / the same", event->name),
                              event->of_all.median() / restore.of_all.median()});
  }
}

}  // namespace weir::bench
