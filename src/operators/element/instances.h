#pragma once

#include <vector>

#include "base/buffer.h"
#include "operators/element/element_spec.h"
#include "state/key_table.h"
#include "state/object_store.h"
#include "state/snapshot.h"
#include "state/timer_table.h"
#include "state/use_order.h"

namespace weir {

// All that is kept of an element's instances but the objects, by the slots of their keys. Copying
// freezes it.
struct InstanceRecords {
  // A key outlasts its instance until the events that were looked up with it have been handled.
  static constexpr uint8_t kExists = 1;
  static constexpr uint8_t kHasEnded = 2;  // on_end() has been called.

  uint8_t flags_of(uint32_t slot) const { return slot < flags.capacity() ? flags[slot] : 0; }
  uint32_t untriggered_of(uint32_t slot) const {
    return slot < untriggered.capacity() ? untriggered[slot] : 0;
  }
  size_t bytes() const {
    return keys.bytes() + flags.bytes() + untriggered.bytes() + uses.bytes() + timers.bytes() +
           alarms.bytes();
  }

  KeyTable keys;
  PagedArray<uint8_t> flags;
  // The rest takes no memory unless the element uses it.
  PagedArray<uint32_t> untriggered;  // Events since on_trigger() was last called.
  UseOrder uses;
  TimerTable timers;
  TimerTable alarms;
  Timestamp watermark = kNoWatermark;
};

// One worker's instances of an element, and their stored form.
class Instances {
 public:
  // The spec outlives it.
  explicit Instances(const ElementSpec& spec) : objects(spec.state), spec_(spec) {}

  size_t size() const { return size_; }
  bool exists(uint32_t slot) const {
    return (records.flags_of(slot) & InstanceRecords::kExists) != 0;
  }
  bool expires() const {
    return spec_.policy.idle_limit.count() > 0 || spec_.policy.instance_limit > 0;
  }

  // Requires: the slot has a key and no instance.
  void* create(uint32_t slot);
  void destroy(uint32_t slot);
  // Frees the keys of those that were destroyed, and not made again.
  void release_keys();

  FrozenState freeze();
  // Returns the events that were on their way round a cycle, as parcels. Throws SqlError if the
  // element has changed in a way that would lose some of its state.
  std::vector<Buffer> restore(const StateImage& image, size_t index, size_t count, Timestamp now);

  InstanceRecords records;
  ObjectStore objects;

 private:
  class Restorer;

  const ElementSpec& spec_;
  size_t size_ = 0;
  std::vector<uint32_t> destroyed_;
};

}  // namespace weir
