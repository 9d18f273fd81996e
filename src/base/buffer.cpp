#include "base/buffer.h"

#include <cstring>

namespace weir {

// The allocator's per-thread size classes are the pool: programs link mimalloc.
Buffer::Buffer(size_t size) : size_(size) {
  std::shared_ptr<char[]> whole = std::make_shared_for_overwrite<char[]>(size + kPadding);
  char* bytes = whole.get();
  std::memset(bytes + size, 0, kPadding);
  data_ = std::shared_ptr<char>(std::move(whole), bytes);
}

Buffer Buffer::slice(size_t offset, size_t size) const {
  Buffer part;
  part.data_ = std::shared_ptr<char>(data_, data() + offset);
  part.size_ = size;
  return part;
}

Buffer Buffer::resized(size_t size, size_t kept) const {
  Buffer other(size);
  if (kept > 0) std::memcpy(other.data(), data(), kept);
  return other;
}

}  // namespace weir
