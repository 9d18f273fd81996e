#include "connectors/file/stream_filter.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace weir {
namespace {

class Plain final : public Codec {
 public:
  size_t run(std::string_view& in, bool, std::span<char> out) override {
    const size_t count = in.copy(out.data(), out.size());
    in.remove_prefix(count);
    return count;
  }
  bool is_done() const override { return true; }
};

class Filter final : public InputStream {
 public:
  Filter(std::unique_ptr<InputStream> stream, ChooseCodec choose)
      : stream_(std::move(stream)), choose_(std::move(choose)) {}

  std::optional<size_t> read(std::span<char> out, int64_t wait_ms) override {
    while (true) {
      if (!codec_) codec_ = choose_(unread_, ended_);
      if (codec_) {
        const size_t before = unread_.size();
        if (const size_t count = codec_->run(unread_, ended_, out); count > 0) return count;
        if (unread_.size() < before) continue;
        if (ended_) return 0;
        if (codec_->is_done()) return stream_->read(out, wait_ms);
      }
      if (!refill(wait_ms)) return std::nullopt;
    }
  }

 private:
  bool refill(int64_t wait_ms) {
    // Reads start small, since very many files may be opened only for their first rows.
    const size_t kept = unread_.size();
    if (kept > 0) std::memmove(input_.data(), unread_.data(), kept);
    input_.resize(std::clamp<size_t>(input_.size() * 2, 4 << 10, 64 << 10));
    const std::optional<size_t> count = stream_->read(std::span(input_).subspan(kept), wait_ms);
    unread_ = {input_.data(), kept + count.value_or(0)};
    ended_ = count == 0;
    return count.has_value();
  }

  std::unique_ptr<InputStream> stream_;
  ChooseCodec choose_;
  std::unique_ptr<Codec> codec_;
  std::vector<char> input_;
  std::string_view unread_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Codec> make_plain_codec() { return std::make_unique<Plain>(); }

std::unique_ptr<InputStream> filter(std::unique_ptr<InputStream> stream, ChooseCodec choose) {
  return std::make_unique<Filter>(std::move(stream), std::move(choose));
}

}  // namespace weir
