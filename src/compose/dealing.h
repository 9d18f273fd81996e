#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "compose/node_id.h"

// How the like slots of one query are shared out among nodes, in step with their workers.
namespace weir {

struct Hand {
  NodeId node = 0;
  size_t workers = 1;
};

// A node for each of `count` slots, so that neighbours get different ones. Earlier hands win ties.
std::vector<NodeId> deal(size_t count, const std::vector<Hand>& hands);

struct SlotMove {
  size_t slot = 0;
  NodeId to = 0;
};

// The fewest moves that empty the nodes which are not among the hands, and give each newcomer its
// share. No slot goes between two of the others, so what was moved for another reason stays.
std::vector<SlotMove> redeal(const std::map<size_t, NodeId>& slots, const std::vector<Hand>& hands,
                             const std::set<NodeId>& newcomers);

// Picks work to take from a node that stays hot.
class Shedder {
 public:
  struct Slot {
    int64_t query = 0;
    size_t number = 0;
    NodeId node = 0;
    double load = 0;          // In processors.
    std::set<NodeId> takers;  // That could run it.
  };

  struct Load {
    double workers = 1;
    double load = 0;
  };

  // Called about once a second. The move's slot is an index into `slots`.
  std::optional<SlotMove> look(const std::map<NodeId, Load>& nodes, const std::vector<Slot>& slots,
                               int64_t now_ns);

 private:
  std::map<NodeId, int64_t> hot_since_ns_;
  std::map<std::pair<int64_t, size_t>, int64_t> moved_ns_;
};

}  // namespace weir
