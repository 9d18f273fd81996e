#include "connectors/file/file_bookmark.h"

#include "data/bytes.h"

namespace weir {
namespace {

constexpr uint8_t kVersion = 1;

}  // namespace

std::string FileBookmark::to_bytes() const {
  if (*this == FileBookmark()) return {};
  std::string out(1, kVersion);
  put_number(out, static_cast<int64_t>(head_bytes));
  put_number(out, static_cast<int64_t>(chunk_end));
  put_text(out, charset);
  put_number(out, is_mid_line);
  return out;
}

FileBookmark FileBookmark::from_bytes(std::string_view bytes) {
  if (bytes.empty()) return {};
  ByteReader in(bytes);
  in.expect_version(kVersion);
  return {static_cast<uint64_t>(in.number()), static_cast<uint64_t>(in.number()),
          std::string(in.text()), in.number() != 0};
}

}  // namespace weir
