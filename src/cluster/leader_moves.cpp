// The part of Leader that says where slots run.

#include <algorithm>

#include "cluster/leader.h"
#include "compose/placement.h"

namespace weir {
namespace {

// Slots are moved one at a time, or as many as have this much state, so that no pause is long.
constexpr int64_t kBytesPerMove = 4 << 20;

std::set<NodeId> nodes_of(const std::vector<Hand>& hands) {
  std::set<NodeId> nodes;
  for (const Hand& hand : hands) nodes.insert(hand.node);
  return nodes;
}

}  // namespace

std::set<NodeId> Leader::fit_takers() const {
  std::set<NodeId> takers = context_.view->takers(claimed_.charter.components);
  std::erase_if(takers, [&](NodeId node) { return standing_.unfit.contains(node); });
  return takers;
}

// Nodes that can run it and all reach each other: all, or as many as it was admitted to or has shed
// to. Those that are present come first. Those that it runs on just now are known to be linked.
std::vector<Hand> Leader::hands_for(const std::set<NodeId>& present) const {
  const Charter& charter = claimed_.charter;
  const std::set<NodeId> takers = fit_takers();
  size_t wanted = std::max<size_t>(
      charter.nodes().size(),
      std::ranges::count_if(present, [&](NodeId node) { return takers.contains(node); }));
  if (charter.spec.most_nodes > 0) wanted = std::min(wanted, charter.spec.most_nodes);
  std::vector<Hand> all = board_.hands_of(takers, claimed_.serial);
  std::ranges::stable_partition(all, [&](const Hand& hand) { return present.contains(hand.node); });
  std::set<NodeId> company = orders_.hosts;
  company.insert(context_.self);
  std::vector<Hand> hands;
  for (const Hand& hand : all) {
    const auto is_linked = [&](NodeId other) { return board_.are_linked(hand.node, other); };
    if (!charter.takes_all_nodes && hands.size() == wanted) break;
    if (!company.contains(hand.node) && !std::ranges::all_of(company, is_linked)) continue;
    company.insert(hand.node);
    hands.push_back(hand);
  }
  return hands;
}

// There are more slots than workers, so that a node which joins can be given some.
RunLayout Leader::shape(const std::vector<Hand>& hands) const {
  constexpr size_t kMostShards = 240;
  constexpr size_t kMostReaders = 64;
  const Charter& charter = claimed_.charter;
  RunLayout layout{.start = claimed_.checkpoint ? claimed_.checkpoint->number : 0};
  const auto is_lent = [&](const Borrowing& borrowing) {
    const RunRecord* lender = context_.view->query(borrowing.lender.serial);
    return lender && lender->key() == borrowing.lender;
  };
  if (claimed_.generation == 1 && std::ranges::all_of(charter.borrowings, is_lent))
    layout.borrowings = charter.borrowings;
  if (charter.is_small) return layout;
  size_t workers = 0;
  for (const Hand& hand : hands) workers += hand.workers;
  const size_t least = context_.site.least_shards;
  layout.shards = std::clamp((2 * workers + least - 1) / least * least, least, kMostShards);
  layout.readers =
      std::min(std::max({2 * hands.size(), workers / 2, claimed_.layout.readers}), kMostReaders);
  return layout;
}

// The probes' choice of nodes for each kind holds as long as all of those are there.
void Leader::deal_slots(const std::vector<Hand>& hands) {
  RunLayout& layout = orders_.layout;
  const Charter& charter = claimed_.charter;
  const auto first_reader = survey_.slots.lower_bound(layout.shards);
  const auto deal_kind = [&](const std::vector<size_t>& slots, const std::vector<NodeId>& chosen) {
    std::vector<Hand> own = hands;
    std::erase_if(own, [&](Hand hand) { return std::ranges::count(chosen, hand.node) == 0; });
    if (own.empty() || own.size() < chosen.size() || charter.takes_all_nodes ||
        !claimed_.layout.seats.empty())
      own = hands;
    // The first gets a table's only reader.
    std::ranges::stable_partition(
        own, [&](Hand hand) { return !chosen.empty() && hand.node == chosen[0]; });
    const std::vector<NodeId> nodes = deal(slots.size(), own);
    for (size_t i = 0; i < slots.size(); ++i) layout.seats[slots[i]] = {nodes[i], layout.start};
  };
  deal_kind({survey_.slots.begin(), first_reader}, charter.shard_nodes);
  deal_kind({first_reader, survey_.slots.end()}, charter.reader_nodes);
  layout.welcomed = nodes_of(hands);
}

void Leader::hear(NodeId, const ShedRequest& request) {
  const RunLayout& layout = orders_.layout;
  if (request.run != orders_.run || !layout.seats.contains(request.slot)) return;
  if (!request.is_whole_share) return void(shedding_ = {request.slot, request.to});
  if (!exchange_) exchange_ = {layout.seats.at(request.slot).node, request.to};
}

// Where it runs, or will once one node has given its whole share to another.
std::set<NodeId> Leader::intended_nodes() {
  std::set<NodeId> nodes = orders_.layout.nodes();
  if (exchange_ && nodes.erase(exchange_->first) > 0) {
    nodes.insert(exchange_->second);
  } else {
    exchange_.reset();
  }
  return nodes;
}

// It sets an ending instead if slots must move and cannot while it runs.
std::vector<SlotMove> Leader::plan_moves(const RunRecord& record) {
  RunLayout& layout = orders_.layout;
  const std::vector<Hand> hands = hands_for(intended_nodes());
  if (exchange_ && !nodes_of(hands).contains(exchange_->second)) exchange_.reset();
  const std::set<NodeId> takers = fit_takers();
  const bool may_stay = takers.contains(context_.self);
  if (hands.empty() || (!may_stay && !layout.moves_live)) ending_ = Ending::Parting;
  if (ending_ == Ending::None && has_outgrown(record)) ending_ = Ending::Renewal;
  if (ending_ != Ending::None) return {};

  std::erase_if(layout.welcomed, [&](NodeId node) { return !takers.contains(node); });
  std::set<NodeId> newcomers = nodes_of(hands);
  std::erase_if(newcomers, [&](NodeId node) { return layout.welcomed.contains(node); });
  std::map<size_t, NodeId> kinds[2];
  for (const auto& [slot, seat] : layout.seats) kinds[slot >= layout.shards][slot] = seat.node;
  std::vector<SlotMove> moves;
  for (const auto& kind : kinds)
    std::ranges::copy(redeal(kind, hands, newcomers), std::back_inserter(moves));
  if (moves.empty()) layout.welcomed.merge(newcomers);
  if (!moves.empty() && !layout.moves_live) ending_ = Ending::Renewal;
  if (!layout.moves_live) return {};

  const std::optional<SlotMove> shed = std::exchange(shedding_, std::nullopt);
  const auto is_linked = [&](NodeId host) { return board_.are_linked(shed->to, host); };
  if (moves.empty() && shed && layout.seats.contains(shed->slot) &&
      layout.seats[shed->slot].node != shed->to && takers.contains(shed->to) &&
      std::ranges::all_of(orders_.hosts, is_linked)) {
    layout.welcomed.insert(shed->to);
    return {*shed};
  }
  std::map<size_t, int64_t> sizes;
  for (const auto& [node, figures] : board_.figures_of(record)) {
    for (const SlotFigures& slot : figures->slots) sizes[slot.slot] = slot.state_bytes;
  }
  int64_t bytes = 0;
  for (size_t i = 0; i < moves.size(); ++i) {
    bytes += sizes.contains(moves[i].slot) ? sizes[moves[i].slot] : kBytesPerMove;
    if (i > 0 && bytes > kBytesPerMove) moves.resize(i);
  }
  return moves;
}

// A small query is cut into shards once one worker is too few, or its state too much to move at
// once.
bool Leader::has_outgrown(const RunRecord& record) {
  constexpr int64_t kMostBytes = 32 << 20;
  constexpr int64_t kLastingNs = 5'000 * kNanosPerMilli;
  bool is_large = false;
  for (const auto& [node, figures] : board_.figures_of(record)) {
    for (const SlotFigures& slot : figures->slots)
      is_large |= slot.load > kLoadToSpread || slot.state_bytes > kMostBytes;
  }
  if (!is_large || !claimed_.charter.is_small) outgrown_ns_.reset();
  if (is_large && claimed_.charter.is_small && !outgrown_ns_) outgrown_ns_ = context_.now_ns;
  return outgrown_ns_ && context_.now_ns > *outgrown_ns_ + kLastingNs;
}

// Between two checkpoints, all that a leader knows is in the record.
bool Leader::hand_over() {
  const std::set<NodeId> takers = context_.view->takers(claimed_.charter.components);
  const NodeId heir = orders_.layout.seats.begin()->second.node;
  if (takers.contains(context_.self) || !takers.contains(heir)) return false;
  phase_ = Phase::Leaving;
  record(
      [heir](RunRecord& record) {
        record.leader = heir;
        record.is_handed_over = true;
      },
      [this](const RunRecord&) { phase_ = Phase::Over; });
  return true;
}

}  // namespace weir
