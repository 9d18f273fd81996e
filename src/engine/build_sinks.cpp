// The part of JobBuilder that ends a stream.

#include "connectors/catalog.h"
#include "connectors/text_sink.h"
#include "engine/job_builder.h"
#include "engine/sampling.h"
#include "operators/final_table.h"
#include "operators/not_null.h"
#include "operators/upsert/to_upserts.h"
#include "plan/app_parts.h"
#include "plan/change_order.h"
#include "plan/row_identity.h"

namespace weir {

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const SinkNode& sink) {
  Stream stream = own_input(node);
  if (is_loose_end(node)) {
    for (const Post& task : stream.tasks) {
      if (task) task->set_sink(make_discarding_sink(), job_.loose_ends_);
    }
    return stream;
  }
  if (sink.table && !not_null_columns(sink.table->definition).empty()) {
    const size_t index = add_operator("NotNull", "", node.span, {stream.producer});
    chain(stream, index, make_not_null_check(sink, job_.operators_[index].meter));
  }
  const bool in_parallel = sink.table && !connector_of(*sink.table).has_one_writer();
  if (!in_parallel && stream.tasks.size() > 1) stream = redistribute(stream, 1, node.span);
  order_for_sink(stream, node);
  if (!sink.table && options_.final_only && node.inputs[0]->updates) {
    const FinalTableSpec spec{
        node.schema, display_order(*node.inputs[0]), options_.watcher,
        [&control = job_.control_] { return control.is_aborted() || control.failure(); }};
    const size_t index = add_operator("FinalTable", "", node.span, {stream.producer});
    job_.operators_[index].state_hint =
        "keep fewer rows with ORDER BY and LIMIT, or print the changes with --format changelog "
        "and without --final";
    chain(
        stream, index,
        [&](const OperatorContext& context) { return make_final_table(spec, context); },
        state_name(node));
  }

  JobOperator& writer = man(stream.producer = add_operator(node, {stream.producer}), stream.tasks);
  writer.role = JobOperator::Role::Sink;
  Committer* committer = add_committer(node, sink, writer.meter);
  const bool is_kept = sink.table && job_.keeper_;
  for (size_t instance = 0; instance < stream.tasks.size(); ++instance, ++writers_) {
    const Post& task = stream.tasks[instance];
    if (!task) continue;
    const WriteRequest request{options_.sampling ? options_.sampling->scrap_heap : environment_,
                               *task,
                               writer.meter,
                               std::to_string(writers_),
                               job_.control_,
                               sink.table ? &sink.table->definition : nullptr,
                               job_.keeper_ != nullptr,
                               committer,
                               instance,
                               writer.instances,
                               is_kept ? job_.keeper_->lineage_of(state_name(node)) : 0};
    task->set_latencies(options_.latencies);
    if (&node == first_sink_) task->set_onlooker(options_.onlooker);
    task->set_sink(open_sink(node, sink, request), writer.meter,
                   committer || (is_kept && spread_) ? state_name(node) : "");
  }
  return stream;
}

void JobBuilder::order_for_sink(Stream& stream, const PlanNode& node) {
  const std::span<const size_t> key = ordering_key(node);
  if (key.empty()) return;
  const bool is_scattered = stream.tasks.size() > 1 && (stream.senders == Senders::Independent ||
                                                        !changes_in_order_by(*node.inputs[0], key));
  const bool drops_before =
      node.updates && std::get<SinkNode>(node.step).table->provider->writes_upserts();
  if (!is_scattered && !drops_before) return;
  add_key(stream, {key.begin(), key.end()}, node.schema, node.span);
  if (is_scattered) stream = redistribute(stream, width(), node.span);
  const size_t index =
      add_operator(drops_before ? "ToUpserts" : "DropKey", "", node.span, {stream.producer});
  drops_before ? chain(stream, index, make_to_upserts) : chain(stream, index, make_drop_key());
}

Committer* JobBuilder::add_committer(const PlanNode& node, const SinkNode& sink, Meter& meter) {
  OutputKeeper* keeper = job_.keeper_;
  if (!keeper || !sink.table || spread_) return nullptr;
  std::unique_ptr<Committer> committer =
      connector_of(*sink.table)
          .open_committer({sink.table->definition, environment_, scheduler_.clock(), meter,
                           job_.control_, keeper->lineage_of(state_name(node))});
  Committer* borrowed = committer.get();
  if (committer) keeper->add_committer(state_name(node), std::move(committer));
  return borrowed;
}

std::unique_ptr<Sink> JobBuilder::open_sink(const PlanNode& node, const SinkNode& sink,
                                            const WriteRequest& request) const {
  const bool is_diverted =
      options_.sampling && (!sink.table || connector_of(*sink.table).writes_through_environment());
  if (options_.mode != JobOptions::Mode::Run && !is_diverted) return make_discarding_sink();
  if (sink.table) return connector_of(*sink.table).open_sink(request);
  if (options_.result_sink) return options_.result_sink();
  const ResultFormat format = options_.result_format;
  const bool updates = node.inputs[0]->updates && !options_.final_only;
  // A table's columns keep the widths of the rows before.
  return make_output_sink(
      {[format, updates, &node] { return make_result_encoder(format, node.schema, updates); },
       format != ResultFormat::Table},
      request);
}

}  // namespace weir
