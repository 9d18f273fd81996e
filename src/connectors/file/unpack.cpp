#include "connectors/file/unpack.h"

#include <algorithm>

#include "base/ascii.h"
#include "connectors/file/decompress.h"
#include "connectors/file/stream_filter.h"
#include "formats/charset.h"
#include "formats/format.h"

namespace weir {
namespace {

// Learns from the first line how all of them end.
class LineEnds {
 public:
  // Python's csv module on Windows doubles the return, unless it is told not to.
  // After a StrayReturn, they end in newlines.
  enum class Kind { Unknown, Newline, StrayReturn, CarriageReturn, DoubledReturn };

  // Takes the next piece of text, which must not end in a carriage return unless the text does.
  void look_at(std::string_view text) {
    for (size_t at = 0; at < text.size() && kind == Kind::Unknown; ++at) {
      is_quoted_ ^= text[at] == '"';
      if (text[at] == '\n' || ++looked_at_ > Head::kBytes) {
        kind = Kind::Newline;
      } else if (text[at] == '\r' && !is_quoted_) {
        const std::string_view end = text.substr(at);
        kind = end.starts_with("\r\n")     ? Kind::Newline
               : end.starts_with("\r\r\n") ? Kind::DoubledReturn
               : has_more_newlines(end)    ? Kind::StrayReturn
                                           : Kind::CarriageReturn;
      }
    }
  }

  Kind kind = Kind::Unknown;

 private:
  // Than returns alone, among the first few of both.
  static bool has_more_newlines(std::string_view text) {
    constexpr size_t kEnough = 9;
    size_t newlines = 0;
    size_t returns = 0;
    bool is_quoted = false;
    for (size_t at = 0; at < text.size() && newlines + returns < kEnough; ++at) {
      is_quoted ^= text[at] == '"';
      if (is_quoted) continue;
      newlines += text[at] == '\n';
      returns += text[at] == '\r' && !text.substr(at).starts_with("\r\n");
    }
    return newlines > returns;
  }

  size_t looked_at_ = 0;
  bool is_quoted_ = false;
};

// What comes before any carriage returns at the end, since a newline may yet follow those.
std::string_view before_last_returns(std::string_view text) {
  constexpr size_t kMostHeld = 2;
  return text.substr(
      0, std::max(text.find_last_not_of('\r') + 1, text.size() - std::min(text.size(), kMostHeld)));
}

LineEnds::Kind line_ends_of(std::string_view start) {
  LineEnds ends;
  ends.look_at(before_last_returns(start));
  return ends.kind;
}

void undouble_returns(std::string& text) {
  size_t kept = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\r' || text.compare(at, 3, "\r\r\n") != 0) text[kept++] = text[at];
  }
  text.resize(kept);
}

class ToUtf8Lines final : public Codec {
 public:
  explicit ToUtf8Lines(const std::optional<std::string>& charset) {
    if (charset) transcoder_.emplace(*charset);
  }

  size_t run(std::string_view& in, bool has_ended, std::span<char> out) override {
    if (given_ == ready_) convert(in, has_ended);
    const size_t count = text_.copy(out.data(), std::min(out.size(), ready_ - given_), given_);
    given_ += count;
    return count;
  }

  bool is_done() const override {
    return !transcoder_ && ends_.kind == LineEnds::Kind::Newline && given_ == text_.size();
  }

 private:
  void convert(std::string_view& in, bool has_ended) {
    text_.erase(0, std::exchange(given_, 0));
    if (transcoder_) {
      transcoder_->convert(in, has_ended, text_);
    } else {
      text_ += std::exchange(in, {});
    }
    ends_.look_at(has_ended ? std::string_view(text_) : before_last_returns(text_));
    if (ends_.kind == LineEnds::Kind::CarriageReturn) std::ranges::replace(text_, '\r', '\n');
    const bool is_doubled = ends_.kind == LineEnds::Kind::DoubledReturn;
    if (is_doubled) undouble_returns(text_);
    const bool holds_back = (ends_.kind == LineEnds::Kind::Unknown || is_doubled) && !has_ended;
    ready_ = holds_back ? before_last_returns(text_).size() : text_.size();
  }

  std::optional<Transcoder> transcoder_;
  LineEnds ends_;
  std::string text_;
  size_t ready_ = 0;  // What follows is held back.
  size_t given_ = 0;
};

// Whether more bytes could still show a byte-order mark, or the zeros of wide text.
bool may_yet_be_marked(std::string_view start) {
  return start.size() < 4 &&
         (start.empty() || start.find_first_of(std::string_view("\0\xEF\xFE\xFF", 4)) < 2);
}

// Nothing for UTF-8.
std::optional<std::string> charset_of(std::string_view start,
                                      const std::optional<std::string>& given) {
  if (start.starts_with(kByteOrderMark)) return std::nullopt;
  if (std::optional<std::string> wide = wide_charset_of(start)) return wide;
  return given && !Charset(*given).is_utf8() ? given : std::nullopt;
}

}  // namespace

std::unique_ptr<InputStream> Unpacking::unpack(std::unique_ptr<InputStream> stream) const {
  stream = decompress(std::move(stream));
  if (!is_text) return stream;
  return filter(std::move(stream), [given = charset](std::string_view start, bool is_all) {
    const bool must_wait = !is_all && may_yet_be_marked(start);
    return must_wait ? nullptr : std::make_unique<ToUtf8Lines>(charset_of(start, given));
  });
}

bool Unpacking::leaves_alone(std::string_view start) const {
  if (!starts_plain(start)) return false;
  return !is_text || (!may_yet_be_marked(start) && !charset_of(start, charset) &&
                      line_ends_of(start) == LineEnds::Kind::Newline);
}

bool Unpacking::leaves_alone(const FileInfo& info, Storage& storage) const {
  // Files that the kernel makes up claim to be empty, so those are read to their end as well.
  if (info.kind != FileInfo::Kind::File || has_compressed_name(info.path) || info.size == 0)
    return false;
  if (!is_text) return true;
  const auto file = storage.open_file(info.path);
  std::string start;
  for (const size_t size : {size_t{1} << 10, Head::kBytes}) {
    start.resize(size);
    start.resize(file->read_at(0, start));
    if (!starts_plain(start) || charset_of(start, charset)) return false;
    if (const LineEnds::Kind kind = line_ends_of(start); kind != LineEnds::Kind::Unknown)
      return kind == LineEnds::Kind::Newline;
  }
  return !start.ends_with('\r');
}

}  // namespace weir
