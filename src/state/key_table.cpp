#include "state/key_table.h"

#include <algorithm>

#include "base/assert.h"
#include "base/hash.h"
#include "base/wide_bytes.h"

namespace weir {
namespace {

uint64_t fold_multiply(uint64_t a, uint64_t b) {
  const UInt128 product = UInt128{a} * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Requires: `a` is at least a word long, and `b` is as long.
bool are_equal(std::string_view a, const char* b) {
  const auto difference = [&](size_t at) {
    return load_unaligned<uint64_t>(a.data() + at) ^ load_unaligned<uint64_t>(b + at);
  };
  if (a.size() > 32) return std::memcmp(a.data(), b, a.size()) == 0;
  const size_t last = a.size() - 8;
  return (difference(0) | difference(std::min<size_t>(8, last)) |
          difference(std::min<size_t>(16, last)) | difference(last)) == 0;
}

// For this index only: it is never stored or routed by.
[[gnu::always_inline]] inline uint32_t hash_of(const StringView& key) {
  if (!key.is_inline()) return stable_hash(key.view()) >> 32;
  return fold_multiply(key.head() * 0x9E3779B97F4A7C15 ^ key.tail(), 0xBF58476D1CE4E5B9) >> 16;
}

}  // namespace

KeyTable::KeyTable() {
  // A look-up reads slot 0 in place of none.
  keys_.push({kFreeHead, 0});
  keys_.pop();
  index_.open();
}

size_t KeyTable::bytes() const {
  return keys_.bytes() + free_slots_.bytes() + long_keys_.bytes() + index_.bytes() +
         changes_.bytes();
}

std::string_view KeyTable::key(uint32_t slot) const {
  const StoredKey& stored = keys_[slot];
  const auto size = static_cast<uint32_t>(stored.head);
  if (size > StringView::kInlineBytes) return long_keys_.read({stored.tail, size});
  return {reinterpret_cast<const char*>(&stored) + sizeof size, size};
}

inline bool KeyTable::holds(uint32_t slot, const StringView& wanted) const {
  const StoredKey& stored = keys_[slot];
  if (stored.head != wanted.head()) return false;
  return wanted.is_inline()
             ? stored.tail == wanted.tail()
             : are_equal(long_keys_.read({stored.tail, wanted.size()}), wanted.data());
}

// Some keys on their way through a look-up.
struct KeyTable::Group {
  static constexpr size_t kMostKeys = 64;

  // Lists the keys whose guess is not plainly right, with no branch. Long keys are among them.
  std::span<uint8_t> find_doubts(uint8_t* doubtful) const {
    const StringView* const wanted = keys.data();
    const uint32_t* const guesses = slots;
    size_t doubts = 0;
    for (size_t i = 0, count = keys.size(); i < count; ++i) {
      const uint64_t difference =
          (stored[i]->head ^ wanted[i].head()) | (stored[i]->tail ^ wanted[i].tail());
      doubtful[doubts] = i;
      doubts += (difference != 0) | (guesses[i] == kNoSlot) | !wanted[i].is_inline();
    }
    return {doubtful, doubts};
  }

  std::span<const StringView> keys;
  uint32_t* slots;  // A guess for each, which may be kNoSlot or another key's.
  uint32_t hashes[kMostKeys];
  const KeyIndex::Entry* homes[kMostKeys];
  const StoredKey* stored[kMostKeys];  // Of each guess. Adding a key may leave it behind.
};

// Each stage starts the loads that the next needs, so that cache misses overlap.
template <typename Settle>
void KeyTable::look_up(std::span<const StringView> keys, std::vector<uint32_t>& slots,
                       Settle settle) const {
  WEIR_ASSERT(index_.is_open());
  slots.resize(keys.size());
  Group group;
  for (size_t first = 0; first < keys.size(); first += Group::kMostKeys) {
    const size_t count = std::min(Group::kMostKeys, keys.size() - first);
    const StringView* wanted = &keys[first];
    uint32_t* found = &slots[first];
    // Another core may have just written the keys.
    for (size_t i = 0; i < count; i += 64 / sizeof(StringView))
      __builtin_prefetch(wanted + i + Group::kMostKeys);
    const KeyIndex::Homes homes = index_.homes();
    for (size_t i = 0; i < count; ++i) {
      const uint32_t hash = group.hashes[i] = hash_of(wanted[i]);
      __builtin_prefetch(group.homes[i] = homes.of(hash));
    }
    // Most keys are at home or just after it. Choosing between the two needs no branch.
    const auto stored = keys_.reader();
    for (size_t i = 0; i < count; ++i) {
      const KeyIndex::Entry* home = group.homes[i];
      const KeyIndex::Entry entry = home[home->hash != group.hashes[i]];
      const uint32_t number = entry.slot_plus_one & -uint32_t{entry.hash == group.hashes[i]};
      found[i] = number - 1;
      __builtin_prefetch(group.stored[i] = &stored[number - (number != 0)]);
    }
    group.keys = {wanted, count};
    group.slots = found;
    settle(group);
  }
}

void KeyTable::find_or_add(std::span<const StringView> keys, std::vector<uint32_t>& slots) {
  find_or_add_quietly(keys, slots);
  if (changes_.are_known()) changes_.note_changes(slots, slot_limit());
}

void KeyTable::find_or_add_quietly(std::span<const StringView> keys, std::vector<uint32_t>& slots) {
  changes_.review(size_);
  look_up(keys, slots, [&](const Group& group) {
    for (const uint32_t guess :
         std::span(group.slots, long_keys_.bytes() > 0 ? group.keys.size() : 0)) {
      if (guess != kNoSlot) __builtin_prefetch(key(guess).data());
    }
    uint8_t doubtful[Group::kMostKeys];
    for (const uint8_t i : group.find_doubts(doubtful)) {
      const bool is_long_hit = !group.keys[i].is_inline() && group.slots[i] != kNoSlot &&
                               holds(group.slots[i], group.keys[i]);
      if (!is_long_hit) group.slots[i] = find_or_add(group.keys[i], group.hashes[i]);
    }
  });
}

// Hits and misses may come in any mix, so the plain ones of both kinds take no branch.
void KeyTable::find(std::span<const StringView> keys, std::vector<uint32_t>& slots) const {
  look_up(keys, slots, [&](const Group& group) {
    uint8_t doubtful[Group::kMostKeys];
    size_t doubts = 0;
    for (size_t i = 0; i < group.keys.size(); ++i) {
      const StringView& key = group.keys[i];
      const uint32_t guess = group.slots[i];
      const StoredKey& stored = *group.stored[i];
      const bool is_hit = (guess != kNoSlot) & key.is_inline() & (stored.head == key.head()) &
                          (stored.tail == key.tail());
      const bool wraps = (group.hashes[i] + 1) % KeyIndex::kSegmentEntries == 0;
      const KeyIndex::Entry* home = group.homes[i];
      const bool is_miss = (home[0].slot_plus_one == 0) |
                           ((guess == kNoSlot) & (home[1].slot_plus_one == 0) & !wraps);
      group.slots[i] = is_hit ? guess : kNoSlot;
      doubtful[doubts] = i;
      doubts += !(is_hit | is_miss);
    }
    for (const uint8_t i : std::span(doubtful, doubts)) {
      group.slots[i] = find(group.keys[i], group.hashes[i]);
    }
  });
}

uint32_t KeyTable::find(const StringView& key, uint32_t hash) const {
  return index_.probe(hash, [&](uint32_t slot) { return holds(slot, key); }).slot_plus_one - 1;
}

uint32_t KeyTable::find_or_add(const StringView& key, uint32_t hash) {
  index_.make_room(hash);
  KeyIndex::Entry& entry = index_.probe(hash, [&](uint32_t slot) { return holds(slot, key); });
  if (entry.slot_plus_one != 0) return entry.slot_plus_one - 1;
  const uint32_t slot = store(key);
  index_.fill(entry, hash, slot);
  if (changes_.are_known()) changes_.note_addition(slot);
  return slot;
}

inline uint32_t KeyTable::store(const StringView& key) {
  StoredKey stored{key.head(), key.tail()};
  if (!key.is_inline()) {
    Blob blob;
    long_keys_.append(blob, key.view());
    stored.tail = blob.address;
  }
  ++size_;
  if (free_slots_.empty()) {
    keys_.push(stored);
    return keys_.size() - 1;
  }
  const uint32_t slot = free_slots_.pop();
  keys_.edit(slot) = stored;
  return slot;
}

inline uint32_t KeyTable::hash_in(uint32_t slot) const {
  const StoredKey& stored = keys_[slot];
  const bool is_inline = static_cast<uint32_t>(stored.head) <= StringView::kInlineBytes;
  return hash_of(is_inline ? StringView::from_words(stored.head, stored.tail)
                           : StringView(key(slot)));
}

inline void KeyTable::erase(uint32_t slot, uint32_t hash) {
  if (changes_.are_known()) changes_.note_erasure(slot, key(slot));
  index_.erase(hash, slot);
  const StoredKey stored = std::exchange(keys_.edit(slot), {kFreeHead, 0});
  if (const auto size = static_cast<uint32_t>(stored.head); size > StringView::kInlineBytes) {
    Blob blob{stored.tail, size};
    long_keys_.clear(blob);
  }
  free_slots_.push(slot);
  --size_;
}

void KeyTable::erase(uint32_t slot) { erase(slot, hash_in(slot)); }

void KeyTable::erase(Slots slots) {
  uint32_t hashes[Group::kMostKeys];
  while (!slots.empty()) {
    const Slots some = slots.first(std::min(slots.size(), Group::kMostKeys));
    slots = slots.subspan(some.size());
    for (size_t i = 0; i < some.size(); ++i) {
      if (i < slots.size()) __builtin_prefetch(&keys_[slots[i]]);
      hashes[i] = hash_in(some[i]);
      __builtin_prefetch(index_.homes().of(hashes[i]));
    }
    for (size_t i = 0; i < some.size(); ++i) erase(some[i], hashes[i]);
  }
}

void KeyTable::clear() {
  keys_.clear();
  free_slots_ = {};
  long_keys_ = {};
  size_ = 0;
  changes_ = {};
  index_.clear();
}

std::shared_ptr<const ChangedKeys> KeyTable::take_changes() {
  changes_.review(size_);
  auto taken = std::make_shared<const ChangedKeys>(std::exchange<ChangedKeys>(changes_, {}));
  changes_.are_known_ = true;
  return taken;
}

ColumnPtr KeyTable::keys(Slots slots) const {
  auto column = Column::make(Type::bytes(), slots.size());
  StringView* out = column->mutable_values<StringView>().data();
  for (size_t i = 0; i < slots.size(); ++i) {
    const StoredKey& stored = keys_[slots[i]];
    out[i] = StringView::from_words(stored.head, stored.tail);
    if (!out[i].is_inline()) out[i] = column->mutable_text().copy(key(slots[i]));
  }
  return column;
}

}  // namespace weir
