#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "compose/probe.h"
#include "simulate/wide_area/queues.h"
#include "simulate/wide_area/scenario.h"

namespace weir::wide_area {

// What truly runs on all the nodes. A probe sees one node of it at a time.
class Overlay {
 public:
  struct Application {
    size_t flow;
    double last_link_delay;
    double bound;
    NodeId owner;
  };

  // The scenario outlives it.
  explicit Overlay(const Scenario& scenario);

  // The node as its monitor shows it, as far as the probe needs. Unless `shows_bounds`, nobody
  // there has a bound to keep.
  ProbedSite look(NodeId node, const Probe& probe, bool shows_bounds) const;
  // Runs what the probe has bound: a stream that exists, operators, and the destination. `names`
  // are those of the operators' outputs.
  void start(const Probe& chosen, const Scenario::Request& request,
             std::span<const std::string> names);

  double load_of(NodeId node) const { return nodes_[node].load; }
  // The highest share of a link's capacity that is in use.
  double top_link_load() const;
  // By the model of processor sharing.
  double delay_of(size_t flow) const;
  // Its flows, by name.
  const std::map<std::string, size_t>& streams_at(NodeId node) const {
    return nodes_[node].streams;
  }
  const std::vector<Flow>& flows() const { return flows_; }
  const std::map<int64_t, Application>& applications() const { return applications_; }

 private:
  struct Lodger {
    int64_t query;
    const Application* application;
    double load;  // That it brought.
    double turn;
  };
  struct Node {
    std::string component;
    double load = 0;
    std::map<NodeId, double> traffic;  // By sender.
    std::map<std::string, size_t> streams;
    std::vector<Lodger> lodgers;  // The applications whose events pass through, or that it owns.
  };

  const Scenario& scenario_;
  std::vector<Node> nodes_;  // By id.
  std::vector<Flow> flows_;
  std::map<int64_t, Application> applications_;
};

}  // namespace weir::wide_area
