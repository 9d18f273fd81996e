#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "data/column.h"
#include "state/blob_heap.h"
#include "state/changed_keys.h"
#include "state/key_index.h"
#include "state/page_table.h"

namespace weir {

// Numbers that each stand for one key.
using Slots = std::span<const uint32_t>;
constexpr uint32_t kNoSlot = UINT32_MAX;

// Gives each key a small number, its slot, by which the rest of its state is found in arrays.
// Slots of erased keys are used again. Copying freezes it, as with a PageTable; the copy gives the
// keys of slots, but cannot look one up.
class KeyTable {
 public:
  KeyTable();

  // Sets slots[i] to the slot of keys[i], adding the keys that are new. All count as changed.
  void find_or_add(std::span<const StringView> keys, std::vector<uint32_t>& slots);
  // The same, but only the new ones do.
  void find_or_add_quietly(std::span<const StringView> keys, std::vector<uint32_t>& slots);
  // The same, but a key that is not there gets kNoSlot.
  void find(std::span<const StringView> keys, std::vector<uint32_t>& slots) const;
  void erase(uint32_t slot);
  // Quicker than one at a time.
  void erase(Slots slots);
  // Keeps the memory. The next freeze does not know what has changed.
  void clear();

  // The state of that key is not what it was at the last freeze.
  void note_change(uint32_t slot) {
    if (changes_.are_known()) changes_.note_change(slot);
  }
  // For each freeze, to pass to save_keys(). Until it is first called, nothing is noted.
  std::shared_ptr<const ChangedKeys> take_changes();

  size_t size() const { return size_; }
  // Every slot is below this.
  size_t slot_limit() const { return keys_.size(); }
  bool is_used(uint32_t slot) const { return keys_[slot].head != kFreeHead; }
  size_t bytes() const;

  // Valid until the table changes.
  std::string_view key(uint32_t slot) const;
  // A BYTES column that owns its bytes.
  ColumnPtr keys(Slots slots) const;

 private:
  static constexpr uint64_t kFreeHead = ~uint64_t{0};

  // A StringView whose pointer, if it is long, is an address in `long_keys_`.
  struct StoredKey {
    uint64_t head;
    uint64_t tail;
  };
  struct Group;

  bool holds(uint32_t slot, const StringView& key) const;
  template <typename Settle>
  void look_up(std::span<const StringView> keys, std::vector<uint32_t>& slots, Settle settle) const;
  uint32_t find(const StringView& key, uint32_t hash) const;
  uint32_t find_or_add(const StringView& key, uint32_t hash);
  uint32_t store(const StringView& key);
  uint32_t hash_in(uint32_t slot) const;
  void erase(uint32_t slot, uint32_t hash);

  PagedStack<StoredKey> keys_;
  Unfrozen<PagedStack<uint32_t>> free_slots_;
  BlobHeap long_keys_;
  size_t size_ = 0;
  Unfrozen<ChangedKeys> changes_;
  Unfrozen<KeyIndex> index_;
};

}  // namespace weir
