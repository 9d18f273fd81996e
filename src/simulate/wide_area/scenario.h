#pragma once

#include <string>
#include <vector>

#include "simulate/wide_area/topology.h"

namespace weir::wide_area {

struct Parameters {
  size_t nodes = 500;  // At least 50.
  size_t requests = 1'000;
  double strictness = 1.5;  // A bound is this many times the delay of an idle, average path.
  double popularity = 1;    // Zipf's exponent.
  double probing_ratio = 0.6;
  uint64_t seed = 1;

  auto operator<=>(const Parameters&) const = default;
};

// All that is drawn before a run. Only `nodes` and `seed` change the network and the plans, so the
// points of a sweep differ in nothing else.
struct Scenario {
  struct Operator {
    std::string name;
    double turn;  // The CPU time for one event.
    std::vector<NodeId> hosts;
  };
  struct Source {
    std::string name;
    NodeId node;
    double events_per_second;
    double traffic;
  };
  struct Chain {
    size_t source;
    std::vector<size_t> operators;
  };
  struct Request {
    double time;
    size_t plan;
    NodeId owner;  // Also its destination.
    double bound;
  };

  explicit Scenario(const Parameters& parameters);

  // Of the source, and of each operator's output. Equal names mean equal content.
  std::vector<std::string> stream_names(const Chain& chain) const;

  Random random;
  Topology topology;
  std::vector<Operator> operators;
  std::vector<Source> sources;
  std::vector<Chain> plans;  // The most popular first.
  std::vector<Request> requests;
};

}  // namespace weir::wide_area
