#include "engine/node/inheritance.h"

#include <algorithm>

#include "engine/state_match.h"
#include "plan/dead_letters.h"
#include "plan/references.h"
#include "runtime/split_set.h"

namespace weir {
namespace {

// The highest time at which the tables behind the node were joined. One that an edit has since
// renamed may be any of them.
Timestamp joining_time(const PlanPtr& node, const PreparedQuery& query, const Joining& joining) {
  const auto reads = [](const PlanPtr& reader, const std::string& table) {
    return std::ranges::any_of(scans_behind(reader), [&](const ScanNode* scan) {
      return scan->table->definition.name == table;
    });
  };
  Timestamp time = kNoWatermark;
  for (const Joining::Split& split : joining.splits) {
    const auto reads_it = [&](const PlanPtr& reader) { return reads(reader, split.table); };
    if (reads_it(node) || std::ranges::none_of(query.plan.sinks, reads_it))
      time = std::max(time, split.progress.highest_time);
  }
  return time;
}

}  // namespace

Snapshot inherit_state(const PreparedQuery& query, const Snapshot& saved, const Warner& notify,
                       std::map<std::string, std::string>* names) {
  const std::map<std::string, std::string> heirs =
      match_names(query.plan, saved, query.spec.dropped, notify);
  if (names) *names = heirs;
  Snapshot state;
  for (const auto& [owner, name] : query.state_names) {
    // A sink that has prepared nothing is still one that the checkpoint knows.
    const auto heir = heirs.find(name);
    const auto image = saved.find(heir != heirs.end() ? heir->second : name);
    if (heir != heirs.end() || (image != saved.end() && image->second.empty()))
      state[name] = image->second;
  }
  return state;
}

void note_joining(Joining& joining, const PlanNode& scan, const StateImage& image) {
  for (auto& [key, progress] : SplitSet::progress_in(image)) {
    joining.highest_time = std::max(joining.highest_time, progress.highest_time);
    joining.splits.push_back(
        {std::get<ScanNode>(scan.step).table->definition.name, key, std::move(progress)});
  }
}

std::map<const PlanNode*, Seams::WindowGate> window_gates(
    const PreparedQuery& query, const Joining& joining,
    const std::function<bool(const PlanNode*)>& is_inlet) {
  std::map<const PlanNode*, Seams::WindowGate> gates;
  for (const PlanPtr& node : query.nodes) {
    const auto start = query.window_starts.find(node.get());
    if (start == query.window_starts.end() || (is_a<CalcNode>(*node) && !is_inlet(node.get())))
      continue;
    const Timestamp time = joining_time(node, query, joining);
    if (time != kNoWatermark)
      gates[node.get()] = {start->second.column, start->second.zone.to_local(time)};
  }
  return gates;
}

}  // namespace weir
