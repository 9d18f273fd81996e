#include "formats/byte_index.h"

#include <algorithm>
#include <bit>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/byte_index.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weir::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kStride = 64;
using Bytes = hn::CappedTag<uint8_t, kStride>;

template <typename Mask>
HWY_INLINE uint64_t bits_of(Mask mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(Bytes(), mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// Anything for no bits.
HWY_INLINE uint32_t lowest_bit(uint64_t bits) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return _tzcnt_u64(bits);
#else
  return std::countr_zero(bits | uint64_t{1} << 63);
#endif
}

// Writes whole groups, past the last real offset, since that is cheaper than a branch per bit.
template <int kGroup>
HWY_INLINE uint32_t* write_offsets(uint64_t bits, uint32_t base, uint32_t* out) {
  uint32_t* const end = out + hwy::PopCount(bits);
  do {
#pragma GCC unroll 16
    for (int i = 0; i < kGroup; ++i) {
      out[i] = base + lowest_bit(bits);
      bits &= bits - 1;
    }
    out += kGroup;
  } while (bits != 0);
  return end;
}

// `matches` gives the mask of a vector.
template <int kGroup, typename Matches>
HWY_INLINE uint32_t* index_in_groups(const uint8_t* text, size_t begin, size_t end, uint32_t* out,
                                     Matches& matches) {
  const Bytes d;
  for (size_t at = begin; at < end; at += kStride) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kStride; lane += hn::Lanes(d))
      bits |= bits_of(matches(hn::LoadU(d, text + at + lane))) << lane;
    if (HWY_UNLIKELY(at + kStride > end))
      return write_offsets<kGroup>(bits & ((uint64_t{1} << (end - at)) - 1), at, out);
    out = write_offsets<kGroup>(bits, at, out);
  }
  return out;
}

// A group should hold the matches of nearly every stride, and few more.
template <typename Matches>
HWY_INLINE uint32_t* index_matches(const ByteIndex::Window& window, Matches matches) {
  const auto& [text, begin, end, out, usual] = window;
  if (usual <= 1) return index_in_groups<1>(text, begin, end, out, matches);
  if (usual <= 2) return index_in_groups<2>(text, begin, end, out, matches);
  if (usual <= 5) return index_in_groups<6>(text, begin, end, out, matches);
  if (usual <= 9) return index_in_groups<10>(text, begin, end, out, matches);
  return index_in_groups<14>(text, begin, end, out, matches);
}

uint32_t* index_newlines(const ByteIndex::Window& window) {
  const auto newline = hn::Set(Bytes(), '\n');
  return index_matches(window, [=](auto bytes) HWY_ATTR { return hn::Eq(bytes, newline); });
}

// Each target at the index of its low four bits, and elsewhere what no byte with those bits equals.
// Returns false if two targets need the same place.
bool place_by_low_bits(ByteIndex::Targets targets, uint8_t* table) {
  for (uint8_t i = 0; i < 16; ++i) table[i] = i + 1;
  for (const uint8_t target : targets) table[target & 15] = target;
  return std::ranges::all_of(targets, [&](uint8_t target) { return table[target & 15] == target; });
}

template <typename Matches>
HWY_INLINE uint32_t* index_and_check(const ByteIndex::Window& window, bool& only_ascii,
                                     Matches matches) {
  const Bytes d;
  auto seen = hn::Zero(d);
  uint32_t* end = index_matches(window, [&](auto bytes) HWY_ATTR {
    seen = hn::Or(seen, bytes);
    return matches(bytes);
  });
  only_ascii &= hn::AllFalse(d, hn::TestBit(seen, hn::Set(d, 0x80)));
  return end;
}

uint32_t* index_targets(const ByteIndex::Window& window, ByteIndex::Targets targets,
                        bool& only_ascii) {
  const Bytes d;
#if HWY_TARGET != HWY_SCALAR
  if (alignas(16) uint8_t places[16]; place_by_low_bits(targets, places)) {
    const auto table = hn::LoadDup128(d, places);
    const auto low_bits = hn::Set(d, 15);
    return index_and_check(window, only_ascii, [=](auto bytes) HWY_ATTR {
      return hn::Eq(bytes, hn::TableLookupBytes(table, hn::And(bytes, low_bits)));
    });
  }
#endif
  const auto first = hn::Set(d, targets[0]);
  const auto second = hn::Set(d, targets[1]);
  const auto third = hn::Set(d, targets[2]);
  const auto fourth = hn::Set(d, targets[3]);
  return index_and_check(window, only_ascii, [=](auto bytes) HWY_ATTR {
    return hn::Or(hn::Or(hn::Eq(bytes, first), hn::Eq(bytes, second)),
                  hn::Or(hn::Eq(bytes, third), hn::Eq(bytes, fourth)));
  });
}

}  // namespace weir::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weir {

HWY_EXPORT(index_newlines);
HWY_EXPORT(index_targets);

// Windows keep the memory in step with the matches rather than with the text.
template <typename Search>
std::span<const uint32_t> ByteIndex::search_in_windows(std::string_view text, Search search) {
  constexpr size_t kWindow = 4096;
  constexpr size_t kRoom = kWindow + 64;
  size_t count = 1;
  size_t begin = 0;
  do {
    if (offsets_.size() < count + kRoom) offsets_.resize(count + 2 * kRoom);
    const size_t end = std::min(begin + kWindow, text.size());
    uint32_t* out = offsets_.data() + count;
    const size_t found =
        search(Window{reinterpret_cast<const uint8_t*>(text.data()), begin, end, out, usual_}) -
        out;
    if (end - begin == kWindow) usual_ = (found * 64 + kWindow - 1) / kWindow;
    count += found;
    begin = end;
  } while (begin < text.size());
  offsets_[0] = UINT32_MAX;
  offsets_[count] = text.size();
  return {offsets_.data() + 1, count};
}

std::span<const uint32_t> ByteIndex::find_newlines(std::string_view text) {
  return search_in_windows(
      text, [](const Window& window) { return HWY_DYNAMIC_DISPATCH(index_newlines)(window); });
}

std::span<const uint32_t> ByteIndex::find(std::string_view text, Targets targets) {
  only_ascii_ = true;
  return search_in_windows(text, [&](const Window& window) {
    return HWY_DYNAMIC_DISPATCH(index_targets)(window, targets, only_ascii_);
  });
}

}  // namespace weir
#endif
