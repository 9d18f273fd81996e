#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/storage.h"

namespace weir {

// What stands between the bytes of a table's files and what its format reads: compression, and for
// text another encoding than UTF-8 or lines that end in neither LF nor CRLF.
struct Unpacking {
  // Reading throws RunError, with no place, for compressed data that is damaged or cut short.
  std::unique_ptr<InputStream> unpack(std::unique_ptr<InputStream> stream) const;

  // Whether unpack() would change nothing of a stream that starts so. Says no if it cannot tell.
  bool leaves_alone(std::string_view start) const;
  // Whether the file can be read by offset. Blocks.
  bool leaves_alone(const FileInfo& info, Storage& storage) const;

  bool is_text = true;
  std::optional<std::string> charset = {};  // For text that has no byte-order mark.
};

}  // namespace weir
