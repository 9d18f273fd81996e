// The applications' checks, with their elements spread over the nodes of a cluster.
#include <csignal>
#include <stdexcept>

#include <fmt/format.h>

#include "bench/cluster/cluster.h"
#include "bench/s4/application.h"
#include "bench/s4/parts.h"

namespace weir::bench {
namespace {

// Input is paced to last this long, so that the nodes can be seen at work.
constexpr int64_t kRunSeconds = 2;

std::vector<std::string> program_of(const Trial& trial, const Application& application) {
  std::vector<std::string> words = trial.program();
  if (application.name != "ping-pong")
    words.insert(words.end(), {"--rate", std::to_string(application.events / kRunSeconds + 1)});
  return words;
}

bool has_element_on(const QueryView& view, const std::string& node) {
  return std::ranges::any_of(view.hosts, [&](const auto& step) {
    return step.first.starts_with("Element") && step.second.contains(node);
  });
}

// Returns the most cores that each node was seen to spend on it while it had elements.
std::vector<double> run_undisturbed(const Cluster& cluster, const Trial& trial) {
  const std::vector<std::string> nodes = cluster.nodes();
  std::vector<double> cores(nodes.size());
  cluster.submit("calm", into_files(trial.clear_output(), "SELECT * FROM results"));
  const QueryView last = cluster.await("calm", "the end", [&](const QueryView& view) {
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (has_element_on(view, nodes[i]) && view.shares.contains(nodes[i]))
        cores[i] = std::max(cores[i], view.shares.at(nodes[i]).cores);
    }
    return view.state == "finished";
  });
  trial.check(nullptr, " on a cluster");
  require(last.restarts() == 0, "it restarted with no cause");
  require(std::ranges::min(cores) > 0, "a node was not seen to work on its elements");
  return cores;
}

void run_through_a_crash(Cluster& cluster, const Trial& trial, bool of_leader) {
  cluster.submit("crash", into_files(trial.clear_output(), "SELECT * FROM results"));
  const QueryView before = cluster.await("crash", "a few checkpoints", [](const QueryView& view) {
    return view.state == "finished" || (view.checkpoint >= 4 && !view.leader.empty());
  });
  require(before.state != "finished", "it ended before its crash");
  const std::vector<std::string> nodes = cluster.nodes();
  const auto is_victim = [&](const std::string& node) {
    return (node == before.leader) == of_leader;
  };
  cluster.end_node(*std::ranges::find_if(nodes, is_victim), SIGKILL);
  const QueryView last = cluster.await(
      "crash", "the end", [](const QueryView& view) { return view.state == "finished"; });
  trial.check(nullptr, " after the loss of a node");
  require(last.restarts() > before.restarts(), "the crash did not touch it");
}

}  // namespace

Report check_on_nodes(const Settings& settings) {
  const ZooKeeper zookeeper(settings.folder);
  Sheet sheet{"Each ran undisturbed, and again through kill -9 of a node",
              {"application", "events", "cores on each node", "killed"}};
  for (const Application& application : applications_to_check(settings)) {
    if (!settings.has_part(application.arguments[0])) continue;
    const Trial trial(settings, application);
    Cluster cluster(settings, &zookeeper, *settings.nodes,
                    {.program = program_of(trial, application), .checkpoint_every = "200ms"});
    const bool kills_leader = sheet.rows.size() % 2 == 1;
    try {
      const std::vector<double> cores = run_undisturbed(cluster, trial);
      run_through_a_crash(cluster, trial, kills_leader);
      sheet.rows.push_back({application.name, application.events,
                            fmt::format("{:.3f}", fmt::join(cores, " ")),
                            kills_leader ? "its leader" : "another"});
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("in {}: {}", application.name, error.what()));
    }
  }
  if (sheet.rows.empty()) throw std::invalid_argument("only the applications run with --nodes");
  return {
      .workload = "s4",
      .method = fmt::format("a little input on {} nodes of one thread, not timed", *settings.nodes),
      .sheets = {std::move(sheet)}};
}

}  // namespace weir::bench
