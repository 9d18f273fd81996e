#include "operators/pick_columns.h"

namespace weir {
namespace {

class PickColumns final : public Transform {
 public:
  explicit PickColumns(std::vector<size_t> columns) : columns_(std::move(columns)) {}

  Batch apply(const Batch& batch, Timestamp) override {
    Batch picked = batch;
    picked.columns.clear();
    for (const size_t column : columns_) picked.columns.push_back(batch.columns[column]);
    return picked;
  }

  size_t ns_per_row() const override { return 0; }

 private:
  std::vector<size_t> columns_;
};

}  // namespace

std::unique_ptr<Transform> make_pick_columns(std::vector<size_t> columns) {
  return std::make_unique<PickColumns>(std::move(columns));
}

}  // namespace weir
