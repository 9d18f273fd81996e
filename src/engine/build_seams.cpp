// The part of JobBuilder that joins a job to others.

#include <set>

#include "engine/job_builder.h"
#include "operators/window/window_gate.h"

namespace weir {

std::vector<PlanPtr> JobBuilder::own_nodes(const Plan& plan) const {
  std::vector<PlanPtr> nodes = plan.nodes();
  std::set<PlanPtr> needed(plan.sinks.begin(), plan.sinks.end());
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (!needed.contains(*node) || seams_.inlets.contains(node->get())) continue;
    needed.insert((*node)->inputs.begin(), (*node)->inputs.end());
  }
  std::erase_if(nodes, [&](const PlanPtr& node) { return !needed.contains(node); });
  return nodes;
}

JobBuilder::Stream JobBuilder::add_inlet(const PlanNode& node, const std::shared_ptr<Tap>& tap) {
  Task* task = add_task(next_worker());
  task->set_input(tap);
  tap->bind(*task, job_.control_);
  const size_t index = add_operator("Tap", "", node.span, {});
  job_.operators_[index].instances = 1;
  return {{task}, index};
}

void JobBuilder::add_gate(Stream& stream, const PlanNode& node) {
  const auto gate = seams_.gates.find(&node);
  if (gate == seams_.gates.end()) return;
  const auto [column, after] = gate->second;
  chain(stream,
        add_operator("WholeWindows", "after " + format_time(after), node.span, {stream.producer}),
        make_window_gate(column, after));
}

void JobBuilder::add_outlet(const PlanNode& root) {
  Stream stream = streams_.at(&root);
  if (stream.tasks.size() > 1) stream = redistribute(stream, 1, root.span);
  stream.tasks[0]->set_hub(*seams_.outlet);
}

}  // namespace weir
