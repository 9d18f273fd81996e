#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace weir {

// From the hashes of keys to their slots. An extendible hash: it grows by splitting one segment, so
// no insertion waits for a rehash of the whole. Within a segment, probing is linear and wraps.
class KeyIndex {
  struct Place;

 public:
  static constexpr uint32_t kSegmentBits = 12;
  static constexpr uint32_t kSegmentEntries = 1U << kSegmentBits;

  struct Entry {
    uint32_t hash;
    uint32_t slot_plus_one;  // 0 if the entry is empty.
  };

  // Before all else.
  void open();
  bool is_open() const { return !segments_.empty(); }
  size_t bytes() const;

  // Where probing for each hash starts. The entry after that can be read too, though it is always
  // empty at a segment's end. It lasts until the index changes.
  struct Homes {
    const Entry* of(uint32_t hash) const {
      return directory[uint64_t{hash} >> shift].entries + hash % kSegmentEntries;
    }

    const Place* directory;
    uint64_t shift;
  };
  Homes homes() const { return {directory_.data(), shift_}; }

  // The first entry with this hash whose slot `is_wanted`, or else the empty one that ends the
  // search.
  template <typename IsWanted>
  Entry& probe(uint32_t hash, IsWanted is_wanted) const {
    Entry* entries = place_of(hash).entries;
    for (uint32_t at = hash;; ++at) {
      Entry& entry = entries[at % kSegmentEntries];
      if (entry.slot_plus_one == 0 || (entry.hash == hash && is_wanted(entry.slot_plus_one - 1)))
        return entry;
    }
  }

  // Makes sure that the hash's segment takes another entry. Throws RunError if it cannot.
  void make_room(uint32_t hash) {
    while (segments_[place_of(hash).segment].count >= kSegmentEntries / 2) [[unlikely]]
      split(hash);
  }
  // Requires: `empty` is what probe() gave after make_room().
  void fill(Entry& empty, uint32_t hash, uint32_t slot) {
    empty = {hash, slot + 1};
    ++segments_[place_of(hash).segment].count;
  }
  void erase(uint32_t hash, uint32_t slot);
  // Keeps the segments.
  void clear();

 private:
  struct FreePage {
    void operator()(Entry* entries) const { ::operator delete(entries); }
  };
  struct Segment {
    std::unique_ptr<Entry, FreePage> entries;
    uint32_t depth;  // How many leading hash bits its keys share.
    uint32_t count;
  };
  struct Place {
    Entry* entries;
    size_t segment;
  };

  const Place& place_of(uint32_t hash) const { return directory_[uint64_t{hash} >> shift_]; }
  Place add_segment(uint32_t depth);
  void split(uint32_t hash);

  std::vector<Place> directory_;  // By a hash's leading bits.
  uint64_t shift_ = 32;           // What leaves those.
  std::vector<Segment> segments_;
};

}  // namespace weir
