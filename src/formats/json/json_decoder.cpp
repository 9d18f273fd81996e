#include "formats/json/json_decoder.h"

#include <algorithm>

#include "formats/byte_index.h"
#include "formats/chunk_builder.h"
#include "formats/json/json_line_reader.h"
#include "formats/json/shape_set.h"

namespace weir {
namespace {

class JsonDecoder final : public Decoder {
 public:
  JsonDecoder(const Type& row, const JsonReadOptions& options)
      : options_(options), staged_(row), shapes_(staged_, options), reader_(options) {}

  DecodedChunk decode(const Chunk& chunk) override {
    const size_t expected_rows = chunk.message_ends.empty()
                                     ? std::min(chunk.limit, chunk.text.size()) / bytes_per_line_
                                     : chunk.message_ends.size();
    ChunkBuilder out(chunk, staged_.type(), expected_rows + 1, options_.ignore_errors);
    staged_.bind(out.rows(), chunk.buffer);

    RecordStart next;
    if (chunk.message_ends.empty()) {
      decode_lines(chunk, next, out);
    } else {
      decode_blocks(chunk.text.data(), 0, chunk.message_ends, next, out);
    }
    const bool has_unended_line = next.offset < std::min(chunk.limit, chunk.text.size());
    if (has_unended_line && chunk.ends_input && !out.stopped()) {
      reader_.read(chunk.text.substr(next.offset), next, out);
      next.offset = chunk.text.size();
    }
    DecodedChunk result = out.finish(next);
    result.assumed.western_text = reader_.take_western_use();
    return result;
  }

 private:
  // Those that start before the limit and end in a newline. They are found about a block at a time,
  // and so are still in the nearest cache when they are read.
  void decode_lines(const Chunk& chunk, RecordStart& next, ChunkBuilder& out) {
    constexpr size_t kMostBytes = 16 << 10;
    const size_t limit = std::min(chunk.limit, chunk.text.size());
    while (next.offset < limit && !out.stopped()) {
      const size_t reach = std::clamp<size_t>(StagedColumn::kBlockLines * bytes_per_line_,
                                              kMostBytes / 4, kMostBytes);
      const size_t last = chunk.text.find('\n', std::min(next.offset + reach, limit) - 1);
      auto ends = index_.find_newlines(chunk.text.substr(0, last).substr(next.offset));
      if (last == chunk.text.npos) ends = ends.first(ends.size() - 1);
      decode_blocks(chunk.text.data(), next.offset, ends, next, out);
      if (last == chunk.text.npos) break;
    }
    if (next.line > 0)
      bytes_per_line_ = std::max<size_t>(size_t{next.offset} * 15 / 16 / next.line, 1);
  }

  // `ends` count from `base`.
  void decode_blocks(const char* text, uint32_t base, std::span<const uint32_t> ends,
                     RecordStart& next, ChunkBuilder& out) {
    while (!ends.empty() && !out.stopped()) {
      const auto block_ends = ends.first(std::min(ends.size(), StagedColumn::kBlockLines));
      decode_block({text + base, next.offset - base, block_ends}, base, next.line, out);
      next.offset = base + block_ends.back() + 1;
      next.line += block_ends.size();
      ends = ends.subspan(block_ends.size());
    }
  }

  void decode_block(const LineBlock& block, uint32_t base, uint32_t first_line, ChunkBuilder& out) {
    size_t done = 0;
    const auto commit_until = [&](size_t end) {
      if (done == end) return;
      out.mark_line(out.rows().size(), first_line + done);
      staged_.commit(done, end);
    };
    for (const auto [offset, line] : shapes_.read(block)) {
      commit_until(line);
      reader_.read({block.text + offset, block.ends[line] - offset},
                   {base + offset, first_line + line}, out);
      if (out.stopped()) return;
      done = line + 1;
    }
    commit_until(block.ends.size());
  }

  JsonReadOptions options_;
  ByteIndex index_;
  StagedColumn staged_;
  ShapeSet shapes_;
  JsonLineReader reader_;
  size_t bytes_per_line_ = 64;  // A little under the last chunk's.
};

}  // namespace

std::unique_ptr<Decoder> make_json_decoder(const Type& row, const JsonReadOptions& options) {
  return std::make_unique<JsonDecoder>(row, options);
}

}  // namespace weir
