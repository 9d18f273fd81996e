#pragma once

#include "cluster/board.h"
#include "cluster/ledger.h"

namespace weir {

// Takes one generation of one query from its start to its end: deals out its slots, takes its
// checkpoints, and moves slots at their barriers.
//
// It writes to the directory only on condition that the record still names it and its generation.
// So any number of nodes may believe that they lead, and one does.
class Leader {
 public:
  // What outlives a generation.
  struct Standing {
    int64_t setbacks = 0;  // Since the last checkpoint,
    int64_t failures = 0;  // and those of them that a server or the shared folder has caused.
    std::string reason;
    std::set<NodeId> unfit;  // Its script does not work there.
  };

  Leader(MemberContext& context, Board& board, Standing& standing, Warner warn, int64_t serial);
  Leader(const Leader&) = delete;
  ~Leader();

  void tend(const RunRecord& record);
  // Then the next generation, if there is to be one, needs a new leader.
  bool is_over() const { return phase_ == Phase::Over; }

  void hear(NodeId from, Progress progress);
  void hear(NodeId from, SlotStored stored);
  void hear(NodeId from, const MarkRequest& request);
  void hear(NodeId from, Loan loan);
  void hear(NodeId from, const ShedRequest& request);
  void lose(NodeId node);

 private:
  enum class Phase {
    New,
    Claimed,
    Gathering,  // Hosts learn of it, and then lenders.
    Borrowing,
    Opening,
    Releasing,
    Resting,
    Announcing,
    Moving,
    Collecting,
    Settling,  // A checkpoint is committed, and hosts are told.
    Leaving,
    Over,
  };
  // Why a checkpoint is the generation's last.
  enum class Ending { None, Finish, Wish, Renewal, Parting };

  // Blocks, and returns what to do next under the lock.
  using Sequel = std::function<void()>;
  using Errand = std::function<Sequel()>;

  // In leader.cpp.
  // Any failure of it ends the generation: a sink may have done some of what it was told, and only
  // its recovery finds out how much.
  void start(Errand errand);
  // The same, but it is repeated for as long as it throws Unavailable.
  void insist(Errand errand);
  // Starts a write to the record, which `then` is given.
  void record(std::function<void(RunRecord&)> edit, std::function<void(const RunRecord&)> then);
  bool await_errand();
  void advance(const RunRecord& record);
  bool is_in_trouble(const RunRecord& record);
  void claim();
  void prepare();
  void give_orders();
  bool are_orders_carried_out() const;
  void suffer(const Trouble& trouble);
  void rest_as(QueryState state, const std::string& error);
  void grant_wish(bool is_published);
  void part();

  // In leader_epochs.cpp.
  void rest(const RunRecord& record);
  void begin_epoch(const std::vector<SlotMove>& moves);
  void trigger();
  bool dispatch_arrivals(bool is_committed);
  void write_checkpoint();
  void publish();
  void settle();
  void conduct();

  // In leader_moves.cpp.
  std::set<NodeId> fit_takers() const;
  std::vector<Hand> hands_for(const std::set<NodeId>& present) const;
  std::set<NodeId> intended_nodes();
  RunLayout shape(const std::vector<Hand>& hands) const;
  void deal_slots(const std::vector<Hand>& hands);
  std::vector<SlotMove> plan_moves(const RunRecord& record);
  bool has_outgrown(const RunRecord& record);
  bool hand_over();

  // In leader_loans.cpp.
  bool has_lost_lender();
  bool await_loans();
  bool review_grants();
  void make_grants();

  MemberContext& context_;
  Board& board_;
  Standing& standing_;
  Warner warn_;
  Phase phase_ = Phase::New;

  RunRecord claimed_;
  bool inherits_ = false;  // A generation that is running.
  std::shared_ptr<Ledger> ledger_;
  Survey survey_;
  Errand insisted_;
  std::optional<Pending<Sequel>> running_;
  int64_t failed_ns_ = 0;

  Orders orders_;
  std::map<NodeId, Progress> progress_;
  std::set<NodeId> lost_;
  std::optional<int64_t> wish_ns_;  // Since when it is to stop, or to be replaced.

  int64_t due_ns_ = 0;
  bool is_hurried_ = false;
  Ending ending_ = Ending::None;
  int64_t epoch_ns_ = 0;
  Ledger::Collected collected_;
  bool is_final_ = false;

  int64_t planned_ns_ = 0;
  std::optional<SlotMove> shedding_;
  std::optional<std::pair<NodeId, NodeId>> exchange_;  // Of a hot node for a cool one.
  std::optional<int64_t> outgrown_ns_;

  std::map<std::pair<RunKey, size_t>, Grant> requests_;  // For the next barrier.
  std::map<std::pair<RunKey, size_t>, NodeId> borrowers_;
  int64_t asked_ns_ = 0;

  Pulse pulse_;
  std::vector<LoopConductor> conductors_;
  std::optional<int64_t> wave_ns_;  // Of the last that is heard.
};

}  // namespace weir
