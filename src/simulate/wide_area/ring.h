#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "simulate/wide_area/topology.h"

namespace weir::wide_area {

// The directory of who offers a stream or a component: a hash ring, routed by Chord's fingers.
//
// No node fails here, so the copies of an entry are kept as one, and only their messages count.
class Ring {
 public:
  static constexpr size_t kCopies = 3;
  static constexpr double kRenewal = 10;
  static constexpr double kLifetime = 30;

  struct Entry {
    NodeId node = 0;
    double delay_so_far = 0;
    double until = 0;
  };
  struct Answer {
    std::vector<Entry> entries;
    double round_trip = 0;
  };

  // The topology outlives it.
  explicit Ring(const Topology& topology);

  // Doing it again renews the entry, at the holders that the node now knows.
  void publish(const std::string& name, NodeId node, double delay_so_far, double now);
  Answer lookup(const std::string& name, NodeId asker, double now);

  // The successors of its hash.
  std::array<NodeId, kCopies> holders_of(const std::string& name) const;
  int64_t messages() const { return messages_; }  // But for renewals.
  int64_t renewal_messages() const { return renewal_messages_; }

 private:
  struct Seat {
    uint64_t position;
    NodeId node;
  };

  size_t successor_of(uint64_t position) const;
  // Returns how long it takes to reach the first holder.
  double route(NodeId from, const std::string& name);

  const Topology& topology_;
  std::vector<Seat> seats_;  // In order.
  std::unordered_map<std::string, std::vector<Entry>> entries_;
  int64_t messages_ = 0;
  int64_t renewal_messages_ = 0;
};

}  // namespace weir::wide_area
