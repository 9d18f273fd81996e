#include "operators/window/slice_store.h"

#include <algorithm>

#include "data/column_ops.h"

namespace weir {
namespace {

Batch saved_entries(const KeyTable& keys, const AggregateColumns& states, Slots slots, Cells cells,
                    Timestamp time) {
  Batch batch{slots.size(), {keys.keys(slots), int64_column(Type::bigint(), time, slots.size())}};
  states.append_saved(cells, batch.columns);
  return batch;
}

struct FrozenSlices {
  void save(StateWriter& out) const {
    for (const auto& chunk : ledger.chunks) {
      for (const auto& entry : *chunk) {
        if (entry) save(*entry, out);
      }
    }
  }

  // A slice never loses a key, so none is erased.
  void save(const SliceLedger::Entry& entry, StateWriter& out) const {
    const bool has_changed = ledger.has_changed(entry);
    const bool is_kept = !ledger.is_new(entry) && (!has_changed || changed->are_known()) &&
                         out.keep(entry.slice.serial());
    if (is_kept && !has_changed) return;
    SliceEntries some;
    for (size_t cursor = 0; entry.slice.read(cursor, some);) {
      if (is_kept) drop_unchanged(some);
      out.add_rows(saved_entries(keys, states, some.slots, some.cells, grid.start_of(entry.number)),
                   entry.slice.serial());
    }
  }

  void drop_unchanged(SliceEntries& entries) const {
    size_t count = 0;
    for (size_t i = 0; i < entries.slots.size(); ++i) {
      entries.slots[count] = entries.slots[i];
      entries.cells[count] = entries.cells[i];
      count += changed->contains(entries.slots[count]);
    }
    entries.slots.resize(count);
    entries.cells.resize(count);
  }

  KeyTable keys;
  std::shared_ptr<const ChangedKeys> changed;
  AggregateColumns states;
  SliceLedger::Frozen ledger;
  SliceGrid grid;
};

}  // namespace

void SliceStore::add(const Batch& batch, KeyedInput input, std::span<const int64_t> slices) {
  keys_.find_or_add(batch.columns[WindowShape::kKeyColumn]->values<StringView>(), row_slots_);
  row_cells_.resize(batch.rows);
  const uint32_t* slots = row_slots_.data();
  uint32_t* cells = row_cells_.data();
  std::vector<int64_t> crowded;
  for (size_t row = 0; row < slices.size(); ++row) {
    const SliceCache::Entry& cached = cache_[slices[row]];
    if (cached.number != slices[row] || !cached.marker.mark(slots[row], cells[row])) [[unlikely]]
      cells[row] = find_cell(slices[row], slots[row], crowded);
  }
  states_.reserve(cells_.cell_limit());
  if (input == KeyedInput::Rows) {
    states_.update(row_cells_, batch);
  } else {
    states_.merge_saved(row_cells_, batch);
  }
  for (const int64_t number : crowded) {
    densify(open_.at(number));
    cache_[number] = {};
  }
}

[[gnu::noinline]] uint32_t SliceStore::find_cell(int64_t number, uint32_t slot,
                                                 std::vector<int64_t>& crowded) {
  SliceCache::Entry& cached = cache_[number];
  const bool is_new = cached.number != number;
  if (is_new) cached = {number, &open_slice(number)};
  Slice& slice = *cached.slice;
  const size_t reach = slice.dense_reach();
  const uint32_t cell = slice.cell_of(slot, cells_);
  if (is_new || slice.dense_reach() != reach) cached.marker = slice.marker();
  if (slice.is_crowded(keys_.slot_limit()) && (crowded.empty() || crowded.back() != number))
    crowded.push_back(number);
  return cell;
}

// A slice is likely to fill as the one before it did.
Slice& SliceStore::open_slice(int64_t number) {
  if (ledger_) unrecorded_.insert(number);
  const auto next = open_.lower_bound(number);
  if (next != open_.end() && next->first == number) return next->second;
  const bool follows = next != open_.begin() && std::prev(next)->first == number - 1;
  const bool dense = follows && std::prev(next)->second.is_well_filled(keys_.slot_limit());
  return open_.try_emplace(next, number, dense, serials_++)->second;
}

void SliceStore::densify(Slice& slice) {
  if (!slice.is_dense()) move_entries(slice, std::exchange(slice, Slice(true, slice.serial())));
}

// The sum is saved as a new slice, since its keys have changed without a row of theirs.
void SliceStore::absorb(Slice& into, const Slice& from) {
  if (!ledger_) return move_entries(into, from);
  ledger_->forget(from);
  const int64_t number = ledger_->forget(into).value();
  move_entries(into, from);
  into.set_serial(serials_++);
  ledger_->record(number, into);
}

void SliceStore::move_entries(Slice& into, const Slice& from) {
  for (size_t cursor = 0; from.read(cursor, entries_);) {
    for (uint32_t& slot : entries_.slots) slot = into.cell_of(slot, cells_);
    states_.reserve(cells_.cell_limit());
    states_.merge(entries_.slots, states_, entries_.cells);
    states_.clear(entries_.cells);
  }
  from.give_back_cells(cells_);
}

void SliceStore::release(const Slice& slice) {
  if (ledger_) ledger_->forget(slice);
  for (size_t cursor = 0; slice.read_runs(cursor, entries_);) {
    states_.clear(entries_.cell_runs());
  }
  slice.give_back_cells(cells_);
}

std::optional<int64_t> SliceStore::earliest() const {
  return open_.empty() ? std::nullopt : std::optional(open_.begin()->first);
}

std::optional<SliceStore::Numbered> SliceStore::take_before(int64_t end) {
  if (open_.empty() || open_.begin()->first >= end) return std::nullopt;
  auto node = open_.extract(open_.begin());
  cache_[node.key()] = {};
  if (unrecorded_.erase(node.key()) > 0) ledger_->record(node.key(), node.mapped());
  return Numbered{node.key(), std::move(node.mapped())};
}

void SliceStore::visit_open(const std::function<void(int64_t, const Slice&)>& visit) const {
  for (const auto& [number, slice] : open_) visit(number, slice);
}

bool SliceStore::sweep(const VisitSlices& visit_taken) {
  constexpr size_t kSlotsPerCall = 4096;
  if (held_slots_.empty()) {
    // Waiting until the keys have grown by half spreads the search over the keys that caused it.
    if (keys_.size() < keys_after_sweep_ + keys_after_sweep_ / 2 + kSlotsPerCall) return false;
    held_slots_.resize(keys_.slot_limit() / 64 + 1);
    const auto mark = [&](int64_t, const Slice& slice) {
      slice.visit_slots([&](size_t word, uint64_t bits) { held_slots_[word] |= bits; });
    };
    visit_open(mark);
    visit_taken(mark);
    sweep_cursor_ = keys_.slot_limit();
  }
  // Going down leaves the lowest slots to be used first, which keeps dense slices short.
  const size_t stop = sweep_cursor_ - std::min(sweep_cursor_, kSlotsPerCall);
  std::vector<uint32_t>& unheld = row_slots_;
  unheld.resize(kSlotsPerCall);
  size_t count = 0;
  while (sweep_cursor_ > stop) {
    const uint32_t slot = unheld[count] = --sweep_cursor_;
    count += !(held_slots_[slot / 64] >> (slot % 64) & 1) & keys_.is_used(slot);
  }
  keys_.erase(Slots(unheld).first(count));
  if (sweep_cursor_ == 0) {
    held_slots_.clear();
    keys_after_sweep_ = keys_.size();
  }
  return true;
}

void SliceStore::forget_keys() {
  keys_.clear();
  keys_after_sweep_ = 0;
}

Batch SliceStore::save(Slots slots, Cells cells, Timestamp time) const {
  return saved_entries(keys_, states_, slots, cells, time);
}

FrozenState SliceStore::freeze(const SliceGrid& grid, const VisitSlices& visit_taken) {
  const auto record = [&](int64_t number, const Slice& slice) { ledger_->record(number, slice); };
  if (!ledger_) {
    ledger_.emplace();
    visit_open(record);
    visit_taken(record);
  }
  for (const int64_t number : std::exchange(unrecorded_, {})) record(number, open_.at(number));
  cache_ = {};  // So that open_slice() sees which slices get rows.
  const std::shared_ptr<const FrozenSlices> frozen(
      new FrozenSlices{keys_, keys_.take_changes(), states_, ledger_->freeze(), grid});
  return [frozen](StateWriter& out) { frozen->save(out); };
}

// Slices' own tables are estimated from their cells, since there may be very many slices.
size_t SliceStore::bytes() const {
  return keys_.bytes() + cells_.bytes() + states_.bytes() + open_.size() * sizeof(Slice) +
         cells_.in_use() / 2;
}

}  // namespace weir
