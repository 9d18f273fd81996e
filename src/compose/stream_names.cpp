#include "compose/stream_names.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "compose/discovery.h"
#include "compose/sharing.h"
#include "compose/widening.h"
#include "data/bytes.h"
#include "plan/references.h"

namespace weir {

StreamNames name_streams(const Plan& plan, const std::vector<std::string>& components) {
  const std::vector<PlanPtr> nodes = plan.nodes();
  // It could end a stream that another query still reads.
  if (std::ranges::any_of(nodes, [](const PlanPtr& node) { return is_a<LimitNode>(*node); }))
    return {};
  std::string code;
  for (const std::string& component : std::set(components.begin(), components.end()))
    put_text(code, component);
  std::map<const void*, std::string> spellings;
  Signatures signatures([&](const void* object) { return spellings.at(object); });
  const std::set<PlanPtr> shareable = worth_sharing(plan);
  StreamNames names;
  for (const PlanPtr& node : nodes) {
    if (!shareable.contains(node)) continue;
    if (const auto* scan = std::get_if<ScanNode>(&node->step))
      spellings[scan->table.get()] = identity_of(*scan->table);
    names[node.get()] = spellings[node.get()] = to_hex(sha256(code + signatures.of(*node)));
  }
  // Two tables may be declared alike, and a name must lead back to one step.
  std::multiset<std::string> all;
  for (const auto& [node, name] : names) all.insert(name);
  std::erase_if(names, [&](const auto& entry) { return all.count(entry.second) > 1; });
  return names;
}

std::vector<PlanPtr> upstream_of(const PlanPtr& step) { return Plan{{step}}.nodes(); }

std::vector<PlanPtr> find_cuts(const Plan& plan, const StreamNames& names,
                               const std::function<bool(const std::string&)>& exists) {
  const std::vector<PlanPtr> nodes = plan.nodes();
  const auto stands_alone = [&](const PlanPtr& step) {
    const std::vector<PlanPtr> behind = upstream_of(step);
    const auto is_behind = [&](const PlanPtr& node) {
      return std::ranges::count(behind, node) > 0;
    };
    const auto is_hidden = [&](const PlanPtr& node) { return node != step && is_behind(node); };
    return std::ranges::all_of(nodes, [&](const PlanPtr& node) {
      return is_behind(node) || std::ranges::none_of(node->inputs, is_hidden);
    });
  };
  std::map<PlanPtr, size_t> numbers;
  StepInputs inputs;
  for (const PlanPtr& node : nodes) {
    numbers[node] = inputs.size();
    std::vector<size_t>& own = inputs.emplace_back();
    for (const PlanPtr& input : node->inputs) own.push_back(numbers.at(input));
  }
  const auto can_be_cut = [&](size_t step) {
    const auto name = names.find(nodes[step].get());
    return name != names.end() && exists(name->second) && stands_alone(nodes[step]);
  };
  std::vector<PlanPtr> cuts;
  for (const size_t step : discover_cuts(inputs, can_be_cut)) cuts.push_back(nodes[step]);
  return cuts;
}

}  // namespace weir
