// How soon results flow again after one of three nodes is killed.
#include <csignal>

#include <fmt/core.h>

#include "bench/cluster/parts.h"
#include "bench/cluster/steady_count.h"

namespace weir::bench {
namespace {

enum class Role : uint8_t { Member, Leader, Coordinator };

struct Victim {
  std::string node;
  const char* roles;
};

Victim choose(const Cluster& cluster, const std::string& leader, Role role) {
  const std::string coordinator = cluster.coordinator();
  const char* both = leader == coordinator ? "the leader and coordinator" : nullptr;
  if (role == Role::Leader) return {leader, both ? both : "the query's leader"};
  if (role == Role::Coordinator) return {coordinator, both ? both : "the coordinator"};
  std::vector<std::string> others = cluster.nodes();
  std::erase(others, leader);
  std::erase(others, coordinator);
  return {others.at(0), "a plain member"};
}

}  // namespace

void measure_failover(const Settings& settings, const ZooKeeper& zookeeper, Report& report) {
  const int64_t keys = settings.keys.value_or(100'000);
  SteadyCount count(settings, zookeeper, 3, keys);
  Cluster& cluster = count.cluster();
  Sheet sheet{fmt::format("kill -9 of one of three nodes, with {} keys and a time-out of {} s",
                          keys, ZooKeeper::kTimeoutS),
              {"killed", "s until results flow", "longest gap in all output, s"}};
  sheet.note =
      fmt::format("Results flow when each of {} watched keys has one again, not counting repeats.",
                  SteadyCount::kWatchedKeys);
  std::vector<Role> roles = {Role::Member, Role::Leader};
  if (!settings.quick) roles.insert(roles.end(), {Role::Coordinator, Role::Member, Role::Leader});
  Rounds of_members;
  Rounds of_others;
  for (const Role role : roles) {
    if (!sheet.rows.empty()) cluster.add_node();
    const QueryView before = cluster.await_even_spread(SteadyCount::kQuery);
    const Victim victim = choose(cluster, before.leader, role);
    const Gaps gaps = count.gaps_during([&] {
      cluster.end_node(victim.node, SIGKILL);
      cluster.await(SteadyCount::kQuery, "a recovery", [&](const QueryView& view) {
        return view.generation > before.generation && view.state == "running";
      });
    });
    sheet.rows.push_back({victim.roles, gaps.over_after_ms / 1000, gaps.of_all_ms / 1000});
    (role == Role::Member ? of_members : of_others).values.push_back(gaps.over_after_ms / 1000);
  }
  report.sheets.push_back(std::move(sheet));
  constexpr double kTargetS = ZooKeeper::kTimeoutS + 2;
  report.figures.push_back(
      {"most s without results: a member killed", of_members.most(), kTargetS});
  report.figures.push_back(
      {"most s without results: a leader or coordinator", of_others.most(), kTargetS});
}

}  // namespace weir::bench
