#include "operators/window/window_gate.h"

#include <algorithm>

namespace weir {
namespace {

class WindowGate final : public Transform {
 public:
  WindowGate(size_t start_column, Timestamp after) : start_column_(start_column), after_(after) {}

  Batch apply(const Batch& batch, Timestamp) override {
    const Column& starts = *batch.columns[start_column_];
    const std::span<const int64_t> times = starts.values<int64_t>();
    Timestamp earliest = kEndOfTime;
    for (const Timestamp time : times) earliest = std::min(earliest, time);
    if (earliest > after_) return batch;
    std::vector<uint32_t> kept;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (times[row] > after_ || starts.is_null(row)) kept.push_back(row);
    }
    return batch.take(kept);
  }

 private:
  size_t start_column_;
  Timestamp after_;
};

}  // namespace

std::unique_ptr<Transform> make_window_gate(size_t start_column, Timestamp after) {
  return std::make_unique<WindowGate>(start_column, after);
}

}  // namespace weir
