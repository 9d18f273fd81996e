#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "operators/window/slice_grid.h"
#include "operators/window/slice_ledger.h"
#include "operators/window/window_shape.h"
#include "state/key_table.h"
#include "state/slice.h"
#include "state/snapshot.h"

namespace weir {

// The keys of a sliced window aggregate, the states of all its slices, and the slices that are
// still open to rows.
//
// A slice that is taken out keeps its states here until it is released.
class SliceStore {
 public:
  struct Numbered {
    int64_t number;
    Slice slice;
  };
  using VisitSlices = std::function<void(const std::function<void(int64_t, const Slice&)>&)>;

  // Its slices are numbered from `first_serial` on.
  explicit SliceStore(const WindowShape& shape, uint64_t first_serial = 0)
      : states_(shape.aggregates), serials_(first_serial) {}

  // Adds row i of a keyed batch to slice slices[i].
  void add(const Batch& batch, KeyedInput input, std::span<const int64_t> slices);

  bool is_open(int64_t number) const { return open_.contains(number); }
  // The number of the earliest open slice.
  std::optional<int64_t> earliest() const;
  // Takes the earliest open slice out, if its number is below `end`.
  std::optional<Numbered> take_before(int64_t end);
  void visit_open(const std::function<void(int64_t, const Slice&)>& visit) const;

  // Adds `from` to `into`, and releases it. Requires: both are taken out.
  void absorb(Slice& into, const Slice& from);
  void release(const Slice& slice);

  // Forgets some keys that no slice holds, if enough may have gathered to be worth the search.
  // `visit_taken` visits the slices taken out. Call until false, with no add() in between.
  bool sweep(const VisitSlices& visit_taken);
  // Keeps their memory. Requires: every slice has been released.
  void forget_keys();

  // Some of a slice's entries as keyed rows with saved states.
  Batch save(Slots slots, Cells cells, Timestamp time) const;
  // Saves each slice in such rows, as the table with its serial.
  FrozenState freeze(const SliceGrid& grid, const VisitSlices& visit_taken);

  const KeyTable& keys() const { return keys_; }
  const AggregateColumns& states() const { return states_; }
  AggregateColumns& states() { return states_; }
  size_t open_slices() const { return open_.size(); }
  size_t cell_limit() const { return cells_.cell_limit(); }
  size_t cells_in_use() const { return cells_.in_use(); }
  size_t bytes() const;

 private:
  // Finds recently used slices without a search.
  struct SliceCache {
    struct Entry {
      int64_t number = -1;
      Slice* slice = nullptr;
      Slice::Marker marker;
    };
    Entry& operator[](int64_t number) {
      return entries[static_cast<size_t>(number) % entries.size()];
    }
    std::array<Entry, 256> entries;
  };

  uint32_t find_cell(int64_t number, uint32_t slot, std::vector<int64_t>& crowded);
  Slice& open_slice(int64_t number);
  void densify(Slice& slice);
  void move_entries(Slice& into, const Slice& from);

  KeyTable keys_;
  CellPool cells_;
  AggregateColumns states_;
  std::map<int64_t, Slice> open_;
  SliceCache cache_;

  uint64_t serials_;
  std::optional<SliceLedger> ledger_;  // From the first freeze on.
  std::set<int64_t> unrecorded_;       // The open slices that it lacks the last rows of.

  size_t keys_after_sweep_ = 0;
  std::vector<uint64_t> held_slots_;  // While sweeping.
  size_t sweep_cursor_ = 0;

  std::vector<uint32_t> row_slots_;
  std::vector<uint32_t> row_cells_;
  SliceEntries entries_;
};

}  // namespace weir
