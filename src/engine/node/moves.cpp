// The part of NodeGraph that takes running work to other workers, at a barrier.

#include <algorithm>

#include "engine/node/node_graph.h"

namespace weir {

// A part hands over to a successor, and a query is replaced by itself.
void NodeGraph::move_work() {
  if (is_shutting_down_ || scheduler_.workers() == 1) return;
  const auto is_free = [](Segment& segment) {
    return segment.is_running() && !segment.control().is_held_up() && !segment.has_ended();
  };
  Workload load{scheduler_.workers()};
  std::vector<std::function<void(Work&)>> moves;
  for (auto& [id, part] : parts_) {
    Work& work = load.works.emplace_back(part.segment->work);
    work.can_move = is_free(*part.segment) && !part.successor && part.next_workers.empty();
    if (!part.next_workers.empty()) work.workers = part.next_workers;
    moves.emplace_back([this, &part = part](Work& moved) {
      part.next_workers = moved.workers;
      part.users.begin()->second.first->due_ns = now_ns_;
    });
  }
  for (auto& [name, query] : queries_) {
    if (!query.live) continue;
    const Version& live = *query.live;
    Work& work = load.works.emplace_back(query.next && query.next->moved ? *query.next->moved
                                                                         : live.tail->work);
    work.can_move =
        is_free(*live.tail) && live.has_checkpoint && live.query->can_run_twice() && !query.next &&
        query.wish == Query::Wish::None &&
        std::ranges::all_of(live.composition.parts, [&](PartId id) { return is_joinable(id); });
    moves.emplace_back([this, &query = query, &live](Work& moved) {
      moved.samples = 0;
      query.next = std::make_unique<Version>(
          Version{live.query, live.estimates, live.company, now_ns_, {}, moved});
      query.wish_ns = now_ns_;
    });
  }
  const std::vector<Work> before = load.works;
  settings_.mover(load);
  for (size_t i = 0; i < before.size(); ++i) {
    if (load.works[i].workers == before[i].workers) continue;
    moves[i](load.works[i]);
    poke();
  }
}

}  // namespace weir
