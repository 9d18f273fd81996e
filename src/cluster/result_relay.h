#pragma once

#include "cluster/host.h"

namespace weir {

// Brings the latest results of a query from all its nodes to one where somebody watches.
class ResultRelay {
 public:
  ResultRelay(MemberContext& context, const Host& host) : context_(context), host_(host) {}

  // Null until some node has said what they look like. It is kept filled while anybody holds it.
  std::shared_ptr<ResultFeed> watch(int64_t serial);
  // Whether all have been asked once.
  bool has_heard(int64_t serial) const;

  void hear(NodeId from, const ResultsRequest& request);
  void hear(NodeId from, const ResultsReply& reply);
  void tend();

 private:
  struct Watch {
    uint64_t id = 0;
    int64_t used_ns = 0;
    int64_t generation = 0;
    std::shared_ptr<ResultFeed> feed;
    std::map<NodeId, uint64_t> positions;
    // Of the round of requests that is under way.
    std::set<NodeId> asked;
    int64_t asked_ns = 0;
    bool had_ended = false;
    bool has_had_rows = false;
    int64_t rounds = 0;
  };

  // Returns whether it is to be kept.
  bool tend(int64_t serial, Watch& watch);

  MemberContext& context_;
  const Host& host_;
  std::map<int64_t, Watch> watches_;
};

}  // namespace weir
