#include "state/page_memory.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>
#include <utility>

namespace weir {

std::byte* allocate_page(size_t bytes, size_t held_bytes) {
  constexpr size_t kHugePageBytes = 2 << 20;
  auto* page = static_cast<std::byte*>(::operator new(bytes));
  if (held_bytes < 4 * kHugePageBytes) return page;
  // It is only a hint, so it does no harm where that memory is another's or nobody's.
  thread_local const std::byte* advised = nullptr;
  std::byte* next = page + (kHugePageBytes - reinterpret_cast<uintptr_t>(page) % kHugePageBytes);
  if (std::exchange(advised, next) != next) madvise(next, kHugePageBytes, MADV_HUGEPAGE);
  return page;
}

}  // namespace weir
