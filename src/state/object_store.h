#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "state/page_table.h"
#include "weir/detail/state.h"

namespace weir {

// Objects of a user's type, by slot, that can be frozen in constant time.
//
// Flat ones are in pages that are copied on write, as all other state is. Others own memory and may
// not move, so one that is edited while a snapshot lives is packed for that snapshot first.
class ObjectStore {
 public:
  // Appends the object that a slot had, packed. Any thread may call it, even after the store's end.
  using Frozen = std::function<void(uint32_t slot, std::string& out)>;

  explicit ObjectStore(std::shared_ptr<const detail::StateType> type);

  // A flat object may move at the next call of create() or freeze().
  void* create(uint32_t slot);
  void* edit(uint32_t slot) {
    if (is_watched_) [[unlikely]]
      preserve(slot, true);
    return pages_->edit(slot >> page_bits_) + offset_of(slot);
  }
  const void* get(uint32_t slot) const {
    return pages_->pages()[slot >> page_bits_] + offset_of(slot);
  }
  void destroy(uint32_t slot);

  Frozen freeze();

  // With an estimate of what the objects own.
  size_t bytes() const { return pages_->bytes() + owned_bytes_; }
  // Brings that estimate up to date, by the objects of at most that many more slots.
  void measure(size_t slots);

 private:
  struct Objects;
  struct Snapshot;

  size_t offset_of(uint32_t slot) const { return (slot & ((1U << page_bits_) - 1)) * size_; }
  void preserve(uint32_t slot, bool exists);

  size_t size_;
  int page_bits_;
  std::shared_ptr<Objects> objects_;
  PageTable* pages_;  // Those of `objects_`.
  size_t count_ = 0;

  bool is_watched_ = false;
  std::vector<std::weak_ptr<Snapshot>> snapshots_;

  // Objects are measured in turn, round and round.
  struct Sample {
    size_t objects = 0;
    size_t bytes = 0;
  };
  Sample last_round_;
  Sample this_round_;
  size_t next_measured_ = 0;
  size_t owned_bytes_ = 0;
};

}  // namespace weir
