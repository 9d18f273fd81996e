#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir {

// What a file's position holds besides its offset, so that a restart reads on as if there had been
// none. 0 is for what does not matter.
struct FileBookmark {
  std::string to_bytes() const;  // Empty if nothing matters.
  static FileBookmark from_bytes(std::string_view bytes);

  // Of a head that was all the file then had. A longer one might give the rest another meaning.
  uint64_t head_bytes = 0;
  // Of the chunk that starts here. Dead letters know by their lines which of a chunk's were sent,
  // and where records share lines that takes the very same chunk.
  uint64_t chunk_end = 0;
  // Offsets count the bytes of the text in UTF-8, so under another charset only lines hold.
  std::string charset;
  bool is_mid_line = false;

  bool operator==(const FileBookmark&) const = default;
};

}  // namespace weir
