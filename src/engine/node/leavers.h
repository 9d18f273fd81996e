#pragma once

#include <list>

#include "engine/node/segment.h"

namespace weir {

// Segments that are of no more use, until they can be destroyed. That is done in an errand, since
// it may block.
class Leavers {
 public:
  explicit Leavers(Errands& errands) : errands_(errands) {}

  void add(std::shared_ptr<Segment> segment);
  // `note` is shown each checkpoint that one of them has still written.
  void tend(const std::function<void(const Segment::Stored&)>& note);
  size_t size() const { return segments_.size() + dying_; }

 private:
  Errands& errands_;
  std::list<std::shared_ptr<Segment>> segments_;
  std::atomic<size_t> dying_ = 0;
};

}  // namespace weir
