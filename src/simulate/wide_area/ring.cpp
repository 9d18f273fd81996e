#include "simulate/wide_area/ring.h"

#include <algorithm>
#include <bit>

namespace weir::wide_area {

Ring::Ring(const Topology& topology) : topology_(topology) {
  for (NodeId node = 1; node <= topology.nodes(); ++node) seats_.push_back({mix(node), node});
  std::ranges::sort(seats_, {}, &Seat::position);
}

size_t Ring::successor_of(uint64_t position) const {
  return (std::ranges::lower_bound(seats_, position, {}, &Seat::position) - seats_.begin()) %
         seats_.size();
}

std::array<NodeId, Ring::kCopies> Ring::holders_of(const std::string& name) const {
  std::array<NodeId, kCopies> holders{};
  const size_t first = successor_of(stable_hash(name));
  for (size_t i = 0; i < kCopies; ++i) holders[i] = seats_[(first + i) % seats_.size()].node;
  return holders;
}

// Each hop takes the longest finger that stays short of the name, or else the next seat.
double Ring::route(NodeId from, const std::string& name) {
  const uint64_t goal = stable_hash(name);
  const size_t last = successor_of(goal);
  double delay = 0;
  for (size_t here = successor_of(mix(from)); here != last; ++messages_) {
    const uint64_t start = seats_[here].position;
    size_t next = (here + 1) % seats_.size();
    for (uint64_t reach = std::bit_floor(goal - start); next != last; reach /= 2) {
      const size_t finger = successor_of(start + reach);
      if (finger == here || seats_[finger].position - start >= goal - start) continue;
      next = finger;
      break;
    }
    delay += topology_.delay(seats_[here].node, seats_[next].node);
    here = next;
  }
  return delay;
}

void Ring::publish(const std::string& name, NodeId node, double delay_so_far, double now) {
  std::vector<Entry>& entries = entries_[name];
  const Entry entry{node, delay_so_far, now + kLifetime};
  if (const auto known = std::ranges::find(entries, node, &Entry::node); known != entries.end()) {
    *known = entry;
    renewal_messages_ += kCopies;
    return;
  }
  entries.push_back(entry);
  route(node, name);
  messages_ += kCopies - 1;
}

Ring::Answer Ring::lookup(const std::string& name, NodeId asker, double now) {
  const NodeId holder = holders_of(name)[0];
  Answer answer{.round_trip = route(asker, name) + topology_.delay(holder, asker)};
  messages_ += holder != asker;
  if (const auto found = entries_.find(name); found != entries_.end())
    answer.entries = found->second;
  std::erase_if(answer.entries, [&](const Entry& entry) { return entry.until <= now; });
  return answer;
}

}  // namespace weir::wide_area
