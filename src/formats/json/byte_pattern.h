#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/wide_bytes.h"

namespace weir {

// What each of a fixed number of bytes may be: a certain one, a digit, or a plain character of a
// string. It is tested sixteen bytes at a time.
class BytePattern {
  struct Lanes {
    // The lanes in which the bytes at `at` do not fit.
    template <bool kHasText>
    WideBytes misfits(const char* at) const {
      using Unsigned = uint8_t __attribute__((vector_size(kWideBytes)));
      const auto bytes = load_unaligned<WideBytes>(at);
      const auto shifted = reinterpret_cast<WideBytes>(reinterpret_cast<Unsigned>(bytes) +
                                                       reinterpret_cast<Unsigned>(shift));
      if constexpr (!kHasText) return shifted > most;
      return (shifted > most) | (((bytes == '"') | (bytes == '\\')) & is_text);
    }

    // Adding `shift` wraps the lowest byte allowed round to the lowest signed value.
    WideBytes shift{};
    WideBytes most = WideBytes{} + INT8_MAX;
    WideBytes is_text{};
  };

 public:
  size_t size() const { return size_; }

  // Calls `visit` with a test of whether the pattern is at a place. That reads at most 32 bytes
  // past a newline.
  template <typename Visit>
  auto with_test(Visit visit) const {
    if (!has_text_ && lanes_.size() <= 2) {
      return visit([first = lanes_.front(),
                    second = lanes_.size() == 2 ? lanes_[1] : Lanes()](const char* at) {
        return lanes_of(first.misfits<false>(at) | second.misfits<false>(at + kWideBytes)) == 0;
      });
    }
    return visit([all = std::span(lanes_)](const char* at) {
      for (const Lanes& lanes : all) {
        if (lanes_of(lanes.misfits<true>(at)) != 0) return false;
        at += kWideBytes;
      }
      return true;
    });
  }

  void add_literal(std::string_view text) {
    for (const char c : text) add(c, c, false);
  }
  // With no leading zero.
  void add_digits(size_t count) {
    for (size_t i = 0; i < count; ++i) add(i == 0 && count > 1 ? '1' : '0', '9', false);
  }
  // Printable ASCII other than a quote or a backslash.
  void add_text(size_t count) {
    has_text_ |= count > 0;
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
  bool has_text_ = false;
};

}  // namespace weir
