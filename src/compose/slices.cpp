#include "compose/slices.h"

#include <numeric>

#include "operators/window/window_shape.h"

namespace weir {

bool can_be_sliced(const PlanNode& node) {
  const auto* aggregate = std::get_if<WindowAggregateNode>(&node.step);
  return aggregate && aggregate->window.kind != WindowKind::Attached && !node.inputs[0]->updates &&
         WindowShape(*aggregate, node.inputs[0]->schema).can_combine();
}

int64_t slice_width(const WindowSpec& window) {
  return std::gcd(std::gcd(window.size_ms, window.step_ms), window.offset_ms);
}

PlanNode slices_of(PlanNode aggregate) {
  WindowSpec& window = std::get<WindowAggregateNode>(aggregate.step).window;
  const int64_t width = slice_width(window);
  window = {WindowKind::Tumble, width, width, 0, window.on_instants, window.zone};
  return aggregate;
}

std::vector<size_t> slice_columns(const std::vector<size_t>& aggregates) {
  std::vector<size_t> columns = {WindowShape::kKeyColumn, WindowShape::kTimeColumn};
  for (const size_t aggregate : aggregates)
    columns.push_back(WindowShape::kTimeColumn + 1 + aggregate);
  return columns;
}

}  // namespace weir
