#include "formats/json/shape_set.h"

#include <algorithm>

#include "base/hash.h"

namespace weir {
namespace {

constexpr size_t kMostShapes = 8;
constexpr size_t kLongestExample = 64 << 10;
constexpr int kMostPoorBlocks = 4;
constexpr int kLongestPause = 64;

// Whether so many lines of a block pay for a pass over it.
bool is_worth_a_shape(size_t lines, const LineBlock& block) {
  return lines * 8 >= block.ends.size();
}

}  // namespace

std::span<const LineCursor> ShapeSet::read(const LineBlock& block) {
  unread_count_ = block.ends.size();
  unread_[0] = {block.start, 0};
  for (uint32_t line = 1; line < block.ends.size(); ++line) {
    unread_[line] = {block.ends[line - 1] + 1, line};
  }
  row_.clear_nulls();
  for (Entry& entry : entries_) apply(entry, block);

  if (pause_blocks_ > 0) {
    --pause_blocks_;
  } else if (options_.learn_shapes && entries_.size() < kMostShapes &&
             is_worth_a_shape(unread_count_, block)) {
    learn(block);
  }
  rank();
  if (walker_) walk(block);
  return {unread_.data(), unread_count_};
}

void ShapeSet::walk(const LineBlock& block) {
  for (const LineCursor cursor : std::span(unread_.data(), std::exchange(unread_count_, 0))) {
    if (walker_->read(block.text + cursor.offset, cursor.line)) continue;
    row_.clear_null(cursor.line);
    unread_[unread_count_++] = cursor;
  }
}

void ShapeSet::apply(Entry& entry, const LineBlock& block) {
  entry.fitted = read_with(entry.shape, block);
  // A rare value of another width is not worth a slower shape.
  while (unread_count_ * 32 >= block.ends.size() &&
         entry.shape.loosen(block.text + pick_unread().offset))
    entry.fitted += read_with(entry.shape, block);
  entry.poor_blocks = is_worth_a_shape(entry.fitted, block) ? 0 : entry.poor_blocks + 1;
}

// A scattered choice finds what is common first, whatever pattern the lines come in.
LineCursor ShapeSet::pick_unread() { return unread_[mix(picks_++) % unread_count_]; }

// Returns how many lines fit.
size_t ShapeSet::read_with(const JsonShape& shape, const LineBlock& block) {
  std::array<LineCursor, StagedColumn::kBlockLines> cursors;
  std::copy_n(unread_.begin(), unread_count_, cursors.begin());
  std::span<LineCursor> fitted = shape.read(block.text, {cursors.data(), unread_count_});
  const size_t count = fitted.size();

  const std::span<LineCursor> tried(unread_.data(), std::exchange(unread_count_, 0));
  if (count == tried.size()) return count;
  for (const LineCursor cursor : tried) {
    if (!fitted.empty() && fitted.front().line == cursor.line) {
      fitted = fitted.subspan(1);
    } else {
      row_.clear_null(cursor.line);
      unread_[unread_count_++] = cursor;
    }
  }
  return count;
}

void ShapeSet::learn(const LineBlock& block) {
  const LineCursor example = pick_unread();
  const size_t size = block.ends[example.line] - example.offset;
  const char* line = block.text + example.offset;
  std::optional<JsonShape> shape;
  if (size <= kLongestExample && tree_.parse({line, size}) == JsonTree::Status::Ok) {
    shape = JsonShape::learn({line, size + 1}, tree_.root(), row_, options_);
  }
  if (shape) {
    apply(entries_.emplace_back(Entry{.shape = std::move(*shape)}), block);
    if (entries_.back().poor_blocks == 0) {
      next_pause_blocks_ = 0;
      return;
    }
    entries_.pop_back();
  }
  pause_blocks_ = next_pause_blocks_;
  next_pause_blocks_ = std::min(2 * next_pause_blocks_ + 1, kLongestPause);
}

void ShapeSet::rank() {
  std::erase_if(entries_, [](const Entry& entry) { return entry.poor_blocks > kMostPoorBlocks; });
  for (size_t i = entries_.size(); i > 1; --i) {
    if (entries_[i - 1].fitted > entries_[i - 2].fitted)
      std::swap(entries_[i - 1], entries_[i - 2]);
  }
}

}  // namespace weir
