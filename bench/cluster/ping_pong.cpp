// One ball to and fro between elements on two nodes, beside two processes with a bare socket.
#include <chrono>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

#include "bench/cluster/bare_tcp.h"
#include "bench/cluster/cluster.h"
#include "bench/cluster/parts.h"

namespace weir::bench {
namespace {

constexpr size_t kPayloadBytes = 64;

// Player A times the rally, and fails if a ball is out of turn or has changed.
double play_in_weir(const Settings& settings, const ZooKeeper& zookeeper, int64_t trips) {
  const Cluster cluster(
      settings, &zookeeper, 2,
      {.program = {std::filesystem::path(settings.weir).replace_filename("weir-s4"), "ping-pong",
                   "--trips", std::to_string(trips), "--size", std::to_string(kPayloadBytes)}});
  const std::string output = settings.folder + "/rally";
  cluster.submit("rally", into_files(output, "SELECT trips, trips_per_s FROM results"));
  QueryView seated = cluster.await("rally", "the players", [](const QueryView& view) {
    return view.state == "finished" ||
           (view.hosts.contains("Element(A)") && view.hosts.contains("Element(B)"));
  });
  const QueryView last = cluster.await("rally", "the last trip", [](const QueryView& view) {
    // Each look takes a core from a player.
    if (view.state != "finished") std::this_thread::sleep_for(std::chrono::milliseconds(500));
    return view.state == "finished";
  });
  if (seated.state == "finished" || seated.hosts["Element(A)"] == seated.hosts["Element(B)"] ||
      last.restarts() > 0)
    throw std::runtime_error("the players were not seen to stay on different nodes");

  std::string rows;
  read_committed(output, [&](std::string_view line) { rows.append(line) += '\n'; });
  std::filesystem::remove_all(output);
  if (!rows.starts_with(fmt::format("{},", trips)) || std::ranges::count(rows, '\n') != 1)
    throw std::runtime_error("not every ball came back once: " + rows);
  return 1e6 / std::stod(rows.substr(rows.find(',') + 1));
}

}  // namespace

void compare_ping_pong(const Settings& settings, const ZooKeeper& zookeeper, Report& report) {
  const int64_t trips = settings.quick ? 20'000 : 50'000;
  const int rounds = settings.quick ? 1 : 3;
  Rounds weir;
  Rounds sleeping;
  Rounds spinning;
  for (int round = 0; round < rounds; ++round) {
    weir.values.push_back(play_in_weir(settings, zookeeper, trips));
    sleeping.values.push_back(bare_round_trip_us(trips, kPayloadBytes, Waiting::Sleeps));
    // On one core, each would spin until its time was up.
    if (std::thread::hardware_concurrency() > 1)
      spinning.values.push_back(bare_round_trip_us(trips / 5, kPayloadBytes, Waiting::Spins));
  }
  Sheet sheet{fmt::format("{} round trips between two processes, with {} bytes of payload", trips,
                          kPayloadBytes),
              {"players", "mean us", "least", "most"}};
  sheet.note = fmt::format("Medians of {} alternating rounds. No process is pinned.", rounds);
  const auto add_row = [&](const char* name, const Rounds& trip) {
    if (!trip.values.empty())
      sheet.rows.push_back({name, trip.median(), trip.least(), trip.most()});
  };
  add_row("elements on two nodes", weir);
  add_row("bare TCP, blocking", sleeping);
  add_row("bare TCP, spinning", spinning);
  report.sheets.push_back(std::move(sheet));
  report.figures.push_back(
      {"round trip between nodes / bare blocking TCP", weir.median() / sleeping.median(), 2});
}

}  // namespace weir::bench
