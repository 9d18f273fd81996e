#include "bench/cluster/cluster.h"

#include <csignal>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "bench/cluster/line_pipe.h"
#include "bench/node_process.h"

namespace weir::bench {
namespace {

namespace fs = std::filesystem;
using Json = NodeProcess::Json;

constexpr int64_t kPatienceUs = 60'000'000;
constexpr int64_t kKeyGroups = 1024;

std::string new_name() {
  static int clusters = 0;
  return fmt::format("cluster-{}", ++clusters);
}

}  // namespace

struct Cluster::Node {
  Node(const std::vector<std::string>& command, const std::string& log, const LineHandler& on_line)
      : output(log + ".out", on_line), process(command, log, output.path()) {}

  LinePipe output;
  NodeProcess process;
  std::string name;
};

Cluster::Cluster(const Settings& settings, const ZooKeeper* zookeeper, int nodes, Options options)
    : settings_(settings),
      zookeeper_(zookeeper),
      options_(std::move(options)),
      name_(new_name()),
      folder_(settings.folder + "/" + name_) {
  fs::create_directories(folder_);
  for (int node = 0; node < nodes; ++node) add_node();
}

Cluster::~Cluster() {
  nodes_.clear();
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Cluster::add_node() {
  std::vector<std::string> command = options_.program;
  command.insert(command.end(),
                 {"serve", "--state", folder_ + "/state", "--files", settings_.folder, "--http",
                  "127.0.0.1:0", "--threads", std::to_string(options_.threads),
                  "--checkpoint-every", options_.checkpoint_every});
  if (zookeeper_) {
    command.insert(command.end(),
                   {"--zookeeper", zookeeper_->address(), "--cluster", name_, "--zookeeper-timeout",
                    fmt::format("{}s", ZooKeeper::kTimeoutS)});
  }
  logs_.push_back(fmt::format("{}/node-{}", folder_, logs_.size() + 1));
  Node& node =
      *nodes_.emplace_back(std::make_unique<Node>(command, logs_.back(), options_.on_line));
  if (!zookeeper_) return "";
  node.name = node.process.get("node").at("cluster").at("node");
  await("the nodes to reach each other", [&] {
    return std::ranges::all_of(nodes_, [&](const auto& one) {
      const Json members = one->process.get("node").at("cluster").at("nodes");
      return std::ranges::any_of(members, [&](const Json& member) {
        return member.at("name") == node.name && member.at("state") != "unreachable";
      });
    });
  });
  return node.name;
}

void Cluster::drain(const std::string& node) const {
  await("a drain", [&] {
    return any_node().call("POST", "drain", {{"node", node}}).at("state") == "drained";
  });
}

void Cluster::end_node(const std::string& node, int signal) {
  const auto found = std::ranges::find(nodes_, node, [](const auto& one) { return one->name; });
  const std::unique_ptr<Node> ending = std::move(*found);
  nodes_.erase(found);
  kill(ending->process.process().id(), signal);
  await("a node to end", [&] { return ending->process.process().has_ended(); });
}

std::vector<std::string> Cluster::nodes() const {
  std::vector<std::string> names;
  names.reserve(nodes_.size());
  for (const auto& node : nodes_) names.push_back(node->name);
  return names;
}

std::string Cluster::coordinator() const {
  const Json members = any_node().get("node").at("cluster").at("nodes");
  for (const Json& member : members) {
    if (member.at("coordinator") == true) return member.at("name");
  }
  fail("there is no coordinator");
}

void Cluster::submit(const std::string& query, const std::string& sql) const {
  const Json verdict = any_node().submit(query, sql);
  if (verdict.at("admitted") != true) fail("a query was refused: " + verdict.dump());
}

void Cluster::order(const std::string& query, const std::string& action) const {
  any_node().call("POST", "queries/" + query + "/" + action);
}

QueryView Cluster::look_at(const std::string& query) const {
  const Json json = any_node().get("queries/" + query);
  QueryView view{json.at("state"), json.at("generation"), json.at("checkpoint")};
  if (view.state == "failed") fail("the query has failed: " + json.at("error").dump());
  if (json.at("late_rows") != 0 || json.at("bad_rows") != 0) fail("rows were late or bad");
  for (const Json& share : json.at("placement")) {
    view.shares[share.at("node")] = {share.at("key_groups"), share.at("cores")};
    if (share.at("leader") == true) view.leader = share.at("node");
  }
  for (const Json& step : json.at("operators")) {
    for (const Json& node : step.at("nodes"))
      view.hosts[step.at("name")].insert(node.get<std::string>());
  }
  return view;
}

QueryView Cluster::await(const std::string& query, std::string_view what,
                         const std::function<bool(const QueryView&)>& is_there) const {
  QueryView view;
  await(what, [&] { return is_there(view = look_at(query)); });
  return view;
}

QueryView Cluster::await_even_spread(const std::string& query) const {
  const auto is_even = [&](const QueryView& view) {
    int64_t total = 0;
    for (const auto& node : nodes_) {
      const auto share = view.shares.find(node->name);
      if (share == view.shares.end() ||
          share->second.key_groups < kKeyGroups * 9 / 10 / std::ssize(nodes_))
        return false;
      total += share->second.key_groups;
    }
    return view.state == "running" && total == kKeyGroups;
  };
  const int64_t before = await(query, "an even spread", is_even).checkpoint;
  return await(query, "a checkpoint",
               [&](const QueryView& view) { return view.checkpoint > before && is_even(view); });
}

void Cluster::await(std::string_view what, const std::function<bool()>& is_there) const {
  for (const int64_t start_us = wall_clock_us();; sleep_for(0.02)) {
    for (const auto& node : nodes_) {
      if (node->process.process().has_ended())
        fail(fmt::format("the node {} has died", node->name));
    }
    if (is_there()) return;
    if (wall_clock_us() > start_us + kPatienceUs) fail(fmt::format("waited in vain for {}", what));
  }
}

// The oldest is the next to be drained.
const NodeProcess& Cluster::any_node() const { return nodes_.back()->process; }

void Cluster::fail(const std::string& why) const {
  std::string text = why;
  for (const std::string& log : logs_)
    text += fmt::format("\n{}:\n{}", fs::path(log).filename().string(), content_of(log));
  throw std::runtime_error(text);
}

std::string into_files(const std::string& folder, std::string_view select) {
  return fmt::format(
      "CREATE TABLE output WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '{}') AS\n"
      "{};",
      folder, select);
}

void read_committed(const std::string& folder, const LineHandler& on_line) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with("part-")) continue;
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) on_line(line);
  }
}

}  // namespace weir::bench
