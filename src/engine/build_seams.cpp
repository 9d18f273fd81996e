// The part of JobBuilder that joins a job to others.

#include <numeric>
#include <set>

#include "base/text.h"
#include "engine/job_builder.h"
#include "operators/pick_columns.h"
#include "operators/window/window_gate.h"
#include "plan/describe.h"

namespace weir {

std::vector<PlanPtr> JobBuilder::own_nodes(const Plan& plan) const {
  std::vector<PlanPtr> nodes = plan.nodes();
  std::set<PlanPtr> needed(plan.sinks.begin(), plan.sinks.end());
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (!needed.contains(*node) || is_inlet(**node)) continue;
    needed.insert((*node)->inputs.begin(), (*node)->inputs.end());
  }
  std::erase_if(nodes, [&](const PlanPtr& node) { return !needed.contains(node); });
  return nodes;
}

bool JobBuilder::is_inlet(const PlanNode& node) const {
  return spread_ ? spread_->borrowed.contains(&node) : seams_.inlets.contains(&node);
}

JobBuilder::Stream JobBuilder::add_inlet(const PlanNode& node) {
  if (spread_) return add_borrowed(node);
  const std::shared_ptr<Tap>& tap = seams_.inlets.at(&node);
  const Post task = add_source_task();
  task->set_input(tap);
  tap->bind(*task, job_.control_);
  const size_t index = add_operator("Tap", "", node.span, {});
  job_.operators_[index].instances = 1;
  return {{task}, index};
}

JobBuilder::Stream JobBuilder::add_borrowed(const PlanNode& node) {
  const auto& [outflow, lender] = spread_->borrowed.at(&node);
  Stream stream{{add_source_task()}};
  const Post& task = stream.tasks[0];
  survey_.cautious_slots.insert(task.place);
  Inputs taps(outflow.instances);
  for (size_t i = 0; task && i < taps.size(); ++i)
    taps[i] = spread_->wiring->tap(node, i, *task, job_.control_);
  feed(task, merge(std::move(taps), outflow.senders));
  std::vector<size_t> columns(node.schema.size());
  std::iota(columns.begin(), columns.end(), 0);
  chain(stream, add_operator(node_name(node), "reused from " + quote(lender), node.span, {}),
        make_pick_columns(std::move(columns)));
  job_.operators_[stream.producer].role = JobOperator::Role::Source;
  return stream;
}

void JobBuilder::add_tee(const Stream& stream, const PlanNode& node) {
  survey_.outflows[&node] = {stream.tasks.size(), stream.senders};
  survey_.first_slots[&node] = stream.tasks[0].place;
  for (size_t i = 0; spread_->offered.contains(&node) && i < stream.tasks.size(); ++i) {
    if (const Post& task = stream.tasks[i])
      task->add_stage(spread_->wiring->tee(node, i, *task, job_.control_));
  }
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
