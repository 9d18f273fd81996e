#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "bench/cluster/zookeeper.h"
#include "bench/workloads.h"

namespace weir::bench {

class NodeProcess;

// A query, as the API shows it. Nodes go by their names.
struct QueryView {
  struct Share {
    int64_t key_groups = 0;
    double cores = 0;
  };

  // Its first start and its end each take a generation.
  int64_t restarts() const { return generation - (state == "finished" ? 2 : 1); }

  std::string state;
  int64_t generation = 0;
  int64_t checkpoint = 0;
  std::string leader;
  std::map<std::string, Share> shares;                 // By node.
  std::map<std::string, std::set<std::string>> hosts;  // By operator, while it runs.
};

// Nodes on loopback, each a process that lasts no longer than this. Their files are those of the
// benchmark's folder. Methods throw std::runtime_error.
class Cluster {
 public:
  struct Options {
    std::vector<std::string> program;  // What comes before `serve`.
    int threads = 1;
    std::string checkpoint_every = "10s";
    // Gets what the nodes print, on a thread for each.
    LineHandler on_line = [](std::string_view) {};
  };

  // Without ZooKeeper it is for one node, which runs alone.
  Cluster(const Settings& settings, const ZooKeeper* zookeeper, int nodes, Options options);
  Cluster(const Cluster&) = delete;
  ~Cluster();

  // Returns its name, once it has joined.
  std::string add_node();
  // Returns once it has no work.
  void drain(const std::string& node) const;
  // Sends it the signal, and waits for its end.
  void end_node(const std::string& node, int signal);
  // The oldest first.
  std::vector<std::string> nodes() const;
  std::string coordinator() const;

  void submit(const std::string& query, const std::string& sql) const;
  // Such as "stop" or "resume".
  void order(const std::string& query, const std::string& action) const;
  // Throws if it has failed, or has had late or bad rows.
  QueryView look_at(const std::string& query) const;
  QueryView await(const std::string& query, std::string_view what,
                  const std::function<bool(const QueryView&)>& is_there) const;
  // Until it runs with an even share of the key groups on each node, and has stored that.
  QueryView await_even_spread(const std::string& query) const;
  // Throws, with the nodes' messages, if one dies or it takes too long.
  void await(std::string_view what, const std::function<bool()>& is_there) const;

 private:
  struct Node;

  const NodeProcess& any_node() const;
  [[noreturn]] void fail(const std::string& why) const;

  const Settings& settings_;
  const ZooKeeper* zookeeper_;
  Options options_;
  std::string name_;
  std::string folder_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<std::string> logs_;
};

// A query that writes `select` as CSV into that folder, exactly once.
std::string into_files(const std::string& folder, std::string_view select);
// Gives each committed line of such a folder.
void read_committed(const std::string& folder, const LineHandler& on_line);

}  // namespace weir::bench
