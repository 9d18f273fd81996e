#pragma once

#include <cstddef>

namespace weir {

// Memory for a page of a structure that holds `held_bytes` already. Free it with operator delete.
//
// A large structure is read at random, where finding a page can cost more than reading it. So the
// system is asked to back what the allocator is likely to hand out next with huge pages.
std::byte* allocate_page(size_t bytes, size_t held_bytes);

}  // namespace weir
