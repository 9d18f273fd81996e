#pragma once

#include "cluster/draft.h"
#include "cluster/messages.h"
#include "engine/node/logbook.h"

namespace weir {

// What a leader does to the shared folder and to sinks in one generation. Methods block, and throw
// SqlError or RunError, after which it is of no more use. But for abort(), they are called one at a
// time.
class Ledger {
 public:
  struct Collected {
    int64_t number = 0;
    Timestamp time = 0;
    Manifest::Moment moment = Manifest::Moment::Running;
    std::map<size_t, std::vector<Manifest::State>> slots;
    std::map<size_t, Loan> loans;
  };

  // Reads the record's checkpoint.
  // The bell outlives it.
  Ledger(const MemberSite& site, Runnable& bell, const RunRecord& record, Warner warn,
         uint64_t run_id);

  const Draft& draft() const { return draft_; }
  // Opens the sinks, and has them take up what that checkpoint holds.
  void recover();
  // Notes where it joins the streams that it borrows.
  void join(const std::vector<Borrowing>& borrowings, const std::map<size_t, Loan>& loans);
  std::map<size_t, Seams::WindowGate> gates(const std::vector<Borrowing>& borrowings) const;

  // The result is yet to be committed in the directory.
  CheckpointRef write(const Collected& collected, const std::vector<Borrowing>& borrowings);
  // These follow that. The first gives the sinks their output.
  void publish(bool is_last);
  std::map<std::string, Manifest::State> lend(const Grant& grant);
  void prune(const std::vector<Grant>& grants);

  // Ends any wait for a server.
  void abort() { control_.abort(); }

 private:
  struct Output {
    std::string name;
    std::unique_ptr<Committer> committer;
  };

  Manifest::State& state_named(const std::string& name);
  void adopt(const Borrowing& borrowing, const Loan& loan);
  void introduce(const Output& output);

  const MemberSite& site_;
  RunKey key_;
  std::optional<CheckpointRef> origin_;
  Draft draft_;
  QueryStore store_;
  RunEnvironment environment_;
  RunControl control_;
  Meter meter_;
  std::vector<Output> outputs_;

  StoredCheckpoint latest_;
  std::deque<std::vector<std::string>> kept_;  // The files of the last two checkpoints.
  std::map<std::pair<RunKey, size_t>, std::vector<std::string>> lent_;  // Until they are copied.
  uint64_t commits_ = 0;
};

}  // namespace weir
