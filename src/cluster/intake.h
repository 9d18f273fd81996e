#pragma once

#include <list>

#include "cluster/applicant.h"
#include "cluster/board.h"

namespace weir {

// Finds out whether, and on which nodes, the queries that this node is asked for can run: by a
// trial, a search of the directory for streams, and probes.
class Intake {
 public:
  Intake(MemberContext& context, Board& board);

  void add(std::shared_ptr<Applicant> applicant);
  void hear(NodeId from, const ProbeMessage& message) {
    prober_.hear(from, message, context_.now_ns);
  }
  void tend();
  size_t reservations() const { return prober_.reservations(); }

 private:
  bool has_target(const Applicant& applicant) const;
  bool is_judged(const Applicant& applicant) const;
  std::optional<Refusal> overload_of_reader(const Applicant& applicant) const;
  void begin_trial(Applicant& applicant);
  // Returns whether it is ready.
  bool tend(Applicant& applicant);
  std::vector<Borrowing> find_borrowings(const Applicant& applicant) const;
  std::vector<NodeId> candidates_for(const Applicant& applicant) const;
  void list_shapes(Applicant& applicant) const;
  Probe probe_for(Applicant& applicant) const;
  void accept(Applicant& applicant, const Probe& chosen);
  void describe(Applicant& applicant) const;

  MemberContext& context_;
  Board& board_;
  Prober prober_;
  QueryStore nowhere_;  // A trial stores nothing.
  std::list<std::shared_ptr<Applicant>> applicants_;
};

}  // namespace weir
