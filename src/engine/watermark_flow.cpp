#include "engine/watermark_flow.h"

#include <algorithm>
#include <numeric>

#include "compose/window_starts.h"
#include "plan/references.h"

namespace weir {
namespace {

// Whether what becomes of a row there depends on its own time, and not on its window's.
bool goes_by_row_time(const PlanNode& node) {
  if (const auto* over = std::get_if<OverNode>(&node.step)) return over->time_column.has_value();
  if (const auto* unique = std::get_if<DeduplicateNode>(&node.step)) {
    return unique->time_column && !unique->keeps_last;
  }
  return is_a<TimeSortNode>(node) || join_with<IntervalJoin>(node) || join_with<TemporalJoin>(node);
}

// The node whose watermarks this one passes on unchanged.
const PlanNode* watermark_origin(const PlanNode* node) {
  while (node->inputs.size() == 1) {
    const WindowSpec* window = window_made_by(*node);
    const bool is_aggregate = std::holds_alternative<WindowAggregateNode>(node->step);
    const bool sets_its_own = is_a<StampNode, LimitNode, ElementNode, OutletNode>(*node);
    if (is_aggregate || sets_its_own || (window && window->kind == WindowKind::Session)) break;
    node = node->inputs[0].get();
  }
  return node;
}

}  // namespace

std::map<const PlanNode*, std::shared_ptr<WatermarkGroup>> group_scans(
    const std::vector<PlanPtr>& nodes) {
  std::map<const PlanNode*, std::shared_ptr<WatermarkGroup>> groups;
  for (const PlanPtr& node : nodes) {
    std::shared_ptr<WatermarkGroup> own;
    const auto* scan = std::get_if<ScanNode>(&node->step);
    if (scan && scan->watermark && scan->watermark->value) own = std::make_shared<WatermarkGroup>();
    for (const PlanPtr& input : node->inputs) {
      const std::shared_ptr<WatermarkGroup> joined = groups[input.get()];
      if (!own) own = joined;
      if (!joined || joined == own) continue;
      for (auto& [member, group] : groups) group = group == joined ? own : group;
    }
    groups[node.get()] = own;
  }
  return groups;
}

WatermarkGrain grain_of(const std::vector<PlanPtr>& nodes) {
  using Kind = WatermarkGrain::Kind;
  const bool retracts_from_windows = std::ranges::any_of(nodes, [](const PlanPtr& node) {
    return is_a<WindowAggregateNode>(*node) && node->inputs[0]->updates;
  });
  int64_t width_ms = 0;
  for (const PlanPtr& node : nodes) {
    if (goes_by_row_time(*node)) width_ms = 1;
    const WindowSpec* window = window_made_by(*node);
    if (!window || window->kind == WindowKind::Attached) continue;
    if (window->kind == WindowKind::Session) {
      return {retracts_from_windows ? Kind::Exact : Kind::Sessions};
    }
    // Zones are whole seconds apart.
    const int64_t zone_ms = window->zone.is_utc() ? 0 : kMillisPerSecond;
    for (const int64_t length : {window->size_ms, window->step_ms, window->offset_ms, zone_ms}) {
      width_ms = std::gcd(width_ms, length);
    }
  }
  return {retracts_from_windows ? Kind::EverySlice : Kind::Slices, std::max<int64_t>(width_ms, 1)};
}

bool inputs_share_watermarks(const PlanNode& node) {
  const PlanNode* first = watermark_origin(node.inputs[0].get());
  return std::ranges::all_of(
      node.inputs, [&](const PlanPtr& input) { return watermark_origin(input.get()) == first; });
}

}  // namespace weir
