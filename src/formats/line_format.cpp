#include "formats/line_format.h"

#include <algorithm>
#include <cstring>

#include "base/ascii.h"

namespace weir {
namespace {

class TextMessageDecoder final : public MessageDecoder {
 public:
  TextMessageDecoder(std::unique_ptr<Decoder> decoder, bool keeps_bad_records)
      : decoder_(std::move(decoder)), keeps_bad_records_(keeps_bad_records) {}

  DecodedMessages decode(const Messages& messages) override {
    DecodedChunk decoded = decoder_->decode(chunk_of(messages));
    for (BadRow& bad : decoded.bad.all) bad.record = messages[bad.line];
    return {std::move(decoded.batch), std::move(decoded.row_lines), std::move(decoded.bad)};
  }

 private:
  // A copy that long strings can point into, without byte-order marks.
  Chunk chunk_of(const Messages& messages) {
    const std::string_view text = messages.text();
    Buffer buffer(text.size());
    char* out = buffer.data();
    const char* uncopied = text.data();
    ends_.resize(messages.size());
    uint32_t size = 0;
    for (size_t i = 0; i < ends_.size(); ++i) {
      std::string_view message = messages[i];
      if (message.starts_with(kByteOrderMark)) [[unlikely]] {
        out = std::copy(uncopied, message.data(), out);
        message.remove_prefix(kByteOrderMark.size());
        uncopied = message.data();
      }
      size += message.size() + 1;
      ends_[i] = size - 1;
    }
    std::copy(uncopied, text.data() + text.size(), out);
    return {.buffer = buffer,
            .text = {buffer.data(), size},
            .limit = size,
            .ends_input = true,
            .keeps_records = keeps_bad_records_,
            .message_ends = ends_};
  }

  std::unique_ptr<Decoder> decoder_;
  bool keeps_bad_records_;
  std::vector<uint32_t> ends_;
};

class TextMessageEncoder final : public MessageEncoder {
 public:
  explicit TextMessageEncoder(std::unique_ptr<Encoder> encoder) : encoder_(std::move(encoder)) {}

  void encode(const Batch& batch, Messages& out) override {
    text_.clear();
    encoder_->encode(batch, text_);
    lines_.clear();
    for (std::string_view rest = text_; !rest.empty();) {
      lines_.push_back(rest.substr(0, rest.find('\n')));
      rest.remove_prefix(lines_.back().size() + 1);
    }
    if (lines_.size() != batch.rows) return encode_row_by_row(batch, out);
    for (std::string_view line : lines_) out.add(line);
  }

 private:
  // For records that hold newlines.
  void encode_row_by_row(const Batch& batch, Messages& out) {
    for (size_t row = 0; row < batch.rows; ++row) {
      text_.clear();
      encoder_->encode(batch.slice(row, 1), text_);
      text_.pop_back();
      out.add(text_);
    }
  }

  std::unique_ptr<Encoder> encoder_;
  std::string text_;
  std::vector<std::string_view> lines_;
};

class TextMessageFormat final : public MessageFormat {
 public:
  explicit TextMessageFormat(std::shared_ptr<const LineFormat> format)
      : format_(std::move(format)) {}

  std::unique_ptr<MessageDecoder> make_decoder(std::span<const size_t> wanted,
                                               bool keeps_bad_records) const override {
    return std::make_unique<TextMessageDecoder>(format_->make_message_decoder(wanted),
                                                keeps_bad_records);
  }
  std::unique_ptr<MessageEncoder> make_encoder(const std::string& /*subject*/) const override {
    return std::make_unique<TextMessageEncoder>(format_->make_encoder());
  }
  bool holds_changes() const override { return format_->holds_changes(); }
  std::string ignore_errors_option() const override { return format_->ignore_errors_option(); }
  bool ignores_errors() const override { return format_->ignores_errors(); }

 private:
  std::shared_ptr<const LineFormat> format_;
};

}  // namespace

std::shared_ptr<const MessageFormat> as_message_format(std::shared_ptr<const LineFormat> format) {
  return std::make_shared<TextMessageFormat>(std::move(format));
}

}  // namespace weir
