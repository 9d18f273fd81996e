#include <algorithm>

#include "data/bytes.h"
#include "data/column_ops.h"
#include "data/key.h"
#include "operators/progress.h"
#include "operators/window/slice_stores.h"
#include "operators/window/window_aggregate.h"
#include "operators/window/window_time.h"
#include "runtime/late_rows.h"

namespace weir {
namespace {

constexpr size_t kBatchesOfManyKeys = 32;

// A row updates one slice, and an assembler makes windows of slices as the watermark passes.
class SlicedWindow final : public Operator {
 public:
  SlicedWindow(const WindowShape& shape, KeyedInput input, const OperatorContext& context)
      : shape_(shape),
        input_(input),
        context_(context),
        grid_(shape.window),
        stores_(shape_, grid_, kBatchesOfManyKeys * context.batch_rows) {}

  void push(const Batch& batch) override { count_late(context_, batch, add(batch, input_)); }

  // After a restore, inputs that were idle may bring a lower watermark than was reached.
  void advance(Timestamp watermark) override {
    watermark = std::max(watermark, watermark_);
    sent_watermark_ = std::exchange(watermark_, watermark);
    closed_ = grid_.closed_by(watermark_on_window_clock(watermark, shape_.window));
  }

  std::optional<Element> pull() override {
    if (phase_ == Phase::Reading) return Element::rows(read_window());
    if (phase_ == Phase::Finishing) {
      if (stores_.finish(window_, window_keys_, watermark_ == kEndOfTime)) phase_ = Phase::Between;
      return Element::rows({});
    }
    if (fired_ == closed_) return std::nullopt;
    const std::optional<SliceStores::NextWindow> next = stores_.next_window(fired_);
    if (next && next->end <= closed_) return begin_window(*next);
    fired_ = closed_;
    return std::nullopt;
  }

  size_t state_bytes() const override { return stores_.bytes(); }

  FrozenState freeze() override {
    return OperatorProgress{watermark_, stores_.arrivals()}.with(context_, stores_.freeze());
  }

  // Slices that are already in some fired window come back as late rows would.
  void restore(const StateImage& image) override {
    const OperatorProgress progress = OperatorProgress::read(image, context_);
    advance(progress.watermark);
    fired_ = closed_;
    stores_.skip_arrivals_to(progress.arrivals);
    std::vector<Type> types(2 + shape_.aggregates.size(), Type::bytes());
    types[WindowShape::kTimeColumn] = Type::bigint();
    const auto load = [&](StateTable, const Batch& saved) {
      const auto times = saved.columns[WindowShape::kTimeColumn]->values<int64_t>();
      if (!std::ranges::all_of(times, is_near_history)) ByteReader::damaged();
      add(saved, KeyedInput::SavedStates);
    };
    image.read_tables(
        context_.instance, context_.instances, [&](StateTable) { return std::span(types); }, load);
  }

 private:
  enum class Phase { Between, Reading, Finishing };

  // Returns the rows that missed at least one of their windows.
  std::vector<uint32_t> add(const Batch& batch, KeyedInput input) {
    const auto times = batch.columns[WindowShape::kTimeColumn]->values<int64_t>();
    slices_.resize(times.size());
    int64_t earliest = INT64_MAX;
    for (size_t row = 0; row < times.size(); ++row) {
      slices_[row] = grid_.slice_of(times[row]);
      earliest = std::min(earliest, slices_[row]);
    }
    if (earliest < closed_ || grid_.step() > grid_.size()) return add_one_by_one(batch, input);
    stores_.add(batch, input, slices_);
    return {};
  }

  std::vector<uint32_t> add_one_by_one(const Batch& batch, KeyedInput input) {
    std::vector<uint32_t> kept;
    std::vector<uint32_t> late;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      int64_t slice = slices_[row];
      const int64_t first_end = grid_.first_end(slice);
      const int64_t last_end = grid_.last_end(slice);
      if (first_end > last_end) continue;
      if (first_end <= closed_) late.push_back(row);
      if (last_end <= closed_) continue;
      if (first_end <= closed_) slice = stores_.slice_for_late_row(slice, closed_);
      slices_[kept.size()] = slice;
      kept.push_back(row);
    }
    slices_.resize(kept.size());
    if (!kept.empty()) stores_.add(batch.take(kept), input, slices_);
    return late;
  }

  Element begin_window(SliceStores::NextWindow window) {
    const int64_t end = window.end;
    window.part->assembler->begin(end);
    window_ = window;
    window_keys_ = 0;
    context_.meter.windows_fired.add(1);
    phase_ = Phase::Reading;
    fired_ = end;
    window_columns_ = {};
    const std::optional<Timestamp> before = watermark_before(grid_.start_of(end), shape_.window);
    if (!before || *before <= sent_watermark_ || *before >= watermark_) return Element::rows({});
    return Element::watermark(sent_watermark_ = *before);
  }

  Batch read_window() {
    std::vector<ColumnPtr> results;
    const Slots slots = window_.part->assembler->read(context_.batch_rows, results);
    window_keys_ += slots.size();
    if (slots.empty()) {
      phase_ = Phase::Finishing;
      return {};
    }
    Batch batch{slots.size(),
                decode_keys(window_.part->store.keys().keys(slots), shape_.key_types)};
    batch.columns.insert(batch.columns.end(), results.begin(), results.end());
    if (window_columns_.rows < batch.rows) {
      window_columns_ = {.rows = batch.rows};
      append_window_columns(grid_.start_of(grid_.start_of_window(fired_)), grid_.start_of(fired_),
                            batch.rows, shape_.window, window_columns_.columns);
    }
    for (const ColumnPtr& column : window_columns_.columns) {
      batch.columns.push_back(slice(column, 0, batch.rows));
    }
    return batch;
  }

  WindowShape shape_;
  KeyedInput input_;
  OperatorContext context_;
  SliceGrid grid_;
  SliceStores stores_;

  Timestamp watermark_ = kNoWatermark;
  Timestamp sent_watermark_ = kNoWatermark;
  int64_t closed_ = 0;  // Windows that end here or before take no more rows.
  int64_t fired_ = 0;   // Those have been emitted, but for this one until its phases are over.
  Phase phase_ = Phase::Between;
  SliceStores::NextWindow window_{};
  size_t window_keys_ = 0;  // So far.

  std::vector<int64_t> slices_;
  Batch window_columns_;  // The same for all batches of one window.
};

}  // namespace

std::unique_ptr<Operator> make_sliced_window(const WindowShape& shape, KeyedInput input,
                                             const OperatorContext& context) {
  return std::make_unique<SlicedWindow>(shape, input, context);
}

}  // namespace weir
