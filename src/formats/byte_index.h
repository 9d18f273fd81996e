#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace weir {

// Finds every occurrence of a few bytes in a text, with the widest SIMD that the processor has.
//
// Each search gives rising offsets and then the text's size, valid until the next search. Just
// before them stands UINT32_MAX, as if for a match before the text.
// Requires: the text is under 4 GB, and Buffer::kPadding bytes after it can be read.
class ByteIndex {
 public:
  // Repeat a byte to look for fewer.
  using Targets = std::array<char, 4>;

  // A part of a search, for the code that is chosen at run time.
  struct Window {
    const uint8_t* text;
    size_t begin;
    size_t end;
    uint32_t* out;
    size_t usual;  // Matches in 64 bytes lately, rounded up.
  };

  std::span<const uint32_t> find_newlines(std::string_view text);
  std::span<const uint32_t> find(std::string_view text, Targets targets);

  // Whether find() saw only ASCII. It may say no for a text that is.
  bool saw_only_ascii() const { return only_ascii_; }

 private:
  template <typename Search>
  std::span<const uint32_t> search_in_windows(std::string_view text, Search search);

  std::vector<uint32_t> offsets_;
  size_t usual_ = 2;
  bool only_ascii_ = false;
};

}  // namespace weir
