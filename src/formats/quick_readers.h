#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/wide_bytes.h"
#include "data/decimal.h"
#include "data/type.h"

// Readers for the usual spellings of numbers, which take eight digits at a time.
//
// Each reads the number at `at` and returns its end, or null for anything unusual, which the caller
// then gives to parse_scalar(). What they accept is valid JSON, and means the same to both.
// Requires: 32 bytes can be read after the number.
namespace weir {

constexpr int kMostQuickDigits = 15;

constexpr auto kNarrowPowersOfTen = [] {
  std::array<int64_t, 19> powers{};
  for (size_t i = 0; i < powers.size(); ++i) powers[i] = power_of_ten(static_cast<int>(i));
  return powers;
}();

using DigitBytes = uint8_t __attribute__((vector_size(kWideBytes)));
using DigitWords = uint64_t __attribute__((vector_size(kWideBytes)));

// How many digits are at `at`, counting no further than 16.
inline int count_digits(const char* at) {
  // The sum wraps the digits round to the ten lowest signed values.
  const auto shifted = reinterpret_cast<WideBytes>(load_unaligned<DigitBytes>(at) + (128 - '0'));
  return std::countr_zero(lanes_of(shifted > INT8_MIN + 9) | 1U << kWideBytes);
}

// Requires: each byte is a digit or zero. The lowest byte is the most significant.
inline int64_t value_of_eight_digits(uint64_t word) {
  word = (word & 0x0F0F0F0F0F0F0F0F) * (10 << 8 | 1) >> 8;
  word = (word & 0x00FF00FF00FF00FF) * (100 << 16 | 1) >> 16;
  return static_cast<int64_t>((word & 0x0000FFFF0000FFFF) * (uint64_t{10'000} << 32 | 1) >> 32);
}

// Requires: each byte is from 0 to 9.
inline int64_t value_of_sixteen_digits(DigitWords digits) {
#ifdef __SSE2__
  auto lanes = reinterpret_cast<__m128i>(digits);
  __m128i tens = _mm_set1_epi16(10 << 8 | 1);
  asm("" : "+x"(tens));  // Or the compiler spells the product out in five steps.
  lanes = _mm_srli_epi16(_mm_mullo_epi16(lanes, tens), 8);
  lanes = _mm_madd_epi16(lanes, _mm_set1_epi32(1 << 16 | 100));
  lanes = _mm_madd_epi16(_mm_packs_epi32(lanes, lanes), _mm_set1_epi32(1 << 16 | 10'000));
  const int64_t halves = _mm_cvtsi128_si64(lanes);
  return (halves & 0xFFFFFFFF) * 100'000'000 + (halves >> 32);
#else
  return value_of_eight_digits(digits[0]) * 100'000'000 + value_of_eight_digits(digits[1]);
#endif
}

// Requires: 1 <= count <= 16.
inline int64_t value_of_digits(const char* at, int count) {
  const uint64_t first = load_unaligned<uint64_t>(at) << (-8 * count & 63);
  if (count <= 8) return value_of_eight_digits(first);
  return value_of_sixteen_digits(DigitWords{first, load_unaligned<uint64_t>(at + count - 8)} &
                                 0x0F0F0F0F0F0F0F0F);
}

// Whether the `count` digits at `at` are few enough, and have no leading zero.
inline bool is_usual_whole(const char* at, int count) {
  return count >= 1 && count <= kMostQuickDigits && (*at != '0' || count == 1);
}

class QuickInteger {
 public:
  using Value = int64_t;
  explicit QuickInteger(const Type& type) : most_(INT64_MAX >> (64 - type.integer_bits())) {}

  const char* operator()(const char* at, Value& value) const {
    if (*at != '-') [[likely]]
      return read_magnitude(at, value);
    at = read_magnitude(at + 1, value);
    if (at) value = -value;
    return at;
  }

  // Quicker, for text of a known size that has no sign. It also takes leading zeros.
  // Requires: 16 bytes can be read before `at`.
  [[gnu::always_inline]] bool read_digits(const char* at, size_t size, Value& value) const {
    static constexpr auto kLastLanes = [] {
      std::array<char, 2 * kWideBytes> lanes{};
      std::fill(lanes.begin() + kWideBytes, lanes.end(), '\xFF');
      return lanes;
    }();
    if (size - 1 >= kWideBytes) return false;
    const DigitBytes digits = (load_unaligned<DigitBytes>(at + size - kWideBytes) - '0') &
                              load_unaligned<DigitBytes>(&kLastLanes[size]);
    if (lanes_of(digits <= 9) != 0xFFFF) return false;
    return (value = value_of_sixteen_digits(reinterpret_cast<DigitWords>(digits))) <= most_;
  }

 private:
  [[gnu::always_inline]] const char* read_magnitude(const char* at, Value& value) const {
    const int count = count_digits(at);
    if (!is_usual_whole(at, count)) [[unlikely]]
      return nullptr;
    const int64_t magnitude = value = value_of_digits(at, count);
    return magnitude <= most_ ? at + count : nullptr;
  }

  int64_t most_;
};

// A number such as -12.50, as its digits without the point.
struct FixedPoint {
  bool negative = false;
  int64_t digits = 0;
  int decimals = 0;

  const char* read(const char* at) {
    negative = *at == '-';
    at += negative;
    const int whole = count_digits(at);
    if (!is_usual_whole(at, whole)) return nullptr;
    digits = value_of_digits(at, whole);
    at += whole;
    if (*at != '.') return at;
    decimals = count_digits(++at);
    if (decimals == 0 || whole + decimals > kMostQuickDigits) return nullptr;
    digits = digits * kNarrowPowersOfTen[decimals] + value_of_digits(at, decimals);
    return at + decimals;
  }
};

struct QuickDouble {
  using Value = double;

  const char* operator()(const char* at, Value& value) const {
    FixedPoint number;
    at = number.read(at);
    if (!at) return nullptr;
    // Both operands are exact, so the one rounding is the right one.
    value = static_cast<double>(number.digits) /
            static_cast<double>(kNarrowPowersOfTen[number.decimals]);
    if (number.negative) value = -value;
    return at;
  }
};

// For a DECIMAL of up to 18 digits.
class QuickDecimal {
 public:
  using Value = int64_t;
  explicit QuickDecimal(const Type& type) : precision_(type.precision()), scale_(type.scale()) {}

  const char* operator()(const char* at, Value& value) const {
    FixedPoint number;
    at = number.read(at);
    const int zeros = scale_ - number.decimals;
    if (!at || zeros < 0 || number.digits >= kNarrowPowersOfTen[precision_ - zeros]) return nullptr;
    value = (number.negative ? -number.digits : number.digits) * kNarrowPowersOfTen[zeros];
    return at;
  }

 private:
  int precision_;
  int scale_;
};

// Calls `visit` with the reader for `type`, if there is one, and says whether there was.
template <typename Visit>
bool visit_quick_reader(const Type& type, Visit visit) {
  if (type.is_integer()) {
    visit(QuickInteger(type));
  } else if (type.kind() == TypeKind::Double) {
    visit(QuickDouble());
  } else if (type.kind() == TypeKind::Decimal && type.layout() == Layout::Int64) {
    visit(QuickDecimal(type));
  } else {
    return false;
  }
  return true;
}

}  // namespace weir
