#pragma once

#include <algorithm>
#include <bit>
#include <string_view>
#include <vector>

#include "expr/aggregate_function.h"
#include "state/page_table.h"

namespace weir {

// Byte strings of any length, addressed by number. Copying freezes it, as with a PageTable.
//
// A blob takes the next power of two, so appending is cheap and freed room is always reusable.
class BlobHeap final : public BlobStore {
 public:
  std::string_view read(Blob blob) const override {
    if (blob.size == 0) return "";
    const int size_class = class_of(blob.size);
    const auto [run, offset] = locate(size_class, blob.address);
    const std::byte* page = classes_[size_class].runs.pages()[run];
    return {reinterpret_cast<const char*>(page) + offset, blob.size};
  }
  // `bytes` may be another blob of this heap.
  void append(Blob& blob, std::string_view bytes) override;
  void clear(Blob& blob) override;

  size_t bytes() const { return bytes_; }

 private:
  // The places of one size. Small ones share a run of memory, and a large one has its own.
  struct SizeClass {
    PageTable runs;  // A run is both an element and a page.
    PagedStack<uint64_t> free;
    uint64_t used = 0;
  };

  static constexpr int kSmallestBits = 4;
  static constexpr int kRunBits = 14;

  // A class is the base-two logarithm of its places' size.
  static int class_of(uint64_t size) {
    return std::max<int>(std::bit_width(size - 1), kSmallestBits);
  }
  static int run_bits(int size_class) { return std::max(size_class, kRunBits); }

  struct Location {
    size_t run;
    size_t offset;
  };

  static Location locate(int size_class, uint64_t address) {
    const int bits = run_bits(size_class);
    return {address >> bits, address & ((uint64_t{1} << bits) - 1)};
  }

  uint64_t allocate(int size_class);
  char* edit(int size_class, uint64_t address);

  std::vector<SizeClass> classes_;
  size_t bytes_ = 0;
};

}  // namespace weir
