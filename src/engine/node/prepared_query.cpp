#include "engine/node/prepared_query.h"

#include <algorithm>

#include "connectors/stream/stream.h"
#include "engine/describe_file.h"
#include "engine/node/script_catalog.h"
#include "engine/preflight.h"
#include "engine/state_layout.h"
#include "plan/state_growth.h"

namespace weir {
namespace {

void note_node(PreparedQuery& query, const PlanNode& node) {
  const auto* scan = std::get_if<ScanNode>(&node.step);
  const auto* sink = std::get_if<SinkNode>(&node.step);
  if (scan && !stream_of(*scan->table).empty())
    query.subscriptions[stream_of(*scan->table)] = &node;
  if (sink && sink->table && !stream_of(*sink->table).empty())
    query.publications[stream_of(*sink->table)] = &node;
  if (scan && connector_of(*scan->table).reads_standard_input()) {
    throw SqlError(node.span, "a node has no standard input", "read a file or a topic");
  }
  int64_t period_ms = INT64_MAX;
  const WindowSpec* window = window_made_by(node);
  if (window && window->step_ms > 0 && window->kind != WindowKind::Session)
    period_ms = window->step_ms;
  for (const PlanPtr& input : node.inputs) {
    const auto behind = query.periods_ms.find(input.get());
    if (behind != query.periods_ms.end()) period_ms = std::min(period_ms, behind->second);
  }
  if (period_ms != INT64_MAX) query.periods_ms[&node] = period_ms;
}

// A view may have lost its table. It must still be possible to drop it, or to leave it alone.
CompiledScript compile(const QuerySpec& spec, Session& session) {
  const auto text = [](std::string sql) {
    return std::make_shared<Script>(Script{"the catalog", std::move(sql)});
  };
  std::exception_ptr broken;
  for (const std::string& statement : spec.preamble) {
    try {
      session.compile(text(statement));
    } catch (const SqlError&) {
      if (!broken) broken = std::current_exception();
      if (const auto stand_in = stand_in_to_drop(statement, spec.script))
        session.compile(text(*stand_in));
    }
  }
  try {
    return session.compile(std::make_shared<Script>(spec.script));
  } catch (const SqlError&) {
    std::rethrow_exception(broken ? broken : std::current_exception());
  }
}

}  // namespace

std::shared_ptr<const PreparedQuery> prepare_query(QuerySpec spec,
                                                   const ConnectorCatalog& connectors,
                                                   const GraphPtr& app,
                                                   const RunEnvironment& environment) {
  const auto query = std::make_shared<PreparedQuery>(PreparedQuery{std::move(spec)});
  const auto notify = [&](const std::string& text) { query->notices.push_back(text); };
  Session session(connectors, describer_of_files(environment.storage, notify), app);
  const CompiledScript script = compile(query->spec, session);
  std::ranges::for_each(script.notices, notify);
  if (script.jobs.empty()) return query;
  const CompiledScript::Job& job = script.jobs.back();
  if (script.jobs.size() > 1 || job.explain_only || job.is_listing) {
    throw SqlError(job.plan.sinks[0]->span,
                   "a query is one SELECT, or any number of INSERTs that run together",
                   "submit the others under names of their own; --dry-run explains one, and `weir "
                   "ls --tables` lists tables");
  }
  query->plan = settle_state_layout(job.plan);
  query->as_written = job.as_written;
  query->nodes = query->plan.nodes();
  for (const PlanPtr& node : query->nodes) note_node(*query, *node);
  check_inputs(script, environment);
  for (const PlanPtr& node : query->nodes) {
    const auto* scan = std::get_if<ScanNode>(&node->step);
    if (scan && !connector_of(*scan->table).can_replay(environment))
      query->pipe = scan->table->definition.name;
    query->has_elements |= std::holds_alternative<ElementNode>(node->step);
  }
  query->state_names = name_states(query->plan);
  query->window_starts = find_window_starts(query->plan);
  query->checkpoint_interval_ms = script.checkpoint_interval_ms;
  std::ranges::for_each(growth_warnings(query->plan), notify);
  return query;
}

}  // namespace weir
