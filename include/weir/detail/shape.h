#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weir::detail {

// A C++ type as the engine knows it, which says how its values are packed. Packed values are
// stored in checkpoints, so the kinds keep their numbers. Numbers are little-endian and unaligned.
struct Shape {
  enum class Kind : uint8_t {
    Bool = 0,      // One byte, 0 or 1.
    Signed = 1,    // `size` bytes.
    Unsigned = 2,  // Likewise.
    Float = 3,     // Likewise.
    Text = 4,      // A 32-bit length, and the bytes.
    Bytes = 5,     // Likewise.
    Instant = 6,   // Milliseconds since 1970, in 8 bytes.
    Interval = 7,  // Milliseconds, in 8 bytes.
    Change = 8,    // A RowKind, in one byte.
    Optional = 9,  // A byte 0, or a byte 1 and its one part.
    List = 10,     // A 32-bit count, and that many of its one part. `size` is the count of an
                   // array, and otherwise 0.
    Map = 11,      // A 32-bit count, and that many of its two parts in turn.
    Struct = 12,   // Its parts, one after another.
  };

  Kind kind = Kind::Struct;
  uint32_t size = 0;
  std::vector<Shape> parts = {};
  std::string name = {};  // Of a part of a Struct.

  bool operator==(const Shape&) const = default;
};

}  // namespace weir::detail
