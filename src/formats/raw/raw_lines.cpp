#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "formats/chunk_builder.h"
#include "formats/raw/raw_codec.h"
#include "formats/raw/raw_format.h"
#include "formats/text_start.h"

namespace weir {
namespace {

class RawLineDecoder final : public Decoder {
 public:
  RawLineDecoder(const RawOptions& options, Type row) : codec_(options), row_(std::move(row)) {}

  DecodedChunk decode(const Chunk& chunk) override {
    ChunkBuilder out(chunk, row_, last_rows_, false);
    ColumnBuilder* column = row_.fields().empty() ? nullptr : &out.rows().child(0);
    RecordStart next;
    while (next.offset < std::min(chunk.limit, chunk.text.size()) && !out.stopped()) {
      const size_t end = std::min(chunk.text.find('\n', next.offset), chunk.text.size());
      const bool has_newline = end < chunk.text.size();
      if (!has_newline && !chunk.ends_input) break;
      std::string_view line = chunk.text.substr(next.offset, end - next.offset);
      if (has_newline && line.ends_with('\r')) line.remove_suffix(1);
      if (auto reason = codec_.read(line, column)) {
        out.skip(next, std::move(*reason));
      } else {
        out.mark_line(out.rows().size(), next.line);
        out.rows().close_row();
      }
      next = {static_cast<uint32_t>(end + has_newline), next.line + has_newline};
    }
    last_rows_ = out.rows().size();
    return out.finish(next);
  }

 private:
  RawCodec codec_;
  Type row_;
  size_t last_rows_ = 0;
};

class RawLineEncoder final : public Encoder {
 public:
  explicit RawLineEncoder(const RawOptions& options) : codec_(options) {}

  void encode(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      if (batch.columns[0]->is_null(row)) {
        throw RunError(fmt::format("NULL in column {} cannot be written as a raw line",
                                   quote(codec_.column().name)),
                       "leave out such rows, or give them a value with COALESCE");
      }
      codec_.write(*batch.columns[0], row, out);
      out += '\n';
    }
  }

 private:
  RawCodec codec_;
};

class RawLines final : public Format {
 public:
  explicit RawLines(RawOptions options) : options_(std::move(options)) {}

  std::shared_ptr<const InputLayout> inspect(Head head,
                                             std::span<const size_t> wanted) const override {
    const std::optional<size_t> mark_bytes = reads_text() ? take_text_start(head) : 0;
    if (!mark_bytes) return nullptr;
    const auto make = [options = options_, row = wanted_row({options_.column}, wanted)] {
      return std::make_unique<RawLineDecoder>(options, row);
    };
    return std::make_shared<InputLayout>(InputLayout{make, *mark_bytes});
  }
  bool reads_text() const override {
    return options_.column.type.is_text() && Charset(options_.charset).is_utf8();
  }

  std::unique_ptr<Encoder> make_encoder() const override {
    return std::make_unique<RawLineEncoder>(options_);
  }
  std::string ignore_errors_option() const override { return {}; }
  bool ignores_errors() const override { return false; }

 private:
  RawOptions options_;
};

}  // namespace

std::shared_ptr<const Format> make_raw_lines(OptionReader& options, const Schema& record,
                                             const Span& table) {
  RawOptions raw = RawOptions::read(options, record, table);
  if (raw.column.type.layout() != Layout::String) {
    throw SqlError(table,
                   fmt::format("raw lines cannot hold column {} of type {}, since its bytes may "
                               "include a newline",
                               quote(raw.column.name), raw.column.type.to_string()),
                   "declare it as STRING and cast it, or use 'format' = 'csv'");
  }
  if (Charset(raw.charset).encode("\r\n") != "\r\n") {
    options.reject("raw.charset", "lines need a character set that spells a newline as ASCII does");
  }
  return std::make_shared<RawLines>(std::move(raw));
}

}  // namespace weir
