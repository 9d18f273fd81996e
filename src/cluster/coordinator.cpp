#include "cluster/coordinator.h"

#include <algorithm>

namespace weir {

// One that has run it is likely to go on with a part. Any node can end it.
NodeId Coordinator::leader_for(const RunRecord& record) const {
  std::vector<Hand> hands =
      board_.hands_of(context_.view->takers(record.charter.components), record.serial);
  const std::set<NodeId> hosts = record.layout.nodes();
  std::ranges::stable_sort(hands, {}, [&](const Hand& hand) {
    return std::pair(!context_.reaches(hand.node), !hosts.contains(hand.node));
  });
  return !hands.empty() ? hands[0].node : record.wish != RunRecord::Wish::None ? context_.self : 0;
}

void Coordinator::tend() {
  constexpr int64_t kPauseNs = 50 * kNanosPerMilli;
  const ClusterView& view = *context_.view;
  if (view.coordinator() != context_.self || (appointing_ && !appointing_->ready())) return;
  std::vector<std::tuple<RunKey, NodeId, NodeId>> changes;
  for (const auto& [serial, listed] : view.queries) {
    const RunRecord& record = *listed.record;
    if (!record.needs_leader() || view.member(record.leader)) continue;
    if (const NodeId leader = leader_for(record))
      changes.emplace_back(record.key(), record.leader, leader);
  }
  if (changes.empty() || (appointing_ && !context_.has_passed(appointed_ns_, kPauseNs))) return;
  appointed_ns_ = context_.now_ns;
  // What fails is still to do at the next turn.
  appointing_ = context_.errands.start([&registry = context_.registry, changes] {
    for (const auto& [key, lost, leader] : changes) {
      registry.edit_query(key.serial,
                          [&, key = key, lost = lost, leader = leader](RunRecord& record) {
                            if (record.key() != key || record.leader != lost) return false;
                            record.leader = leader;
                            record.is_handed_over = false;
                            if (lost != 0) record.error = "the node that led it was lost";
                            if (is_active(record.state)) record.state = QueryState::Recovering;
                            return true;
                          });
    }
    return true;
  });
}

void Coordinator::balance() {
  const ClusterView& view = *context_.view;
  if (view.coordinator() != context_.self) return;
  std::map<NodeId, Shedder::Load> loads;
  for (const auto& [node, listed] : view.members) loads[node] = board_.load_of(node);
  std::vector<Shedder::Slot> slots;
  std::set<size_t> whole_shares;  // Among those.
  for (const auto& [serial, listed] : view.queries) {
    const RunRecord& record = *listed.record;
    if (record.state != QueryState::Running || !record.layout.moves_live) continue;
    const std::set<NodeId> hosts = record.layout.nodes();
    const size_t most = record.charter.spec.most_nodes;
    const bool is_at_limit = most > 0 && hosts.size() >= most;
    std::set<NodeId> takers, outsiders;
    for (const NodeId node : view.takers(record.charter.components)) {
      if (context_.reaches(node))
        (is_at_limit && !hosts.contains(node) ? outsiders : takers).insert(node);
    }
    for (const auto& [node, figures] : board_.figures_of(record)) {
      double load = 0;
      for (const SlotFigures& slot : figures->slots) {
        slots.push_back({serial, slot.slot, node, slot.load, takers});
        load += slot.load;
      }
      // It may have no more nodes, but it may have another in place of this one.
      if (figures->slots.empty() || outsiders.empty()) continue;
      whole_shares.insert(slots.size());
      slots.push_back({serial, figures->slots[0].slot, node, load, outsiders});
    }
  }
  const std::optional<SlotMove> move = shedder_.look(loads, slots, context_.now_ns);
  if (!move) return;
  const Shedder::Slot& slot = slots[move->slot];
  const RunRecord& record = *view.query(slot.query);
  context_.send(record.leader, ShedRequest{record.key(), slot.number, move->to,
                                           whole_shares.contains(move->slot)});
}

}  // namespace weir
