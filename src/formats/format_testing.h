#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <string>

#include <fmt/core.h>

#include "base/hash.h"
#include "formats/format.h"
#include "formats/result_format.h"

// Reads text as a connector does, for the tests of the formats.
namespace weir {

struct TestTable {
  std::string format;
  Schema record;
  std::vector<Option> options = {};  // Without the format's prefix.

  std::shared_ptr<const Format> make() const {
    std::vector<Option> all = {{"format", format}};
    for (const Option& option : options) all.push_back({format + "." + option.key, option.value});
    OptionReader reader(all, {});
    auto made = make_format(reader, record, {});
    reader.reject_unknown();
    return made;
  }
};

struct ReadResult {
  std::vector<Batch> batches;
  std::string rows;       // As "+I[1, a]\n".
  std::string row_lines;  // The line of each row, from 1.
  std::string problems;   // The first bad record, and the counts.

  std::string everything() const { return rows + row_lines + "\n" + problems; }
};

// A chunk whose padding would mislead a decoder that took it for text.
inline Chunk make_test_chunk(std::string_view text, size_t limit, bool ends_input) {
  Buffer buffer(text.size());
  std::ranges::copy(text, buffer.data());
  for (size_t i = 0; i < Buffer::kPadding; ++i) {
    buffer.data()[text.size() + i] = "1\"}\n,\\"[(i + text.size()) % 6];
  }
  return {buffer, {buffer.data(), text.size()}, limit, ends_input};
}

// `next_size` gives the length of each piece of input, and of the text that is shown beyond it.
inline ReadResult read_text(
    const TestTable& table, std::string_view text,
    const std::function<size_t()>& next_size = [] { return 1 << 30; }) {
  std::vector<size_t> wanted(table.record.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  const auto format = table.make();
  ReadResult result;
  std::shared_ptr<const InputLayout> layout;
  try {
    const Chunk all = make_test_chunk(text, text.size(), true);
    for (size_t size = next_size(); !layout; size += size + next_size())
      layout = format->inspect({all.text.substr(0, size), size >= text.size()}, wanted);
  } catch (const RunError& error) {
    return {.problems = error.message + "; " + error.hint};
  }

  const auto decoder = layout->make_decoder();
  const auto printer = make_print_encoder(table.record, "");
  text.remove_prefix(layout->preamble_bytes);
  uint64_t line = layout->preamble_lines + 1;
  BadRows bad;
  for (size_t size = 0; !text.empty() && !bad.fatal;) {
    const size_t limit = std::min(next_size(), text.size());
    size = std::min(std::max(size, limit) + next_size(), text.size());
    const DecodedChunk chunk =
        decoder->decode(make_test_chunk(text.substr(0, size), limit, size == text.size()));
    result.batches.push_back(chunk.batch);
    for (uint32_t row = 0; row < chunk.batch.rows; ++row) {
      result.row_lines += fmt::format("{} ", line + chunk.row_lines.line_of(row));
    }
    if (const auto& first = chunk.bad.first; first && !bad.first) {
      result.problems = fmt::format("{}: {}; {}", line + first->line, first->message, first->hint);
      bad.first = first;
    }
    if (const auto& damage = chunk.damage) {
      result.problems +=
          fmt::format("{}: {}; {}", line + damage->line, damage->message, damage->hint);
    }
    bad.fatal = chunk.bad.fatal || chunk.damage;
    bad.skipped += chunk.bad.skipped;
    bad.nulled.insert(bad.nulled.end(), chunk.bad.nulled.begin(), chunk.bad.nulled.end());
    line += chunk.lines;
    text.remove_prefix(chunk.consumed);
    if (chunk.consumed > 0) size = 0;
  }
  for (const Batch& batch : result.batches) printer->encode(batch, result.rows);
  if (bad.first && !bad.fatal) {
    result.problems += fmt::format(" ({} skipped, {} nulled)", bad.skipped, bad.nulled.size());
  }
  return result;
}

inline std::string write_text(Encoder& encoder, const std::vector<Batch>& batches) {
  std::string out;
  encoder.begin(out);
  for (const Batch& batch : batches) encoder.encode(batch, out);
  encoder.end(out);
  return out;
}

}  // namespace weir
