#pragma once

#include "cluster/context.h"
#include "cluster/slot_wiring.h"
#include "engine/node/logbook.h"

namespace weir {

// The slots that one node runs for one generation of a query, as its leader orders.
class HostedRun {
 public:
  // Gives a worker for one more slot, given how many of its like each has.
  using PickWorker = std::function<size_t(const std::vector<size_t>&)>;

  HostedRun(MemberContext& context, Switchboard& switchboard, std::shared_ptr<Logbook> logbook,
            PickWorker pick_worker, RunKey key);
  HostedRun(const HostedRun&) = delete;

  RunKey key() const { return progress_.run; }
  void hear(NodeId leader, Orders orders);
  void hear(Pulse pulse) { pulse_ = std::move(pulse); }
  void lose(NodeId node);
  // Returns false once the directory says that its generation is over.
  bool tend();
  void end();

  // Null until the script is compiled.
  const std::shared_ptr<ResultFeed>& feed() const { return feed_; }
  void for_each_segment(const std::function<void(Segment&)>& visit) const;
  RunFigures figures() const;

 private:
  struct Kit {
    Draft draft;
    QueryStore store;
  };
  struct Belongings;

  struct Slot {
    int64_t since = 0;
    std::shared_ptr<SlotWiring> wiring;
    std::shared_ptr<Segment> segment;
    std::optional<Pending<Snapshot>> loading;
    // The last checkpoint for which each has been done.
    int64_t announced = since, confirmed = since, triggered = since, begun = since,
            committed = since;
    std::vector<std::function<void()>> after_commit;
  };

  // Each returns whether all that the orders ask of it is done.
  bool prepare(const RunRecord& record);
  bool open_slots();
  bool tend_slot(size_t number, Slot& slot);
  bool take_part(size_t number, Slot& slot);

  Slot make_slot(size_t number);
  bool is_leaving(size_t number, const Slot& slot) const;
  void retire(Slot& slot, bool has_moved);
  void follow_pulse();
  void compare_backlogs();
  std::vector<Step> steps_of(const Slot& slot) const;

  MemberContext& context_;
  Switchboard& switchboard_;
  std::shared_ptr<Logbook> logbook_;
  PickWorker pick_worker_;
  int64_t born_ns_;
  bool is_confirmed_ = false;

  NodeId leader_ = 0;
  Orders orders_;
  Pulse pulse_;
  Progress progress_;
  std::string sent_;  // The last that the leader has had.

  std::optional<Pending<std::shared_ptr<const Kit>>> compiling_;
  std::shared_ptr<const Kit> kit_;
  std::shared_ptr<ResultFeed> feed_;
  std::optional<Pending<Snapshot>> loading_;  // What the generation starts from.
  std::map<size_t, Slot> slots_;
  std::vector<Step> past_steps_;  // Of the slots that have left.
  int64_t compared_ns_ = 0;
};

}  // namespace weir
