#include "cluster/draft.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/hash.h"
#include "engine/job.h"
#include "engine/seams.h"
#include "expr/aggregate_function.h"
#include "plan/change_order.h"
#include "plan/describe.h"
#include "plan/references.h"

namespace weir {
namespace {

std::string in_words(const PreparedQuery& query) {
  std::string text;
  for (const PlanPtr& node : query.nodes) text += node_name(*node) + node_details(*node);
  return text;
}

std::vector<uint64_t> sorted_hashes(const std::vector<std::string>& keys) {
  std::vector<uint64_t> hashes;
  hashes.reserve(keys.size());
  for (const std::string& key : keys) hashes.push_back(stable_hash(key));
  std::ranges::sort(hashes);
  return hashes;
}

template <typename Aggregation>
bool has_order_sensitive_call(const Aggregation& step) {
  return std::ranges::any_of(step.aggregates, [](const AggregateCall& call) {
    return call.aggregate.function->traits().order_sensitive;
  });
}

// Whether its final result is the same for any order of its input's rows.
bool ignores_order(const PlanNode& node) {
  if (const auto* aggregate = std::get_if<AggregateNode>(&node.step))
    return !has_order_sensitive_call(*aggregate);
  if (const auto* aggregate = std::get_if<WindowAggregateNode>(&node.step))
    return !has_order_sensitive_call(*aggregate);
  if (is_a<SinkNode>(node)) return node.inputs[0]->updates || ordering_key(node).empty();
  return is_a<CalcNode>(node) || is_a<UnionNode>(node) || is_a<ExpandNode>(node) ||
         is_a<UnnestNode>(node) || is_a<JoinNode>(node) || is_a<LookupJoinNode>(node);
}

// Whether several readers of a table would spoil an order that something goes by. Files are read in
// order of their paths, unless by time. A stream's readers make their watermarks from its order.
bool needs_order(const PreparedQuery& query, const PlanNode& scan, bool is_listed) {
  const auto& step = std::get<ScanNode>(scan.step);
  const bool has_order = connector_of(*step.table).is_one_sequence() ||
                         (is_listed && !(step.watermark && step.watermark->value));
  // Whether each step's rows still come in that order. A window's do not.
  std::map<const PlanNode*, bool> reached = {{&scan, has_order}};
  for (const PlanPtr& node : query.nodes) {
    std::optional<bool> is_ordered;
    for (const PlanPtr& input : node->inputs) {
      if (reached.contains(input.get()))
        is_ordered = is_ordered.value_or(false) || reached[input.get()];
    }
    if (!is_ordered) continue;
    reached[node.get()] = *is_ordered && !is_a<WindowAggregateNode>(*node);
    const auto* sink = std::get_if<SinkNode>(&node->step);
    if ((*is_ordered && !ignores_order(*node)) ||
        (sink && sink->table && connector_of(*sink->table).has_one_writer()))
      return true;
  }
  return false;
}

}  // namespace

Draft::Draft(const MemberSite& site, QuerySpec spec, std::vector<std::string> needed)
    : components(std::move(needed)),
      query(prepare_query(std::move(spec), site.settings.connectors,
                          components.empty() ? nullptr : site.components.app_of(components),
                          site.settings.environment)),
      streams(name_streams(query->plan, components)) {}

Draft Draft::of_new(const MemberSite& site, const QuerySpec& spec) {
  std::vector<std::string> all;
  all.reserve(site.components.names.size());
  for (const auto& [hash, name] : site.components.names) all.push_back(hash);
  Draft least(site, spec, all);
  for (const std::string& hash : all) {
    std::vector<std::string> others = least.components;
    std::erase(others, hash);
    try {
      Draft without(site, spec, std::move(others));
      if (in_words(*without.query) == in_words(*least.query)) least = std::move(without);
    } catch (const SqlError&) {  // NOLINT(bugprone-empty-catch): then it is needed.
    }
  }
  return least;
}

size_t Draft::index_of(const PlanNode* step) const {
  return std::ranges::find(query->nodes, step, &PlanPtr::get) - query->nodes.begin();
}

PlanPtr Draft::step_of(const std::string& stream) const {
  for (const PlanPtr& node : query->nodes) {
    if (streams.contains(node.get()) && streams.at(node.get()) == stream) return node;
  }
  return nullptr;
}

Spread Draft::spread_in(const RunLayout& layout) const {
  Spread spread{layout.shards, layout.readers};
  for (const auto& [index, share] : layout.shares)
    spread.shares[query->nodes.at(index).get()] = share;
  for (const Borrowing& borrowing : layout.borrowings)
    spread.borrowed[step_of(borrowing.stream).get()] = {borrowing.outflow, borrowing.lender_name};
  for (const auto& [step, name] : streams) {
    if (!spread.borrowed.contains(step)) spread.offered.insert(step);
  }
  return spread;
}

Survey Draft::survey(const MemberSite& site, RunLayout& layout) const {
  const Spread spread = spread_in(layout);
  const Seams seams{.state_names = query->state_names, .spread = &spread};
  const Job job(query->plan, site.scheduler, site.settings.environment,
                {.mode = JobOptions::Mode::Describe, .seams = &seams});
  const Survey& survey = job.survey();
  layout.fingerprint = fingerprint_of(job);
  // A cycle counts what is on its way, and a LIMIT closes lanes for good.
  layout.moves_live =
      survey.cycles == 0 &&
      std::ranges::none_of(query->nodes, [](const auto& node) { return is_a<LimitNode>(*node); });
  layout.offers.clear();
  for (const PlanNode* step : spread.offered) {
    if (survey.outflows.contains(step))
      layout.offers[streams.at(step)] = {survey.outflows.at(step), survey.grain};
  }
  return survey;
}

void Draft::share_out_tables(const MemberSite& site, RunLayout& layout) const {
  // More than this many are dealt evenly enough by their hashes.
  constexpr size_t kMostListed = 256;
  for (const PlanPtr& node : query->nodes) {
    const auto* scan = std::get_if<ScanNode>(&node->step);
    // Changes mean something only in order, and a pace is that of the whole table.
    if (!scan || node->updates || layout.readers == 1 ||
        connector_of(*scan->table).read_policy.rows_per_second)
      continue;
    const auto keys = connector_of(*scan->table).splits_to_share(site.settings.environment);
    if (!keys || needs_order(*query, *node, !keys->empty())) continue;
    SplitShare& share = layout.shares[index_of(node.get())];
    share.count = keys->empty() ? layout.readers : std::min(layout.readers, keys->size());
    if (keys->size() <= kMostListed) share.listed = sorted_hashes(*keys);
  }
}

void Draft::check_files(const MemberSite& site, const RunLayout& layout) const {
  for (const auto& [index, share] : layout.shares) {
    if (share.listed.empty()) continue;
    const Table& table = *std::get<ScanNode>(query->nodes.at(index)->step).table;
    const auto keys = connector_of(table).splits_to_share(site.settings.environment);
    if (keys && std::ranges::includes(sorted_hashes(*keys), share.listed)) continue;
    throw SqlError(table.definition.span, "this node lacks some of the table's files",
                   "give all nodes the same files under --files");
  }
}

// A late joiner's gates come later, and lay no channel.
uint64_t fingerprint_of(const Job& job) {
  std::string text = std::to_string(job.survey().channels);
  for (const JobOperator& step : job.operators()) {
    if (step.name != "WholeWindows")
      text += fmt::format("|{} {} {}", step.name, step.details, step.instances);
  }
  return stable_hash(text);
}

}  // namespace weir
