#pragma once

#include "cluster/board.h"

namespace weir {

// What the oldest member does for all: it finds leaders for the queries that have lost theirs, and
// takes work from nodes that stay hot. It holds nothing that its successor would miss.
class Coordinator {
 public:
  Coordinator(MemberContext& context, Board& board) : context_(context), board_(board) {}

  void tend();
  // Called about once a second.
  void balance();

 private:
  NodeId leader_for(const RunRecord& record) const;

  MemberContext& context_;
  Board& board_;
  std::optional<Pending<bool>> appointing_;
  int64_t appointed_ns_ = 0;
  Shedder shedder_;
};

}  // namespace weir
