#include <algorithm>

#include "data/bytes.h"
#include "data/column_ops.h"
#include "data/key.h"
#include "operators/progress.h"
#include "operators/window/window_aggregate.h"
#include "operators/window/window_assembler.h"
#include "operators/window/window_time.h"
#include "runtime/late_rows.h"

namespace weir {
namespace {

// A row updates one slice, and an assembler makes windows of slices as the watermark passes.
class SlicedWindow final : public Operator {
 public:
  SlicedWindow(const WindowShape& shape, KeyedInput input, const OperatorContext& context)
      : shape_(shape),
        input_(input),
        context_(context),
        grid_(shape.window),
        store_(shape),
        assembler_(shape.window.kind == WindowKind::Hop
                       ? make_hopping_assembler(store_, grid_, shape)
                       : make_growing_assembler(store_, grid_)) {}

  void push(const Batch& batch) override { count_late(context_, batch, add(batch, input_)); }

  // After a restore, inputs that were idle may bring a lower watermark than was reached.
  void advance(Timestamp watermark) override {
    watermark = std::max(watermark, watermark_);
    sent_watermark_ = std::exchange(watermark_, watermark);
    closed_ = grid_.closed_by(watermark_on_window_clock(watermark, shape_.window));
  }

  std::optional<Element> pull() override {
    if (phase_ == Phase::Reading) return Element::rows(read_window());
    if (phase_ == Phase::Sweeping) {
      sweep();
      return Element::rows({});
    }
    if (fired_ == closed_) return std::nullopt;
    const std::optional<int64_t> end = assembler_->next_end(fired_);
    if (end && *end <= closed_) return begin_window(*end);
    fired_ = closed_;
    return std::nullopt;
  }

  size_t state_bytes() const override { return store_.bytes() + assembler_->bytes(); }

  FrozenState freeze() override {
    const auto visit_taken = [&](const auto& visit) { assembler_->visit_taken(visit); };
    return OperatorProgress{watermark_, store_.states().arrivals()}.with(
        context_, store_.freeze(grid_, visit_taken));
  }

  // Slices that are already in some fired window come back as late rows would.
  void restore(const StateImage& image) override {
    const OperatorProgress progress = OperatorProgress::read(image, context_);
    advance(progress.watermark);
    fired_ = closed_;
    store_.states().skip_arrivals_to(progress.arrivals);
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
  enum class Phase { Between, Reading, Sweeping };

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
    store_.add(batch, input, slices_);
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
      if (first_end <= closed_) slice = assembler_->slice_for_late_row(slice, closed_);
      slices_[kept.size()] = slice;
      kept.push_back(row);
    }
    slices_.resize(kept.size());
    if (!kept.empty()) store_.add(batch.take(kept), input, slices_);
    return late;
  }

  Element begin_window(int64_t end) {
    assembler_->begin(end);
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
    const Slots slots = assembler_->read(context_.batch_rows, results);
    if (slots.empty()) {
      phase_ = Phase::Sweeping;
      return {};
    }
    Batch batch{slots.size(), decode_keys(store_.keys().keys(slots), shape_.key_types)};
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

  // This comes before the window is freed, since its keys are likely to be in the next one too.
  void sweep() {
    const auto visit_taken = [&](const auto& visit) { assembler_->visit_taken(visit); };
    if (watermark_ != kEndOfTime && store_.sweep(visit_taken)) return;
    assembler_->finish(fired_);
    phase_ = Phase::Between;
  }

  WindowShape shape_;
  KeyedInput input_;
  OperatorContext context_;
  SliceGrid grid_;
  SliceStore store_;
  std::unique_ptr<WindowAssembler> assembler_;

  Timestamp watermark_ = kNoWatermark;
  Timestamp sent_watermark_ = kNoWatermark;
  int64_t closed_ = 0;  // Windows that end here or before take no more rows.
  int64_t fired_ = 0;   // Those have been emitted, but for this one until its phases are over.
  Phase phase_ = Phase::Between;

  std::vector<int64_t> slices_;
  Batch window_columns_;  // The same for all batches of one window.
};

}  // namespace

std::unique_ptr<Operator> make_sliced_window(const WindowShape& shape, KeyedInput input,
                                             const OperatorContext& context) {
  return std::make_unique<SlicedWindow>(shape, input, context);
}

}  // namespace weir
