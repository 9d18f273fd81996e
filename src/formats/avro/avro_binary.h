#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "data/bytes.h"

// The primitives of Avro's binary encoding.
namespace weir {

inline void put_avro_long(std::string& out, int64_t value) {
  uint64_t bits = zigzag(value);
  for (; bits >= 0x80; bits >>= 7) out += static_cast<char>(bits | 0x80);
  out += static_cast<char>(bits);
}

inline void put_avro_bytes(std::string& out, std::string_view bytes) {
  put_avro_long(out, std::ssize(bytes));
  out += bytes;
}

template <typename Real>
void put_avro_real(std::string& out, Real value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Moves `at` past the number. Returns false if it has more than 64 bits.
// Requires: ten bytes can be read at `at`.
[[gnu::always_inline]] inline bool take_avro_long(const char*& at, int64_t& value) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  const uint64_t last_bytes = ~word & 0x8080808080808080;
  uint64_t bits = word & (last_bytes ^ (last_bytes - 1)) & 0x7F7F7F7F7F7F7F7F;
  bits = (bits & 0x007F007F007F007F) | (bits & 0x7F007F007F007F00) >> 1;
  bits = (bits & 0x00003FFF00003FFF) | (bits & 0x3FFF00003FFF0000) >> 2;
  bits = (bits & 0x000000000FFFFFFF) | (bits & 0x0FFFFFFF00000000) >> 4;
  if (last_bytes != 0) [[likely]] {
    at += std::countr_zero(last_bytes) / 8 + 1;
    value = unzigzag(bits);
    return true;
  }
  const uint64_t ninth = static_cast<uint8_t>(at[8]);
  const uint64_t tenth = ninth & 0x80 ? static_cast<uint8_t>(at[9]) : 0;
  at += ninth & 0x80 ? 10 : 9;
  value = unzigzag(bits | (ninth & 0x7F) << 56 | tenth << 63);
  return tenth <= 1;
}

// The same, but faster for a length or a branch, which is mostly one byte.
[[gnu::always_inline]] inline bool take_small_avro_long(const char*& at, int64_t& value) {
  if (*at & 0x80) [[unlikely]]
    return take_avro_long(at, value);
  value = unzigzag(*at++);
  return true;
}

}  // namespace weir
