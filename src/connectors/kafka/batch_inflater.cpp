#include "connectors/kafka/batch_inflater.h"

#include <algorithm>

#include <lz4frame.h>
#include <snappy.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "connectors/kafka/wire.h"

namespace weir {
namespace {

constexpr size_t kStepBytes = 64 << 10;
constexpr size_t kMostKeptBytes = 8 << 20;
constexpr size_t kMostBytes = 128 << 20;

void require(bool is_sound) {
  if (!is_sound) throw FetchTrouble("a batch cannot be inflated");
}

}  // namespace

std::string_view BatchInflater::inflate(int codec, std::string_view bytes) {
  if (codec == 0) return bytes;
  if (out_.size() > kMostKeptBytes) std::string().swap(out_);
  size_ = 0;
  switch (codec) {
    case 1: from_gzip(bytes); break;
    case 2: from_snappy(bytes); break;
    case 3: from_lz4(bytes); break;
    case 4: from_zstd(bytes); break;
    default: require(false);
  }
  return {out_.data(), size_};
}

size_t BatchInflater::make_room(size_t bytes) {
  require(bytes <= kMostBytes - size_);
  if (out_.size() < size_ + bytes) out_.resize(std::min(2 * size_ + bytes, kMostBytes));
  return out_.size() - size_;
}

void BatchInflater::from_gzip(std::string_view bytes) {
  constexpr int kExpectsGzip = 16;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(bytes.data()),
                  .avail_in = static_cast<uInt>(bytes.size())};
  require(inflateInit2(&stream, MAX_WBITS + kExpectsGzip) == Z_OK);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  int status = Z_OK;
  while (status == Z_OK) {
    stream.avail_out = make_room(kStepBytes);
    stream.next_out = reinterpret_cast<Bytef*>(end());
    status = ::inflate(&stream, Z_NO_FLUSH);
    size_ = stream.total_out;
  }
  require(status == Z_STREAM_END && stream.avail_in == 0);
}

// Java's clients write a header and then blocks with lengths, and others one bare block.
void BatchInflater::from_snappy(std::string_view bytes) {
  constexpr std::string_view kJavaMark("\x82SNAPPY\0", 8);
  if (!bytes.starts_with(kJavaMark)) return from_snappy_block(bytes);
  WireReader in(bytes);
  in.raw(kJavaMark.size() + 2 * sizeof(int32_t));  // Two versions.
  while (!in.done()) from_snappy_block(in.raw(in.number<int32_t>()));
}

void BatchInflater::from_snappy_block(std::string_view block) {
  size_t size = 0;
  require(snappy::GetUncompressedLength(block.data(), block.size(), &size));
  make_room(size);
  require(snappy::RawUncompress(block.data(), block.size(), end()));
  size_ += size;
}

void BatchInflater::from_lz4(std::string_view bytes) {
  if (!lz4_) {
    LZ4F_dctx* context = nullptr;
    require(!LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)));
    lz4_.reset(context, LZ4F_freeDecompressionContext);
  }
  LZ4F_resetDecompressionContext(lz4_.get());
  for (size_t wanted = 1; wanted > 0 || !bytes.empty();) {
    size_t written = make_room(kStepBytes);
    size_t read = bytes.size();
    wanted = LZ4F_decompress(lz4_.get(), end(), &written, bytes.data(), &read, nullptr);
    require(!LZ4F_isError(wanted) && read + written > 0);
    bytes.remove_prefix(read);
    size_ += written;
  }
}

void BatchInflater::from_zstd(std::string_view bytes) {
  if (!zstd_) zstd_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  require(zstd_ && !ZSTD_isError(ZSTD_DCtx_reset(zstd_.get(), ZSTD_reset_session_only)));
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  for (size_t wanted = 1; wanted > 0 || in.pos < in.size;) {
    const size_t room = make_room(kStepBytes);
    const size_t read_before = in.pos;
    ZSTD_outBuffer out{end(), room, 0};
    wanted = ZSTD_decompressStream(zstd_.get(), &out, &in);
    require(!ZSTD_isError(wanted) && in.pos + out.pos > read_before);
    size_ += out.pos;
  }
}

}  // namespace weir
