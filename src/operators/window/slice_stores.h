#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "operators/window/window_assembler.h"

namespace weir {

// Where a window aggregate keeps its slices: nearly always in one store, whose keys they share.
//
// But tumbling windows of more keys than the caches hold get a store each, while most keys of one
// are not in the next. Its keys and states then lie in the order of their arrival, and are all
// forgotten at once. In a shared store each would be scattered among other windows', and be erased
// with another cache miss.
class SliceStores {
 public:
  struct Part {
    Part(const WindowShape& shape, const SliceGrid& grid, uint64_t first_serial);

    SliceStore store;
    std::unique_ptr<WindowAssembler> assembler;
  };
  struct NextWindow {
    int64_t end;
    Part* part;
  };

  // The shape and the grid outlive it. A window of `many_keys` counts as too large to share.
  SliceStores(const WindowShape& shape, const SliceGrid& grid, size_t many_keys);

  // As SliceStore's and WindowAssembler's.
  void add(const Batch& batch, KeyedInput input, std::span<const int64_t> slices);
  int64_t slice_for_late_row(int64_t slice, int64_t closed) const;
  std::optional<NextWindow> next_window(int64_t after) const;
  // Frees what only that window needed, which had that many keys. Call until it returns true.
  // Sweeping out keys is a waste if `is_last`.
  bool finish(NextWindow window, size_t keys, bool is_last);

  size_t bytes() const;
  FrozenState freeze();
  uint64_t arrivals() const;
  void skip_arrivals_to(uint64_t arrivals);

 private:
  void add_to_shared(const Batch& batch, KeyedInput input, std::span<const int64_t> slices);
  bool keys_recur(const KeyTable& keys);
  bool has_own_part(int64_t slice) const;
  Part& part_for(int64_t slice);
  Part& add_part();

  const WindowShape& shape_;
  const SliceGrid& grid_;
  size_t many_keys_;
  bool is_split_ = false;  // New slices get parts of their own.
  std::optional<size_t> last_window_keys_;
  size_t keys_at_opening_ = 0;  // Of the shared store, when its newest slice was opened.
  ColumnPtr sampled_keys_;      // Of the last window that had a store to itself.
  std::vector<std::unique_ptr<Part>> parts_;  // The first takes what has none of its own.
  uint64_t parts_made_ = 0;
};

}  // namespace weir
