// The part of JobBuilder that knows each step between a source and a sink.

#include "engine/job_builder.h"
#include "engine/watermark_flow.h"
#include "operators/add_key.h"
#include "operators/aggregate/group_aggregate.h"
#include "operators/calc.h"
#include "operators/expand.h"
#include "operators/join/join.h"
#include "operators/limit.h"
#include "operators/lookup/lookup_join.h"
#include "operators/over/over.h"
#include "operators/pick_columns.h"
#include "operators/rank/deduplicate.h"
#include "operators/rank/rank.h"
#include "operators/rank/time_sort.h"
#include "operators/stamp.h"
#include "operators/unnest.h"
#include "operators/upsert/materialize.h"
#include "operators/upsert/recall_results.h"
#include "operators/upsert/to_upserts.h"
#include "operators/window/key_by.h"
#include "operators/window/session_rows.h"
#include "operators/window/window_aggregate.h"
#include "operators/window/window_assign.h"
#include "plan/change_order.h"
#include "plan/describe.h"
#include "plan/state_growth.h"

namespace weir {
namespace {

std::string names_of(const std::vector<size_t>& columns, const Schema& schema) {
  std::string names;
  for (const size_t column : columns) names += (names.empty() ? "" : ", ") + schema[column].name;
  return names;
}

}  // namespace

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const CalcNode& calc) {
  Stream stream = own_input(node);
  chain(stream, add_operator(node, {stream.producer}),
        make_calc(calc, node.inputs[0]->schema.size(), scheduler_.clock()));
  return stream;
}

// A union is one task, so that everything after it sees one and the same watermark.
JobBuilder::Stream JobBuilder::add(const PlanNode& node, const UnionNode&) {
  std::vector<Post> senders;
  bool are_in_step = inputs_share_watermarks(node);
  std::vector<size_t> producers;
  for (const PlanPtr& input : node.inputs) {
    Stream stream = streams_.at(input.get());
    are_in_step &= !spread_ || stream.senders == Senders::Instances;
    if (stream.tasks.size() > 1) stream = redistribute(stream, 1, node.span);
    senders.push_back(stream.tasks[0]);
    producers.push_back(stream.producer);
  }
  Stream merged{add_tasks(1), add_operator(node, std::move(producers))};
  job_.operators_[merged.producer].instances = 1;
  const Senders relation = are_in_step ? Senders::Instances : Senders::Independent;
  feed(merged.tasks[0], connect({.tasks = senders, .senders = relation}, merged.tasks,
                                job_.operators_[merged.producer].meter)[0]);
  return merged;
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const ExpandNode& expand) {
  Stream stream = own_input(node);
  chain(stream, add_operator(node, {stream.producer}),
        [&](const OperatorContext& context) { return make_expand(expand, context); });
  return stream;
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const WindowAssignNode& assign) {
  Stream stream = own_input(node);
  if (assign.window.kind == WindowKind::Session) {
    const Schema& rows = node.inputs[0]->schema;
    fill_origins(stream, node, 0);
    chain(stream, add_operator("Pack", "", node.span, {stream.producer}), make_row_packer());
    stream = add_window(node, stream, collect_packed_rows(assign, rows), packed_schema(rows));
    chain(stream, add_operator("Unpack", "", node.span, {stream.producer}),
          [&](const OperatorContext& context) { return make_row_unpacker(rows, context); });
    return stream;
  }
  chain(stream, add_operator(node, {stream.producer}),
        [&](const OperatorContext& context) { return make_window_assign(assign, context); });
  return stream;
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const WindowAggregateNode& aggregate) {
  Stream stream = own_input(node);
  fill_origins(stream, node, 0);
  Seams::Half half = siblings_.slices.contains(&node) ? Seams::Half::ToSlices : seams_.half;
  if (const auto reading = siblings_.readings.find(&node); reading != siblings_.readings.end()) {
    half = Seams::Half::FromSlices;
    chain(stream, add_operator("PickStates", "", node.span, {stream.producer}),
          make_pick_columns(reading->second.columns));
  }
  return add_window(node, stream, aggregate, node.inputs[0]->schema, half);
}

JobBuilder::Stream JobBuilder::add_window(const PlanNode& node, Stream stream,
                                          const WindowAggregateNode& aggregate, const Schema& input,
                                          Seams::Half half) {
  const WindowShape shape(aggregate, input, node.inputs[0]->updates);
  const std::string keys = names_of(aggregate.keys, input);
  const size_t instances = instances_for(aggregate.keys);
  const bool combines = half != Seams::Half::Whole || seams_.sliced.contains(&node) ||
                        (width() > 1 && shape.can_combine() && !node.inputs[0]->updates);
  if (half != Seams::Half::FromSlices) {
    // Where order does not matter, each worker goes on with the rows that it decoded.
    if (combines && stream.tasks.size() == 1 && !spread_ && workers_.size() > 1) {
      stream = redistribute(stream, workers_.size(), node.span, Route::ToMaker);
    }
    chain(stream, add_operator("KeyBy", keys, node.span, {stream.producer}), make_key_by(shape));
    if (combines) {
      const bool is_shared = half == Seams::Half::ToSlices;
      const std::string details = is_shared ? "of " + format_duration(shape.window.size_ms) : "";
      chain(stream,
            add_operator(is_shared ? "Slices" : "Combine", details, node.span, {stream.producer}),
            [&](const OperatorContext& context) { return make_combiner(shape, context); });
      job_.operators_[stream.producer].is_keyed = true;
    }
  }
  if (half == Seams::Half::ToSlices) return stream;
  if (instances > 1 || stream.tasks.size() > 1) {
    stream = redistribute(stream, instances, node.span);
  }

  const auto make = [&](const OperatorContext& context) {
    if (shape.window.kind == WindowKind::Session) return make_session_window(shape, context);
    return make_sliced_window(shape, combines ? KeyedInput::SavedStates : KeyedInput::Rows,
                              context);
  };
  chain_node(stream, node, {stream.producer}, make);
  return stream;
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const AggregateNode& aggregate) {
  return add_keyed(node, aggregate.keys, make_group_aggregate);
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const JoinNode& join) {
  std::vector<size_t> keys[2];
  for (const JoinKey& key : join.keys) {
    keys[0].push_back(key.left);
    keys[1].push_back(key.right);
  }
  Stream joined{.tasks = add_tasks(instances_for(keys[0])), .senders = Senders::Staggered};
  std::vector<size_t> exchanges;
  Inputs ports[2];
  for (const size_t port : {0, 1}) {
    const Stream side = keyed_input(node, port, keys[port]);
    const char* how = joined.tasks.size() > 1 ? "by key" : "gather";
    exchanges.push_back(add_operator("Exchange", how, node.span, {side.producer}));
    JobOperator& exchange = job_.operators_.back();
    exchange.instances = side.tasks.size();
    if (joined.tasks.size() > 1) exchange.route = Route::ByKey;
    ports[port] = connect(side, joined.tasks, exchange.meter);
  }
  for (size_t i = 0; i < joined.tasks.size(); ++i)
    feed(joined.tasks[i], merge({ports[0][i], ports[1][i]}, Senders::Ports, false));
  chain_node(joined, node, std::move(exchanges),
             [&](const OperatorContext& context) { return make_join(node, context); });
  return joined;
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const RankNode& rank) {
  return add_keyed(node, rank.keys, make_rank);
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const DeduplicateNode& unique) {
  return add_keyed(node, unique.keys, make_deduplicate);
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const LimitNode& limit) {
  Stream stream = own_input(node);
  if (stream.tasks.size() > 1) stream = redistribute(stream, 1, node.span);
  chain(
      stream, add_operator(node, {stream.producer}),
      [&](const OperatorContext&) { return make_limit(limit); }, state_name(node));
  return stream;
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const TimeSortNode&) {
  return add_keyed(node, {}, make_time_sort);
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const OverNode& over) {
  return add_keyed(node, over.keys, make_over);
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const UnnestNode&) {
  Stream stream = own_input(node);
  chain(stream, add_operator(node, {stream.producer}),
        [&](const OperatorContext& context) { return make_unnest(node, context); });
  return stream;
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const StampNode& stamp) {
  Stream stream = own_input(node);
  chain(
      stream, add_operator(node, {stream.producer}),
      [&](const OperatorContext& context) { return make_stamp(stamp, context); }, state_name(node));
  if (stream.senders != Senders::Independent) stream.senders = Senders::Staggered;
  return stream;
}

// The results of an input that updates are kept where its rows are looked up, so that those of one
// row stay together.
JobBuilder::Stream JobBuilder::add(const PlanNode& node, const LookupJoinNode& lookup) {
  if (!node.updates) return add_lookup(node, lookup, own_input(node));
  const std::vector<size_t> key = recall_key(node);
  Stream stream = own_input(node);
  if (instances_for(key) > 1 || stream.tasks.size() > 1) {
    add_key(stream, key, node.schema, node.span);
    stream = redistribute(stream, instances_for(key), node.span);
    chain(stream, add_operator("DropKey", "", node.span, {stream.producer}), make_drop_key());
  }
  stream = add_lookup(node, lookup, stream);
  add_key(stream, key, node.schema, node.span);
  const size_t index = add_operator("RecallResults", "", node.span, {stream.producer});
  job_.operators_[index].in_words = step_in_words(node);
  job_.operators_[index].state_hint = how_to_bound_state(node);
  chain(
      stream, index,
      [&](const OperatorContext& context) { return make_recall_results(node, context); },
      state_name(node));
  return stream;
}

JobBuilder::Stream JobBuilder::add_lookup(const PlanNode& node, const LookupJoinNode& lookup,
                                          Stream stream) {
  std::vector<size_t> keys;
  keys.reserve(lookup.keys.size());
  for (const LookupJoinNode::Key& key : lookup.keys) keys.push_back(key.stored);
  const auto make = [&](const OperatorContext& context, Task& task) -> std::unique_ptr<Stage> {
    if (options_.mode == JobOptions::Mode::Describe) return nullptr;
    const LookupRequest request{lookup.table->definition,
                                keys,
                                lookup.read,
                                environment_,
                                task,
                                context.meter,
                                job_.control_};
    return make_lookup_join(node, connector_of(*lookup.table).open_lookup(request), context,
                            job_.budget_);
  };
  chain_stages(stream, add_operator(node, {stream.producer}), make);
  return stream;
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const MaterializeNode& materialize) {
  return add_keyed(node, materialize.keys, make_materialize);
}

void JobBuilder::add_key(Stream& stream, const std::vector<size_t>& keys, const Schema& schema,
                         const Span& span) {
  chain(stream, add_operator("KeyBy", names_of(keys, schema), span, {stream.producer}),
        make_add_key(keys));
}

JobBuilder::Stream JobBuilder::keyed_input(const PlanNode& node, size_t port,
                                           const std::vector<size_t>& keys) {
  Stream stream = own_input(node, port);
  fill_origins(stream, node, port);
  add_key(stream, keys, node.inputs[port]->schema, node.span);
  return stream;
}

JobBuilder::Stream JobBuilder::add_keyed(const PlanNode& node, const std::vector<size_t>& keys,
                                         MakeNodeOperator make) {
  Stream stream = keyed_input(node, 0, keys);
  if (instances_for(keys) > 1 || stream.tasks.size() > 1) {
    stream = redistribute(stream, instances_for(keys), node.span);
  }
  chain_node(stream, node, {stream.producer},
             [&](const OperatorContext& context) { return make(node, context); });
  return stream;
}

size_t JobBuilder::instances_for(const std::vector<size_t>& keys) const {
  return keys.empty() ? 1 : width();
}

}  // namespace weir
