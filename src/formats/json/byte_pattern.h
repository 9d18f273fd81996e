#pragma once

#include <string_view>
#include <vector>

#include "formats/wide_bytes.h"

namespace weir {

// What each of a fixed number of bytes may be: a certain one, a digit, or a plain character of a
// string. It is tested sixteen bytes at a time.
class BytePattern {
 public:
  struct Lanes {
    // Whether the bytes at `at` fit.
    bool fit(const char* at) const {
      using Unsigned = uint8_t __attribute__((vector_size(kWideBytes)));
      const auto bytes = load_unaligned<WideBytes>(at);
      const auto shifted = reinterpret_cast<WideBytes>(reinterpret_cast<Unsigned>(bytes) +
                                                       reinterpret_cast<Unsigned>(shift));
      return lanes_of((shifted > most) | (((bytes == '"') | (bytes == '\\')) & is_text)) == 0;
    }

    // Adding `shift` wraps the lowest byte allowed round to the lowest signed value.
    WideBytes shift{};
    WideBytes most = WideBytes{} + INT8_MAX;
    WideBytes is_text{};
  };

  size_t size() const { return size_; }
  // A newline fits no lane but its own, so that a test which stops at the first misfit never reads
  // far past one.
  const std::vector<Lanes>& lanes() const { return lanes_; }

  void add_literal(std::string_view text) {
    for (const char c : text) add(c, c, false);
  }
  // With no leading zero.
  void add_digits(size_t count) {
    for (size_t i = 0; i < count; ++i) add(i == 0 && count > 1 ? '1' : '0', '9', false);
  }
  // Printable ASCII other than a quote or a backslash.
  void add_text(size_t count) {
    for (size_t i = 0; i < count; ++i) add(' ', '\x7F', true);
  }

 private:
  void add(uint8_t lowest, uint8_t highest, bool is_text) {
    if (size_ == lanes_.size() * kWideBytes) lanes_.emplace_back();
    const size_t lane = size_++ % kWideBytes;
    lanes_.back().shift[lane] = static_cast<int8_t>(128 - lowest);
    lanes_.back().most[lane] = static_cast<int8_t>(INT8_MIN + highest - lowest);
    lanes_.back().is_text[lane] = is_text ? -1 : 0;
  }

  std::vector<Lanes> lanes_{1};
  size_t size_ = 0;
};

}  // namespace weir
