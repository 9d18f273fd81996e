// The part of JobBuilder that leads bad and late rows aside.

#include <algorithm>

#include "engine/dead_letter_steps.h"
#include "engine/job_builder.h"
#include "plan/dead_letters.h"
#include "plan/describe.h"
#include "plan/references.h"
#include "runtime/dead_letters.h"

namespace weir {
namespace {

constexpr size_t kBranchBytes = 2 << 20;
constexpr size_t kLetterBytes = 256 << 10;

// That of the first scan behind the input that has one. Empty if none has.
std::string dead_letter_table_of(const PlanPtr& input) {
  for (const ScanNode* scan : scans_behind(input)) {
    if (!scan->dead_letter_table.empty()) return scan->dead_letter_table;
  }
  return {};
}

}  // namespace

// Its task gets its input in connect_dead_letters(), when all the senders are known.
JobBuilder::Stream JobBuilder::add(const PlanNode& node, const DeadLettersNode&) {
  Stream stream{{dead_letter_task()}};
  chain(stream, letters_.collector = add_operator(node, {}), make_letter_finisher());
  return stream;
}

JobBuilder::Post JobBuilder::dead_letter_task() {
  if (!letters_.task) letters_.task = add_tasks(1)[0];
  return *letters_.task;
}

void JobBuilder::connect_dead_letters() {
  if (!letters_.task) return;
  job_.operators_[letters_.collector].inputs = letters_.producers;
  feed(*letters_.task, merge(letters_.channels, Senders::Independent, false));
}

JobBuilder::Stream JobBuilder::split_off_dead_letters(const Stream& stream, const Span& span) {
  Stream rest{.producer = add_operator("Exchange", "without dead letters", span, {stream.producer}),
              .senders = stream.senders};
  JobOperator& metered = job_.operators_[rest.producer];
  metered.instances = stream.tasks.size();
  for (const Post& sender : stream.tasks) {
    const Post task = rest.tasks.emplace_back(stream.tasks.size() > 1 ? add_task(sender.place)
                                                                      : add_task_beside(sender));
    const Wire results = lay(sender, task, kBranchBytes);
    const Wire aside = lay(sender, dead_letter_task(), kLetterBytes);
    letters_.channels.push_back(aside.in);
    feed(task, merge({results.in}, Senders::Instances, false));
    Exchange exchange({results.out}, Route::ByKey, metered.meter);
    exchange.set_aside(aside.out);
    if (sender) sender->add_exchange(std::move(exchange));
  }
  letters_.producers.push_back(stream.producer);
  return rest;
}

void JobBuilder::fill_origins(Stream& stream, const PlanNode& node, size_t port) {
  if (!has_dead_letters_ || !waits_for_watermark(node)) return;
  const PlanPtr& input = node.inputs[port];
  const std::string target = dead_letter_table_of(input);
  if (target.empty()) return;
  const std::vector<const ScanNode*> scans = scans_behind(input);
  const std::string table = scans.size() == 1 ? scans[0]->table->definition.name : "";
  chain(stream, add_operator("Trace", "", node.span, {stream.producer}),
        make_origin_filler(input->schema, table, target));
}

void JobBuilder::chain_node(Stream& stream, const PlanNode& node, std::vector<size_t> inputs,
                            const MakeOperator& make) {
  const size_t index = add_operator(node, std::move(inputs));
  job_.operators_[index].is_keyed = true;
  const auto has_table = [](const PlanPtr& input) { return !dead_letter_table_of(input).empty(); };
  if (!has_dead_letters_ || !waits_for_watermark(node) ||
      std::ranges::none_of(node.inputs, has_table)) {
    return chain(stream, index, make, state_name(node));
  }
  const LateRowPolicy policy{"came too late for " + step_in_words(node),
                             node.inputs.size() == 1 ? dead_letter_table_of(node.inputs[0]) : ""};
  const auto make_tapped = [&](OperatorContext context, Task& task) {
    return make_late_row_tap(policy, context.clock, [&](LateRows& late) {
      context.late_rows = &late;
      return restored_stage(make(context), state_name(node), context.meter, task);
    });
  };
  chain_stages(stream, index, make_tapped, state_name(node));
  stream = split_off_dead_letters(stream, node.span);
}

}  // namespace weir
