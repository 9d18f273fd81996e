#pragma once

#include <vector>

#include "base/hash.h"
#include "compose/node_id.h"

// A wide-area overlay, on which the probes of `compose` are tried. Times are in seconds, loads in
// processors and traffic in bits a second. docs/composition.md has the model.
namespace weir::wide_area {

// Nodes, numbered from 1, at random routers of a transit-stub network. Beyond one for each router,
// they share them.
class Topology {
 public:
  static constexpr size_t kRouters = 1'500;

  Topology(size_t nodes, Random& random);

  size_t nodes() const { return routers_.size(); }
  // Along the shortest path.
  double delay(NodeId from, NodeId to) const;
  double capacity(NodeId from, NodeId to) const;
  // Over all pairs of nodes.
  double mean_delay() const { return mean_delay_; }

 private:
  // The shortest paths within some routers.
  using Distances = std::vector<std::vector<double>>;
  struct Stub {
    Distances within;  // Its first router has the only way out.
    double uplink;
  };

  double between_routers(size_t from, size_t to) const;

  Distances transit_;
  std::vector<Stub> stubs_;
  std::vector<size_t> routers_;  // By node. Those of the transit domains come first.
  uint64_t capacity_seed_;
  double mean_delay_ = 0;
};

}  // namespace weir::wide_area
