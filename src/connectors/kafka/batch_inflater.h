#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ZSTD_DCtx_s;
struct LZ4F_dctx_s;

namespace weir {

// Undoes the four compressions of Kafka's record batches.
class BatchInflater {
 public:
  // `codec` is as in a batch's attributes. The result lasts until the next call. Throws
  // FetchTrouble for an unknown codec, damage, or a result too large for any broker's batch.
  std::string_view inflate(int codec, std::string_view bytes);

 private:
  void from_gzip(std::string_view bytes);
  void from_snappy(std::string_view bytes);
  void from_snappy_block(std::string_view block);
  void from_lz4(std::string_view bytes);
  void from_zstd(std::string_view bytes);
  // Makes room for at least that many more bytes, and returns how many fit.
  size_t make_room(size_t bytes);
  char* end() { return out_.data() + size_; }

  std::string out_;
  size_t size_ = 0;
  std::shared_ptr<LZ4F_dctx_s> lz4_;
  std::shared_ptr<ZSTD_DCtx_s> zstd_;
};

}  // namespace weir
