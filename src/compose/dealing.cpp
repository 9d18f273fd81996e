#include "compose/dealing.h"

#include <algorithm>

#include "base/time.h"

namespace weir {
namespace {

class Counts {
 public:
  explicit Counts(const std::vector<Hand>& hands) : hands_(hands) {}

  std::map<NodeId, int64_t> held;

  double burden(const Hand& hand, int64_t more = 0) {
    return static_cast<double>(held[hand.node] + more) / static_cast<double>(hand.workers);
  }
  NodeId take_one() {
    const NodeId node =
        std::ranges::min(hands_, {}, [&](const Hand& hand) { return burden(hand, 1); }).node;
    ++held[node];
    return node;
  }

 private:
  const std::vector<Hand>& hands_;
};

}  // namespace

std::vector<NodeId> deal(size_t count, const std::vector<Hand>& hands) {
  Counts counts(hands);
  std::vector<NodeId> nodes(count);
  for (NodeId& node : nodes) node = counts.take_one();
  return nodes;
}

std::vector<SlotMove> redeal(const std::map<size_t, NodeId>& slots, const std::vector<Hand>& hands,
                             const std::set<NodeId>& newcomers) {
  if (hands.empty()) return {};
  Counts counts(hands);
  std::map<NodeId, std::vector<size_t>> owned;
  for (const auto& [slot, node] : slots) {
    ++counts.held[node];
    owned[node].push_back(slot);
  }
  std::vector<SlotMove> moves;
  for (const auto& [slot, node] : slots) {
    if (std::ranges::count(hands, node, &Hand::node) == 0)
      moves.push_back({slot, counts.take_one()});
  }
  std::vector<Hand> givers, takers;
  for (const Hand& hand : hands) (newcomers.contains(hand.node) ? takers : givers).push_back(hand);
  while (!givers.empty() && !takers.empty()) {
    const Hand from = std::ranges::max(givers, {}, [&](Hand one) { return counts.burden(one); });
    const Hand to = std::ranges::min(takers, {}, [&](Hand one) { return counts.burden(one, 1); });
    if (counts.burden(from) <= counts.burden(to, 1) || owned[from.node].empty()) break;
    moves.push_back({owned[from.node].back(), to.node});
    owned[from.node].pop_back();
    --counts.held[from.node];
    ++counts.held[to.node];
  }
  return moves;
}

// A move must narrow a wide gap, and no slot is moved again soon. So nothing goes back and forth.
std::optional<SlotMove> Shedder::look(const std::map<NodeId, Load>& nodes,
                                      const std::vector<Slot>& slots, int64_t now_ns) {
  constexpr double kHot = 0.75;
  constexpr double kWideGap = 0.3;
  constexpr double kLeastToMove = 0.005;
  constexpr int64_t kStayingHotNs = 5'000 * kNanosPerMilli;
  constexpr int64_t kSettlingNs = 300'000 * kNanosPerMilli;
  const auto share_of = [&](NodeId node) { return nodes.at(node).load / nodes.at(node).workers; };
  std::erase_if(hot_since_ns_, [&](const auto& entry) {
    return !nodes.contains(entry.first) || share_of(entry.first) < kHot;
  });
  std::erase_if(moved_ns_, [&](const auto& entry) { return now_ns > entry.second + kSettlingNs; });
  for (const auto& [node, load] : nodes) {
    if (share_of(node) >= kHot) hot_since_ns_.try_emplace(node, now_ns);
  }
  std::optional<SlotMove> best;
  for (size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    const auto since = hot_since_ns_.find(slot.node);
    if (since == hot_since_ns_.end() || now_ns < since->second + kStayingHotNs ||
        slot.takers.empty() || slot.load < kLeastToMove ||
        moved_ns_.contains({slot.query, slot.number}))
      continue;
    const NodeId cool = std::ranges::min(slot.takers, {}, share_of);
    const double gap = share_of(slot.node) - share_of(cool);
    const double fewest = std::min(nodes.at(slot.node).workers, nodes.at(cool).workers);
    if (gap >= kWideGap && slot.load / fewest < 0.6 * gap &&
        (!best || slot.load > slots[best->slot].load))
      best = {i, cool};
  }
  if (!best) return best;
  moved_ns_[{slots[best->slot].query, slots[best->slot].number}] = now_ns;
  hot_since_ns_.clear();
  return best;
}

}  // namespace weir
