#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compose/admission.h"
#include "compose/node_id.h"

// A request for room on several nodes, and how one node judges its part in it. Times are in
// seconds, loads in processors and traffic in bits a second.
namespace weir {

// A stream that exists, or work that some node must take.
struct ProbeStep {
  std::vector<NodeId> candidates;
  std::vector<std::string> needs = {};  // The names of streams and components.
  size_t layer = 0;                     // Steps of one run side by side, on different nodes.
  double load = 0;
  double turn = 0;   // How long a row would stay with it on an idle processor.
  double burst = 0;  // How long it keeps others waiting when it fires.
  double delay_so_far = 0;
  std::map<size_t, double> inputs = {};  // The traffic from earlier steps.
  std::optional<size_t> beside = {};     // An earlier step whose node it must have.
};

// What a step would add to the latency of a running query.
struct ProbeImpact {
  NodeId keeper = 0;  // Of that query's slack.
  double delay = 0;
};

struct ProbeBinding {
  NodeId node = 0;
  double delay = 0;  // At its output.
  double score = 0;
  std::map<int64_t, ProbeImpact> impacts = {};
};

struct Probe {
  double delay() const;
  double score() const;
  // For each query, the sum over the layers of the worst in each.
  std::map<int64_t, ProbeImpact> impacts() const;

  uint64_t id = 0;
  NodeId owner = 0;
  int64_t query = 0;  // If that runs already, this is to take its place.
  std::string name;
  std::optional<double> target;
  std::vector<ProbeStep> steps;
  std::vector<ProbeBinding> bindings = {};
  int64_t budget = 64;
};

struct LinkFigures {
  double delay = 0;
  double capacity = 0;
  double traffic = 0;
};

// A running query, as one node knows it.
struct Tenant {
  std::string name;
  NodeId keeper = 0;
  double load = 0;  // These two are of its part here.
  double turn = 0;
  double latency = 0;
  std::optional<double> target;
};

// What a node knows of itself.
struct ProbedSite {
  NodeId id = 0;
  std::string name;
  double processors = 1;
  double load = 0;
  std::map<NodeId, LinkFigures> links = {};
  std::map<int64_t, Tenant> tenants = {};
  std::set<std::string> offers = {};
  // Of those that are streams, where it knows better than the directory.
  std::map<std::string, double> delays_so_far = {};
};

// Binds the probe's next step to the site, unless that is refused.
std::optional<Refusal> bind_step(Probe& probe, const ProbedSite& site);
// Refuses a delay that the tenant has no slack for.
std::optional<Refusal> judge_impact(const Tenant& tenant, double delay);

}  // namespace weir
