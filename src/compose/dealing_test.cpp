#include "compose/dealing.h"

#include <algorithm>
#include <functional>

#include <gtest/gtest.h>

#include "base/hash.h"
#include "base/time.h"

namespace weir {
namespace {

constexpr int64_t kSecond = 1'000 * kNanosPerMilli;

TEST(Deal, FollowsTheWorkers) {
  EXPECT_EQ(deal(5, {{7}, {3}, {9}}), (std::vector<NodeId>{7, 3, 9, 7, 3}));
  EXPECT_EQ(std::ranges::count(deal(24, {{1, 1}, {2, 3}}), 2), 18);
}

TEST(Redeal, MovesOnlyWhatMustMoveAndThenRests) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<Hand> hands = {{1, 2}, {2, 1}};
    std::map<size_t, NodeId> slots;
    for (const NodeId node : deal(1 + random.below(48), hands)) slots.emplace(slots.size(), node);
    for (NodeId next = 3; next < 12;) {
      NodeId leaver = 0;
      if (hands.size() > 1 && random.one_in(2)) {
        const auto hand = hands.begin() + random.between(0, std::ssize(hands) - 1);
        leaver = hand->node;
        hands.erase(hand);
      }
      std::set<NodeId> newcomers;
      for (uint64_t left = random.below(3); left > 0; --left)
        newcomers.insert(hands.emplace_back(Hand{next++, 1 + random.below(4)}).node);
      std::set<size_t> moved;
      for (const SlotMove& move : redeal(slots, hands, newcomers)) {
        ASSERT_TRUE(slots.at(move.slot) == leaver || newcomers.contains(move.to));
        ASSERT_TRUE(moved.insert(move.slot).second);
        slots[move.slot] = move.to;
      }
      ASSERT_TRUE(redeal(slots, hands, newcomers).empty());
      std::map<NodeId, size_t> held;
      for (const auto& [slot, node] : slots) ++held[node];
      ASSERT_FALSE(held.contains(leaver));
      // No further move would lighten the heavier of two.
      for (const Hand& from : hands) {
        for (const Hand& to : hands)
          ASSERT_LE(held[from.node] * to.workers, (held[to.node] + 1) * from.workers);
      }
    }
  }
}

TEST(Redeal, LeavesAnUnevenDealAlone) {
  EXPECT_TRUE(redeal({{0, 1}, {1, 1}, {2, 1}}, {{1}, {2}}, {}).empty());
  EXPECT_TRUE(redeal({{0, 1}}, {}, {}).empty());
}

// Three nodes of one worker, which do as the shedder says.
struct Floor {
  void add(NodeId node, double load) { slots.push_back({1, slots.size(), node, load, {1, 2, 3}}); }

  // Returns the slots that moved. `extra` is other load on a node in that second.
  std::vector<size_t> run(int seconds, const std::function<double(NodeId, int)>& extra) {
    std::vector<size_t> moved;
    for (int second = 0; second < seconds; ++second) {
      for (NodeId node = 1; node <= 3; ++node) nodes[node].load = extra(node, second);
      for (const Shedder::Slot& slot : slots) nodes[slot.node].load += slot.load;
      if (const std::optional<SlotMove> move = shedder.look(nodes, slots, now_ns += kSecond)) {
        slots[move->slot].node = move->to;
        moved.push_back(move->slot);
      }
    }
    return moved;
  }

  Shedder shedder;
  std::map<NodeId, Shedder::Load> nodes;
  std::vector<Shedder::Slot> slots;
  int64_t now_ns = 0;
};

double nothing(NodeId, int) { return 0; }

TEST(Shedder, ShedsFromANodeThatStaysHotToOneThatCanTakeIt) {
  Floor floor;
  for (const double load : {0.1, 0.3, 0.2, 0.25}) floor.add(1, load);
  floor.add(3, 0.1);
  floor.slots[1].takers = {1, 3};
  EXPECT_TRUE(floor.run(5, nothing).empty());
  EXPECT_EQ(floor.run(60, nothing), std::vector<size_t>{1});
  EXPECT_EQ(floor.slots[1].node, 3);
}

TEST(Shedder, IgnoresShortSpikes) {
  Floor floor;
  for (const double load : {0.2, 0.2}) floor.add(1, load);
  EXPECT_TRUE(
      floor.run(100, [](NodeId node, int second) { return node == 1 && second % 5 > 0 ? 0.55 : 0; })
          .empty());
}

TEST(Shedder, DoesNotPassOnASlotThatWouldHeatAnyNode) {
  Floor floor;
  floor.add(1, 0.9);
  EXPECT_TRUE(floor.run(100, nothing).empty());
}

TEST(Shedder, ComesToRestUnderNoise) {
  size_t moves = 0;
  for (uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    Floor floor;
    for (int64_t left = random.between(6, 16); left > 0; --left)
      floor.add(random.one_in(4) ? 2 : 1, 0.3 * random.uniform());
    const auto noise = [&](NodeId, int) { return 0.1 * random.uniform(); };
    // Well past the time for which a slot that has moved is left alone.
    const std::vector<size_t> moved = floor.run(900, noise);
    EXPECT_EQ(std::set(moved.begin(), moved.end()).size(), moved.size()) << seed;
    const auto [coolest, hottest] =
        std::minmax({floor.nodes[1].load, floor.nodes[2].load, floor.nodes[3].load});
    EXPECT_TRUE(hottest < 0.85 || hottest - coolest < 0.6) << seed;
    moves += moved.size();
  }
  EXPECT_GT(moves, 40);
}

}  // namespace
}  // namespace weir
