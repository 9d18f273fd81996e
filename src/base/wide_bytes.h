#pragma once

#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// Sixteen bytes at once, with what every x86-64 and Arm processor has. These inline into any loop,
// which code chosen at run time cannot.
namespace weir {

// Signed, so bytes outside ASCII are below zero. A comparison gives -1 in each lane where it holds.
using WideBytes = int8_t __attribute__((vector_size(16)));
constexpr size_t kWideBytes = sizeof(WideBytes);

template <typename T>
T load_unaligned(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

// A bit for each lane in which a comparison held.
inline uint32_t lanes_of(WideBytes comparison) {
#ifdef __SSE2__
  return _mm_movemask_epi8(reinterpret_cast<__m128i>(comparison));
#else
  uint64_t halves[2];
  std::memcpy(halves, &comparison, sizeof halves);
  const auto gather = [](uint64_t half) {
    return static_cast<uint32_t>((half & 0x8040201008040201) * 0x0101010101010101 >> 56);
  };
  return gather(halves[0]) | gather(halves[1]) << 8;
#endif
}

}  // namespace weir
