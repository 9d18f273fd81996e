#include "state/snapshot.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "data/serialized_batch.h"

namespace weir {

// Gathers rows into blocks of one kind, each for a narrow range of key groups.
class StateWriter::Sorter {
 public:
  Sorter(BlockWriter& blocks, BlockLabel::Kind kind) : blocks_(blocks), kind_(kind) {}

  void add(const Batch& rows, StateTable table) {
    const BatchSerializer serializer(rows);
    if (rows.rows == 0) return append(ranges_[0], serializer, {}, table);
    for (size_t first = 0; first < rows.rows; first += kRowsAtOnce) {
      sort(rows.columns[0]->values<StringView>(), first, std::min(first + kRowsAtOnce, rows.rows));
      for (Range& range : ranges_) {
        if (range.count > 0) append(range, serializer, {range.rows, range.count}, table);
      }
    }
  }

  void flush() {
    for (Range& range : ranges_) put(range);
  }
  uint64_t bytes() const { return bytes_; }

 private:
  static constexpr size_t kRanges = 16;
  static constexpr KeyGroup kGroupsPerRange = kKeyGroups / kRanges;
  static constexpr size_t kRowsAtOnce = 16'384;
  static constexpr size_t kBlockBytes = 24 << 10;

  struct Range {
    std::string block;
    uint64_t groups = 0;  // A bit for each that the block has.
    uint32_t* rows = nullptr;
    size_t count = 0;
  };
  static_assert(kGroupsPerRange == 64);

  void sort(std::span<const StringView> keys, size_t first, size_t end) {
    // The odd stride keeps the ranges' lists in different sets of the cache.
    const size_t stride = end - first + 17;
    sorted_.resize(std::max(sorted_.size(), kRanges * stride));
    for (size_t i = 0; i < kRanges; ++i) {
      ranges_[i].rows = &sorted_[i * stride];
      ranges_[i].count = 0;
    }
    for (size_t row = first; row < end; ++row) {
      const KeyGroup group = key_group_of(keys[row].view());
      Range& range = ranges_[group / kGroupsPerRange];
      range.groups |= uint64_t{1} << group % kGroupsPerRange;
      range.rows[range.count++] = row;
    }
  }

  void append(Range& range, const BatchSerializer& rows, Rows chosen, StateTable table) {
    piece_.clear();
    rows.write(chosen, piece_);
    bytes_ += piece_.size();
    if (range.block.empty()) range.block += static_cast<char>(kBlockVersion);
    put_number(range.block, static_cast<int64_t>(table));
    put_text(range.block, piece_);
    if (range.block.size() >= kBlockBytes) put(range);
  }

  void put(Range& range) {
    if (range.block.empty()) return;
    const KeyGroup base = (&range - ranges_.data()) * kGroupsPerRange;
    const uint64_t groups = std::max<uint64_t>(std::exchange(range.groups, 0), 1);
    blocks_.put({kind_, base + std::countr_zero(groups), base + 63 - std::countl_zero(groups)},
                range.block);
    range.block.clear();
  }

  BlockWriter& blocks_;
  BlockLabel::Kind kind_;
  std::array<Range, kRanges> ranges_;
  std::vector<uint32_t> sorted_;
  std::string piece_;
  uint64_t bytes_ = 0;
};

StateWriter::StateWriter(BlockWriter& blocks, bool allows_changes)
    : blocks_(blocks),
      allows_changes_(allows_changes),
      rows_(std::make_unique<Sorter>(blocks, BlockLabel::Kind::Rows)),
      erased_(std::make_unique<Sorter>(blocks, BlockLabel::Kind::ErasedKeys)) {}

StateWriter::~StateWriter() = default;

void StateWriter::add_common(std::string_view bytes) { blocks_.put({}, bytes); }

void StateWriter::add_rows(const Batch& rows, StateTable table) {
  if (rows.rows > 0) rows_->add(rows, table);
}

bool StateWriter::keep(StateTable table) {
  if (!allows_changes_) return false;
  if (kept_.empty()) kept_ += static_cast<char>(kBlockVersion);
  put_number(kept_, static_cast<int64_t>(table));
  return true;
}

void StateWriter::erase_keys(const ColumnPtr& keys, StateTable table) {
  if (allows_changes_) erased_->add({keys->size(), {keys}}, table);
}

uint64_t StateWriter::bytes() const { return rows_->bytes() + erased_->bytes(); }

StateWriter::Outcome StateWriter::finish() {
  rows_->flush();
  if (!kept_.empty()) {
    erased_->flush();
    blocks_.put({BlockLabel::Kind::KeptTables}, kept_);
  }
  return {!kept_.empty(), std::move(after_commit_)};
}

StateLayer capture(const FrozenState& state) {
  std::vector<StateLayer> layers;
  capture_onto(layers, state, false);
  return std::move(layers[0]);
}

void capture_onto(std::vector<StateLayer>& layers, const FrozenState& state, bool allows_changes) {
  struct InMemory final : BlockWriter {
    void put(const BlockLabel& label, std::string_view bytes) override {
      layer.push_back({label, [kept = std::string(bytes)] { return kept; }});
    }
    StateLayer layer;
  } blocks;
  StateWriter writer(blocks, allows_changes && !layers.empty());
  state(writer);
  if (!writer.finish().holds_changes) layers.clear();
  layers.push_back(std::move(blocks.layer));
}

}  // namespace weir
