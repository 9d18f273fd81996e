#pragma once

#include "cluster/context.h"
#include "compose/dealing.h"
#include "engine/node/logbook.h"

namespace weir {

// What one node knows of all, from their reports and the directory.
class Board {
 public:
  explicit Board(MemberContext& context) : context_(context) {}

  void hear(NodeId from, NodeReport report);
  // Follows the view.
  void tend();
  // Adds a point to each timeline.
  void sample(double interval);

  bool are_linked(NodeId a, NodeId b) const;
  // Whether a member that has just joined is yet to be reached.
  bool awaits_newcomer();
  // The coolest first. `salt` breaks ties.
  std::vector<Hand> hands_of(const std::set<NodeId>& nodes, uint64_t salt) const;
  Shedder::Load load_of(NodeId node) const;
  // Of the generation that runs, by node.
  std::map<NodeId, const RunFigures*> figures_of(const RunRecord& record) const;
  std::optional<double> p99_of(int64_t serial) const;
  // As the prober sees this node.
  ProbedSite site() const;
  // For how long the record has been in its state and generation.
  int64_t age_ns_of(const RunRecord& record) const;
  bool has_work(NodeId node) const;

  // In board_views.cpp.
  NodeStatus status() const;
  QueryStatus status_of(const RunRecord& record, bool is_in_full) const;
  std::vector<Step> steps_of(const RunRecord& record) const;

 private:
  struct Account {
    int64_t generation = 0;  // The latest that there are figures of.
    std::map<NodeId, RunFigures> figures;
    Latencies latencies;
    RecentLatencies recent;
    Timeline timeline;
    double cpu_seconds = 0;
    int64_t checkpoint = 0;
    std::pair<int64_t, QueryState> stage;
    int64_t stage_since_ns = 0;
  };

  MemberStatus status_of(const MemberRecord& member) const;

  MemberContext& context_;
  std::shared_ptr<const ClusterView> tended_view_;
  std::map<NodeId, NodeReport> reports_;  // Without their runs.
  std::map<NodeId, int64_t> joined_ns_;
  std::map<int64_t, Account> accounts_;
};

}  // namespace weir
