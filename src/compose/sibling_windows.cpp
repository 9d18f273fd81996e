#include "compose/sibling_windows.h"

#include <algorithm>
#include <list>

#include <fmt/format.h>

#include "compose/slices.h"
#include "compose/widening.h"
#include "plan/projection.h"

namespace weir {
namespace {

// A window with the Calc that prepares its rows, if that works for nothing else.
struct Sibling {
  const PlanNode* window = nullptr;
  PlanPtr source;
  CalcNode calc;
  std::vector<size_t> columns = {};
};

struct Family {
  std::string rows;  // As Itemized has it.
  std::vector<Sibling> members;
};

int64_t width_of(const Sibling& sibling) {
  return slice_width(std::get<WindowAggregateNode>(sibling.window->step).window);
}

std::vector<Sibling> candidates_among(const std::vector<PlanPtr>& nodes) {
  std::map<const PlanNode*, size_t> readers;
  for (const PlanPtr& node : nodes) {
    for (const PlanPtr& input : node->inputs) ++readers[input.get()];
  }
  const auto is_steady = [](const ExprPtr& expr) { return is_deterministic(*expr); };
  std::vector<Sibling> candidates;
  for (const PlanPtr& node : nodes) {
    if (!can_be_sliced(*node)) continue;
    const PlanPtr& input = node->inputs[0];
    const auto* calc = std::get_if<CalcNode>(&input->step);
    candidates.push_back(
        calc && readers[input.get()] == 1 && std::ranges::all_of(calc->outputs, is_steady)
            ? Sibling{node.get(), input->inputs[0], *calc}
            : Sibling{node.get(), input, {.outputs = column_references(input->schema)}});
  }
  return candidates;
}

std::string rows_of(const Sibling& sibling, Signatures& signatures) {
  const PlanNode by_value = with_input_columns(
      *sibling.window, [&](size_t column) { return signatures.of(sibling.calc.outputs[column]); });
  return fmt::format("{} {}", signatures.of({CalcNode{sibling.calc.filter}, {sibling.source}}),
                     itemize(by_value, signatures).rows);
}

// Returns the slices, whose input is a Calc with the values of all.
PlanPtr unite(std::vector<Sibling>& members, Signatures& signatures) {
  const Sibling& finest = members[0];
  PlanNode rows{CalcNode{finest.calc.filter}, {finest.source}, {}, finest.window->span};
  std::map<size_t, size_t> column_by_value;
  std::optional<PlanNode> slices;
  for (Sibling& member : members) {
    const PlanNode own = with_input_columns(*member.window, [&](size_t column) {
      const ExprPtr& value = member.calc.outputs[column];
      const auto [entry, is_new] =
          column_by_value.emplace(signatures.of(value), rows.schema.size());
      if (is_new) {
        std::get<CalcNode>(rows.step).outputs.push_back(value);
        rows.schema.push_back(member.window->inputs[0]->schema[column]);
      }
      return entry->second;
    });
    if (!slices) slices = slices_of(own);
    member.columns = slice_columns(add_items(*slices, own, signatures));
  }
  slices->inputs = {share(std::move(rows))};
  return share(std::move(*slices));
}

}  // namespace

SiblingWindows find_sibling_windows(const std::vector<PlanPtr>& nodes) {
  Signatures signatures;
  std::vector<Sibling> candidates = candidates_among(nodes);
  std::ranges::stable_sort(candidates, {}, width_of);
  std::list<Family> families;
  for (Sibling& sibling : candidates) {
    const std::string rows = rows_of(sibling, signatures);
    const auto found = std::ranges::find_if(families, [&](const Family& family) {
      return family.rows == rows && width_of(sibling) % width_of(family.members[0]) == 0;
    });
    (found != families.end() ? *found : families.emplace_back(Family{rows}))
        .members.push_back(std::move(sibling));
  }

  SiblingWindows result;
  std::map<const PlanNode*, PlanPtr> slices_by_window;
  std::set<PlanPtr> replaced;
  for (Family& family : families) {
    if (family.members.size() == 1) continue;
    const PlanPtr slices = unite(family.members, signatures);
    for (Sibling& member : family.members) {
      slices_by_window[member.window] = slices;
      result.readings[member.window] = {slices.get(), std::move(member.columns)};
      if (member.window->inputs[0] != member.source) replaced.insert(member.window->inputs[0]);
    }
  }
  for (const PlanPtr& node : nodes) {
    const auto slices = slices_by_window.find(node.get());
    if (slices != slices_by_window.end() && result.slices.insert(slices->second.get()).second)
      result.nodes.insert(result.nodes.end(), {slices->second->inputs[0], slices->second});
    if (!replaced.contains(node)) result.nodes.push_back(node);
  }
  return result;
}

}  // namespace weir
