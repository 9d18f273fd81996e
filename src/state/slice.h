#pragma once

#include <cstdint>
#include <vector>

#include "expr/aggregate_function.h"
#include "state/page_table.h"

namespace weir {

// Hands out cells, in runs of 64 or one by one.
class CellPool {
 public:
  static constexpr uint32_t kRun = 64;

  // The first cell of a run. Throws RunError when there are no more.
  uint32_t take_run();
  uint32_t take_cell();
  // Both require: the states are empty again.
  void give_back_run(uint32_t first_cell) { free_runs_.push(first_cell); }
  void give_back_cell(uint32_t cell) { free_cells_.push(cell); }

  // Every cell is below this.
  size_t cell_limit() const { return limit_; }
  size_t in_use() const { return limit_ - free_runs_.size() * kRun - free_cells_.size(); }
  size_t bytes() const { return free_runs_.bytes() + free_cells_.bytes(); }

 private:
  PagedStack<uint32_t> free_runs_;
  PagedStack<uint32_t> free_cells_;
  size_t limit_ = 0;
};

// Some keys of a slice: slots[i] has its state in cells[i].
struct SliceEntries {
  std::vector<uint32_t> slots;
  std::vector<uint32_t> cells;
  uint32_t run = 1;  // If more, each stands for that many slots and cells, some of them absent.

  CellRuns slot_runs() const { return {slots, run}; }
  CellRuns cell_runs() const { return {cells, run}; }
};

// The keys that have rows in one span of time, each with its cell.
//
// A dense slice gives every 64 slots a run of cells and a word of presence bits, so adding a row
// takes no search and no branch. A sparse one is a hash table, for when few of the operator's
// keys are present. Copying freezes it, as with a PageTable.
class Slice {
  struct Block;

 public:
  explicit Slice(bool dense, uint64_t serial = 0) : dense_(dense), serial_(serial) {}

  // The owner's name for it.
  uint64_t serial() const { return serial_; }
  void set_serial(uint64_t serial) { serial_ = serial; }
  bool is_dense() const { return dense_; }
  // How many slots it has room for as a dense slice.
  size_t dense_reach() const { return blocks_.capacity() * CellPool::kRun; }
  // Whether it is sparse, but has been given enough rows and keys to be better dense.
  bool is_crowded(size_t slot_limit) const {
    return sparse_rows_ >= CellPool::kRun &&
           slot_limit <= sparse_size_ * kMostSlotsPerKey + 4 * size_t{CellPool::kRun};
  }
  // Whether it is dense and has enough keys that a slice like it should start so.
  bool is_well_filled(size_t slot_limit) const;

  // The slot's cell, which is added if the slot has none.
  uint32_t cell_of(uint32_t slot, CellPool& pool);

  // Does what cell_of() does where that takes no search and no new run. It lasts until the slice is
  // copied or assigned to, or its dense_reach() grows.
  class Marker {
   public:
    bool mark(uint32_t slot, uint32_t& cell) const {
      if (slot / CellPool::kRun >= blocks_.capacity) return false;
      Block& block = blocks_[slot / CellPool::kRun];
      // A write would hold up the next row of that block.
      if (block.present != ~uint64_t{0}) {
        if (block.present == 0) return false;
        block.present |= uint64_t{1} << (slot % CellPool::kRun);
      }
      cell = block.first_cell + slot % CellPool::kRun;
      return true;
    }

   private:
    friend class Slice;
    PagedArray<Block>::Editor blocks_;
  };
  Marker marker() {
    Marker marker;
    marker.blocks_ = blocks_.edit_all();
    return marker;
  }

  // Fills `entries` with the next few thousand keys, and returns whether there were any.
  // `cursor` starts at 0.
  bool read(size_t& cursor, SliceEntries& entries) const;
  // The same, but a dense slice gives whole runs, whose absent slots have empty states.
  bool read_runs(size_t& cursor, SliceEntries& entries) const;

  // Calls visit(word, bits) to give every slot present once, as bit slot % 64 of word slot / 64.
  template <typename Visit>
  void visit_slots(Visit visit) const {
    for (size_t i = 0; i < blocks_.capacity(); ++i) {
      if (blocks_[i].present != 0) visit(i, blocks_[i].present);
    }
    for (size_t i = 0; i < table_.capacity(); ++i) {
      const uint32_t slot = table_[i].slot_plus_one - 1;
      if (slot != UINT32_MAX) visit(slot / 64, uint64_t{1} << (slot % 64));
    }
  }

  void give_back_cells(CellPool& pool) const;

 private:
  static constexpr size_t kMostSlotsPerKey = 16;

  struct Block {
    uint64_t present;
    uint32_t first_cell;
  };
  struct Entry {
    uint32_t slot_plus_one;  // 0 if the entry is empty.
    uint32_t cell;
  };

  uint32_t sparse_cell_of(uint32_t slot, CellPool& pool);
  size_t find_entry(uint32_t slot) const;

  bool dense_;
  uint64_t serial_;
  PagedArray<Block> blocks_;
  PagedArray<Entry> table_;
  size_t sparse_size_ = 0;
  size_t sparse_rows_ = 0;
};

}  // namespace weir
