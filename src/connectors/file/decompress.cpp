#include "connectors/file/decompress.h"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "connectors/file/stream_filter.h"

namespace weir {
namespace {

constexpr std::string_view kGzipMagic = "\x1F\x8B";
constexpr std::string_view kZstdMagic = "\x28\xB5\x2F\xFD";
// Tools that compress in parallel start with a frame to be skipped.
constexpr std::string_view kZstdSkippableMagic = "\x50\x2A\x4D\x18";

[[noreturn]] void damaged(std::string_view codec, std::string_view cause) {
  throw RunError(fmt::format("the {} data is damaged: {}", codec, cause),
                 fmt::format("copy the file again; '{} -t' checks it", codec));
}

class Gzip final : public Codec {
 public:
  Gzip() {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  Gzip(const Gzip&) = delete;
  ~Gzip() override { inflateEnd(&stream_); }

  size_t run(std::string_view& in, bool has_ended, std::span<char> out) override {
    if (at_boundary_) {
      // Several members may follow one another, and tape blocks are padded with zeros.
      in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
      if (in.empty()) return 0;
      inflateReset(&stream_);
    }
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.data()));
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      damaged("gzip", stream_.msg ? stream_.msg : "it cannot be inflated");
    }
    at_boundary_ = status == Z_STREAM_END;
    if (has_ended && status == Z_BUF_ERROR) damaged("gzip", "it ends too soon");
    in.remove_prefix(in.size() - stream_.avail_in);
    return out.size() - stream_.avail_out;
  }

 private:
  z_stream stream_{};
  bool at_boundary_ = true;  // Between two members.
};

class Zstd final : public Codec {
 public:
  Zstd() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (!context_) throw std::bad_alloc();
    // Files made with --long need more than the default allows.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  size_t run(std::string_view& in, bool has_ended, std::span<char> out) override {
    if (at_boundary_ && in.empty()) return 0;
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &target, &source);
    if (ZSTD_isError(status)) damaged("zstd", ascii_lower(ZSTD_getErrorName(status)));
    at_boundary_ = status == 0;
    if (has_ended && !at_boundary_ && source.pos + target.pos == 0)
      damaged("zstd", "it ends too soon");
    in.remove_prefix(source.pos);
    return target.pos;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_;
  bool at_boundary_ = true;  // Between two frames.
};

// Null while `head` is too short to tell.
std::unique_ptr<Codec> codec_for(std::string_view head, bool is_all) {
  if (head.starts_with(kGzipMagic)) return std::make_unique<Gzip>();
  if (head.starts_with(kZstdMagic) || head.starts_with(kZstdSkippableMagic)) {
    return std::make_unique<Zstd>();
  }
  return is_all || starts_plain(head) ? make_plain_codec() : nullptr;
}

}  // namespace

bool has_compressed_name(std::string_view path) {
  const std::string name = ascii_lower(path);
  return name.ends_with(".gz") || name.ends_with(".gzip") || name.ends_with(".zst") ||
         name.ends_with(".zstd");
}

bool starts_plain(std::string_view head) {
  return std::ranges::none_of(
      std::array{kGzipMagic, kZstdMagic, kZstdSkippableMagic},
      [&](std::string_view magic) { return head.starts_with(magic) || magic.starts_with(head); });
}

std::unique_ptr<InputStream> decompress(std::unique_ptr<InputStream> stream) {
  return filter(std::move(stream), codec_for);
}

}  // namespace weir
