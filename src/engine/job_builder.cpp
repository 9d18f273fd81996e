#include "engine/job_builder.h"

#include <algorithm>
#include <numeric>

#include "connectors/catalog.h"
#include "connectors/generator/values.h"
#include "engine/resumption.h"
#include "engine/sampling.h"
#include "engine/state_identity.h"
#include "engine/watermark_flow.h"
#include "plan/describe.h"
#include "plan/references.h"
#include "plan/state_growth.h"
#include "runtime/row_preparer.h"

namespace weir {
namespace {

// What one sender may have in flight, over all its channels to one consumer.
constexpr size_t kCreditBytes = 2 << 20;
constexpr size_t kLeastChannelBytes = 64 << 10;

const Seams kNoSeams;

}  // namespace

JobBuilder::JobBuilder(Job& job, Scheduler& scheduler, const RunEnvironment& environment,
                       const JobOptions& options)
    : job_(job),
      scheduler_(scheduler),
      environment_(environment),
      options_(options),
      seams_(options.seams ? *options.seams : kNoSeams),
      spread_(seams_.spread),
      workers_(seams_.workers) {
  if (!workers_.empty()) return;
  workers_.resize(scheduler.workers());
  std::iota(workers_.begin(), workers_.end(), 0);
}

void JobBuilder::build(const Plan& plan) {
  first_sink_ = plan.sinks[0].get();
  std::vector<PlanPtr> nodes = own_nodes(plan);
  // Sinks make folders, so they come last, when nothing else can refuse the job.
  std::ranges::stable_partition(
      nodes, [](const PlanPtr& node) { return !std::holds_alternative<SinkNode>(node->step); });
  has_dead_letters_ =
      std::ranges::any_of(nodes, [](const PlanPtr& node) { return is_a<DeadLettersNode>(*node); });
  state_names_ = options_.seams ? seams_.state_names : name_states(plan);
  watermark_groups_ = group_scans(nodes);
  survey_.grain = grain_ = grain_of(nodes);
  // A node shares slices by itself, and a slice has lost the origins that a late row needs.
  if ((spread_ ? spread_->borrowed.empty() : !options_.seams) && !has_dead_letters_) {
    siblings_ = find_sibling_windows(nodes);
    job_.nodes_ = nodes = siblings_.nodes;
  }
  for (const PlanPtr& node : nodes) {
    if (is_inlet(*node)) continue;
    for (const PlanNode* input : inputs_of(*node)) ++consumers_[input];
  }
  for (const PlanPtr& node : nodes) {
    node_in_hand_ = node.get();
    Stream& stream = streams_[node.get()] =
        is_inlet(*node)
            ? add_inlet(*node)
            : std::visit([&](const auto& step) { return add(*node, step); }, node->step);
    add_gate(stream, *node);
    if (spread_) add_tee(stream, *node);
  }
  connect_dead_letters();
  // A sender must get its turns, to outrun a reader on the same worker; and so must other queries.
  for (size_t i = 0; (sheds_ || options_.seams) && i < job_.tasks_.size(); ++i)
    job_.tasks_[i]->limit_steps(kNanosPerMilli);
  if (seams_.outlet) add_outlet(*plan.sinks[0]);
  if (spread_) job_.survey_ = std::make_shared<Survey>(std::move(survey_));
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const ScanNode& scan) {
  const Connector& connector = connector_of(*scan.table);
  SourceInput::Settings settings{.table = scan.table->definition.name,
                                 .policy = connector.read_policy,
                                 .grain = grain_,
                                 .dead_letter_table = scan.dead_letter_table,
                                 .spares_watermarks = spread_ != nullptr};
  if (const std::optional<SamplePace> pace = sample_pace(node)) {
    settings.policy.rows_per_second = pace->rows_per_second;
    if (pace->is_flat_out || connector.own_pace()) settings.policy.rows_per_second.reset();
  }
  if (scan.exact_watermarks) settings.grain.kind = WatermarkGrain::Kind::Exact;
  std::optional<int64_t>& idle_timeout_ms = settings.policy.idle_timeout_ms;
  if (!idle_timeout_ms) idle_timeout_ms = scan.idle_timeout_ms;
  if (idle_timeout_ms == 0) idle_timeout_ms.reset();
  if (scan.watermark && scan.watermark->value) {
    settings.time_column = scan.watermark->time_column;
    settings.time_name = node.schema[scan.watermark->time_column].name;
  }
  const auto preparer = std::make_shared<RowPreparer>(scan, node.schema, settings.policy,
                                                      settings.grain, scheduler_.clock());
  const Stream stream = add_source(
      node, std::move(settings), [preparer](SplitRows& rows) { preparer->prepare(rows); },
      [&](const SourceContext& context) {
        return connector.open_source({scan.table->definition, scan.read, environment_, context,
                                      job_.control_, job_.keeper_ != nullptr,
                                      options_.mode == JobOptions::Mode::Rehearse});
      });
  return scan.dead_letter_table.empty() ? stream : split_off_dead_letters(stream, node.span);
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const ValuesNode& values) {
  return add_source(
      node, {}, [](SplitRows&) {},
      [&](const SourceContext& context) {
        return make_values_source(values, node.schema, context);
      });
}

JobBuilder::Stream JobBuilder::add_source(
    const PlanNode& node, SourceInput::Settings settings,
    const std::function<void(SplitRows&)>& prepare,
    const std::function<std::unique_ptr<Source>(const SourceContext&)>& open) {
  SplitShare share;
  if (spread_ && spread_->shares.contains(&node)) share = spread_->shares.at(&node);
  Stream stream{.producer = add_operator(node, {}),
                .senders = share.count > 1 ? Senders::Independent : Senders::Instances};
  for (size_t i = 0; i < share.count; ++i) stream.tasks.push_back(add_source_task(i));
  JobOperator& source = man(stream.producer, stream.tasks);
  source.role = JobOperator::Role::Source;
  std::shared_ptr<WatermarkGroup> group = watermark_groups_[&node];
  if (group && std::ranges::count(job_.groups_, group) == 0) job_.groups_.push_back(group);
  if (!group) group = std::make_shared<WatermarkGroup>();
  settings.batch_rows = options_.batch_rows;
  for (; share.index < share.count; ++share.index) {
    const Post& task = stream.tasks[share.index];
    if (!task || options_.mode == JobOptions::Mode::Describe) continue;
    const SourceContext& context = job_.source_contexts_.emplace_back(SourceContext{
        *task, source.meter, prepare, environment_.warn, settings.policy.idle_timeout_ms,
        !settings.dead_letter_table.empty(), share, sample_pace(node)});
    auto input =
        std::make_unique<SourceInput>(open(context), settings, context, job_.control_, group);
    if (const StateImage* saved = saved_state(state_name(node))) input->restore(*saved);
    job_.sources_.push_back(source.source = input.get());
    task->set_input(std::move(input), state_name(node));
  }
  return stream;
}

std::vector<const PlanNode*> JobBuilder::inputs_of(const PlanNode& node) const {
  const auto reading = siblings_.readings.find(&node);
  if (reading != siblings_.readings.end()) return {reading->second.slices};
  std::vector<const PlanNode*> inputs(node.inputs.size());
  std::ranges::transform(node.inputs, inputs.begin(), &PlanPtr::get);
  return inputs;
}

JobBuilder::Stream JobBuilder::own_input(const PlanNode& node, size_t port) {
  const PlanNode* input = inputs_of(node)[port];
  const Stream& shared = streams_.at(input);
  if (consumers_.at(input) == 1) return shared;

  Stream branch{.producer = add_operator("Exchange", "branch", node.span, {shared.producer}),
                .senders = shared.senders};
  JobOperator& exchange = job_.operators_[branch.producer];
  exchange.instances = shared.tasks.size();
  for (const Post& sender : shared.tasks) {
    const Post task = branch.tasks.emplace_back(add_task_beside(sender));
    feed(task, connect({{sender}}, {task}, exchange.meter)[0]);
  }
  return branch;
}

void JobBuilder::chain(Stream& stream, size_t index, const MakeOperator& make,
                       const std::string& state) {
  const auto make_stage = [&](const OperatorContext& context, Task& task) {
    return restored_stage(make(context), state, context.meter, task);
  };
  chain_stages(stream, index, make_stage, state);
}

void JobBuilder::chain_stages(Stream& stream, size_t index, const MakeStage& make,
                              const std::string& state) {
  JobOperator& chained = man(stream.producer = index, stream.tasks);
  for (size_t i = 0; i < chained.instances; ++i) {
    if (!stream.tasks[i]) continue;
    Task& task = *stream.tasks[i];
    add_stage(
        task, index,
        make({scheduler_.clock(), chained.meter, options_.batch_rows, i, chained.instances}, task),
        state);
  }
}

std::unique_ptr<Stage> JobBuilder::restored_stage(std::unique_ptr<Operator> instance,
                                                  const std::string& state, Meter& meter,
                                                  Task& task) {
  if (const StateImage* saved = saved_state(state)) instance->restore(*saved);
  return make_operator_stage(std::move(instance), meter, job_.budget_, task);
}

void JobBuilder::chain(Stream& stream, size_t index, const std::shared_ptr<Transform>& transform) {
  JobOperator& chained = man(stream.producer = index, stream.tasks);
  for (const Post& task : stream.tasks) {
    if (task) add_stage(*task, index, make_transform_stage(transform, chained.meter, *task));
  }
}

void JobBuilder::add_stage(Task& task, size_t index, std::unique_ptr<Stage> stage,
                           const std::string& state) {
  const Sampling* sampling = options_.sampling;
  if (sampling && sampling->spy) stage = spied_on(std::move(stage), index, sampling->spy);
  task.add_stage(std::move(stage), state);
}

std::optional<SamplePace> JobBuilder::sample_pace(const PlanNode& source) const {
  return options_.sampling ? options_.sampling->pace_of(source) : std::nullopt;
}

JobOperator& JobBuilder::man(size_t index, const std::vector<Post>& tasks) {
  JobOperator& step = job_.operators_[index];
  step.instances = tasks.size();
  for (const Post& task : tasks) {
    if (task) step.tasks.push_back(task.task);
  }
  return step;
}

JobBuilder::Stream JobBuilder::redistribute(const Stream& stream, size_t instances,
                                            const Span& span, Route route) {
  const char* how = route == Route::ByKey ? "by key" : "to the worker that made the rows";
  Stream result{.producer = add_operator("Exchange", instances > 1 ? how : "gather", span,
                                         {stream.producer})};
  JobOperator& exchange = job_.operators_[result.producer];
  exchange.instances = stream.tasks.size();
  if (instances > 1) exchange.route = route;
  result.tasks = add_tasks(instances);
  if (stream.senders == Senders::Independent && instances > 1) result.senders = Senders::Staggered;
  const Inputs inputs = connect(stream, result.tasks, exchange.meter, route);
  for (size_t i = 0; i < instances; ++i) feed(result.tasks[i], inputs[i]);
  return result;
}

JobBuilder::Inputs JobBuilder::connect(const Stream& from, const std::vector<Post>& receivers,
                                       Meter& meter, Route route) {
  const size_t limit_bytes = std::max(kCreditBytes / receivers.size(), kLeastChannelBytes);
  std::vector<Inputs> inbound(receivers.size());
  for (const Post& sender : from.tasks) {
    std::vector<std::shared_ptr<Outbound>> outbound;
    for (size_t i = 0; i < receivers.size(); ++i) {
      Wire wire = lay(sender, receivers[i], limit_bytes);
      outbound.push_back(std::move(wire.out));
      inbound[i].push_back(std::move(wire.in));
    }
    if (sender) sender->add_exchange(Exchange(std::move(outbound), route, meter));
  }
  Inputs gates;
  gates.reserve(inbound.size());
  for (Inputs& channels : inbound) gates.push_back(merge(std::move(channels), from.senders));
  return gates;
}

size_t JobBuilder::add_operator(const PlanNode& node, std::vector<size_t> inputs) {
  const size_t index =
      add_operator(node_name(node), node_details(node), node.span, std::move(inputs));
  job_.operators_[index].in_words = step_in_words(node);
  job_.operators_[index].state_hint = how_to_bound_state(node);
  return index;
}

size_t JobBuilder::add_operator(std::string name, std::string details, Span span,
                                std::vector<size_t> inputs) {
  JobOperator& added = job_.operators_.emplace_back();
  added.name = std::move(name);
  added.details = std::move(details);
  added.span = std::move(span);
  added.inputs = std::move(inputs);
  added.node = node_in_hand_;
  return job_.operators_.size() - 1;
}

const StateImage* JobBuilder::saved_state(const std::string& name) const {
  const Snapshot* saved = options_.resumption ? &options_.resumption->state : options_.restore;
  if (!saved) return nullptr;
  const auto found = saved->find(name);
  return found == saved->end() || found->second.empty() ? nullptr : &found->second;
}

}  // namespace weir
