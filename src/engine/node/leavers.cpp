#include "engine/node/leavers.h"

namespace weir {

void Leavers::add(std::shared_ptr<Segment> segment) {
  segment->abort();
  segments_.push_back(std::move(segment));
}

void Leavers::tend(const std::function<void(const Segment::Stored&)>& note) {
  std::erase_if(segments_, [&](std::shared_ptr<Segment>& segment) {
    segment->tend();
    if (const std::optional<Segment::Stored> stored = segment->take_stored()) note(*stored);
    if (!segment->is_gone()) return false;
    ++dying_;
    errands_.start([this, last = std::make_shared<std::shared_ptr<Segment>>(std::move(segment))] {
      last->reset();
      return --dying_;
    });
    return true;
  });
}

}  // namespace weir
