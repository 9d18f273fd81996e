#pragma once

#include "cluster/draft.h"
#include "cluster/lanes.h"

namespace weir {

// The lanes of one slot on one node.
class SlotWiring final : public Wiring {
 public:
  struct Site {
    Switchboard& switchboard;
    const Mesh& mesh;
    NodeId self;
    size_t quota_bytes;  // By how much a borrower may lag.
  };

  // The draft outlives it.
  SlotWiring(const Site& site, const Draft& draft, const Orders& orders, size_t slot);

  std::shared_ptr<Outbound> outbound(int64_t channel, size_t to_slot, Task& sender,
                                     const RunControl& control, size_t limit_bytes) override;
  std::shared_ptr<Input> inbound(int64_t channel, Task& receiver, const RunControl& control,
                                 size_t limit_bytes) override;
  std::shared_ptr<Loop> add_loop(RunControl& control, size_t members) override;
  std::unique_ptr<Stage> tee(const PlanNode& step, size_t instance, Task& task,
                             const RunControl& control) override;
  std::shared_ptr<Input> tap(const PlanNode& step, size_t instance, Task& task,
                             const RunControl& control) override;

  // Before the job is aborted.
  void cut() { life_->cut(); }
  // These require that the job is built. The first gives the layout from that barrier on.
  void announce(int64_t barrier, const RunLayout& layout);
  // Once every host has heard of what was announced.
  void confirm_ways();
  const std::vector<std::shared_ptr<SpreadLoop>>& loops() const { return loops_; }

 private:
  class Tee;

  LaneWriter::Way way_to(NodeId node) const;
  std::vector<Grant> grants() const;

  Site site_;
  const Draft& draft_;
  RunKey run_;
  int64_t since_;
  std::map<size_t, SlotSeat> seats_;
  std::vector<Borrowing> borrowings_;
  std::map<size_t, int64_t> tap_legs_;
  std::shared_ptr<Lifeline> life_ = std::make_shared<Lifeline>();
  std::vector<std::pair<size_t, std::shared_ptr<LaneWriter>>>
      writers_;  // With their readers' slots.
  std::vector<std::shared_ptr<SpreadLoop>> loops_;

  mutable std::mutex mutex_;
  std::vector<Grant> grants_;
};

}  // namespace weir
