#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "formats/json/json_shape.h"
#include "formats/json/json_walker.h"

namespace weir {

// Consecutive lines, each of which ends in a newline.
struct LineBlock {
  const char* text;
  uint32_t start;                  // The offset of the first line.
  std::span<const uint32_t> ends;  // The offset of each line's newline.
};

// The few shapes that fit an input lately. It learns from lines that fit none, forgets shapes that
// have stopped fitting, and tries less and less often on an input that has no shape. Lines that fit
// none go to a walker.
class ShapeSet {
 public:
  ShapeSet(StagedColumn& row, JsonReadOptions options)
      : row_(row), options_(std::move(options)), walker_(JsonWalker::make(row, options_)) {}

  // Stages every line that it can. Returns the others in order, valid until the next call.
  // Requires: the block has at most StagedColumn::kBlockLines lines.
  std::span<const LineCursor> read(const LineBlock& block);

 private:
  struct Entry {
    JsonShape shape;
    size_t fitted = 0;  // Lines of the latest block.
    int poor_blocks = 0;
  };

  void apply(Entry& entry, const LineBlock& block);
  size_t read_with(const JsonShape& shape, const LineBlock& block);
  LineCursor pick_unread();
  void learn(const LineBlock& block);
  void rank();
  void walk(const LineBlock& block);

  StagedColumn& row_;
  JsonReadOptions options_;
  std::optional<JsonWalker> walker_;
  JsonTree tree_;
  std::vector<Entry> entries_;  // The best first.
  std::array<LineCursor, StagedColumn::kBlockLines> unread_;
  size_t unread_count_ = 0;
  size_t picks_ = 0;
  int pause_blocks_ = 0;  // Until the next lesson.
  int next_pause_blocks_ = 0;
};

}  // namespace weir
