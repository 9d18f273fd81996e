#pragma once

#include <bit>
#include <cstdint>

namespace weir {

// Divides by one number many times over, with a multiplication. After Granlund and Montgomery.
class Divisor {
 public:
  // Requires: from 1 to 2^63.
  explicit Divisor(uint64_t value) {
    const int bits = static_cast<int>(std::bit_width(value - 1));
    factor_ = static_cast<uint64_t>((Wide{(uint64_t{1} << bits) - value} << 64) / value) + 1;
    first_shift_ = bits > 0 ? 1 : 0;
    second_shift_ = bits - first_shift_;
  }

  friend uint64_t operator/(uint64_t dividend, const Divisor& divisor) {
    const auto high = static_cast<uint64_t>(Wide{dividend} * divisor.factor_ >> 64);
    return (high + ((dividend - high) >> divisor.first_shift_)) >> divisor.second_shift_;
  }

 private:
  using Wide = unsigned __int128;

  uint64_t factor_;
  int first_shift_;
  int second_shift_;
};

// The same, toward zero. Requires: the divisor is not 0, nor -1 for the least dividend.
class SignedDivisor {
 public:
  explicit SignedDivisor(int64_t value) : sign_(value >> 63), magnitude_(with_sign(value, sign_)) {}

  friend int64_t operator/(int64_t dividend, const SignedDivisor& divisor) {
    const uint64_t sign = dividend >> 63;
    return static_cast<int64_t>(
        with_sign(with_sign(dividend, sign) / divisor.magnitude_, sign ^ divisor.sign_));
  }

 private:
  // Negates if all bits of `sign` are set.
  static uint64_t with_sign(uint64_t value, uint64_t sign) { return (value ^ sign) - sign; }

  uint64_t sign_;
  Divisor magnitude_;
};

}  // namespace weir
