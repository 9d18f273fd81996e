#include "engine/state_identity.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/hash.h"
#include "engine/state_traits.h"
#include "plan/app_parts.h"
#include "plan/conjuncts.h"
#include "weir/detail/graph.h"

namespace weir {
namespace {

using Ways = std::map<std::string, uint64_t>;

void add_ways(uint64_t& total, uint64_t more) {
  constexpr uint64_t kMostWays = 1'000'000'000;
  total = std::min(total + more, kMostWays);
}

template <typename Key>
void add_ways(std::map<Key, uint64_t>& totals, const std::map<Key, uint64_t>& more) {
  for (const auto& [key, ways] : more) add_ways(totals[key], ways);
}

// Null unless the node has members that are saved.
const ElementNode* named_part(const PlanNode& node) {
  const auto* part = std::get_if<ElementNode>(&node.step);
  return part && !is_query(*part) ? part : nullptr;
}

// An element counts as a sink, so what feeds it keeps its state whatever becomes of its readers.
std::map<const PlanNode*, Ways> ways_to_sinks(const std::vector<PlanPtr>& nodes) {
  std::map<const PlanNode*, Ways> ways;
  for (size_t i = nodes.size(); i-- > 0;) {
    Ways& own = ways[nodes[i].get()];
    if (const auto* sink = std::get_if<SinkNode>(&nodes[i]->step)) {
      own[sink->table ? sink->table->definition.name : ""] = 1;
    } else if (const ElementNode* part = named_part(*nodes[i])) {
      own.clear();
      for (const size_t member : part->members) own[part->graph->nodes[member].name] = 1;
    }
    for (const PlanPtr& input : nodes[i]->inputs) add_ways(ways[input.get()], own);
  }
  return ways;
}

// What decides whether a row comes out of the node, or how often.
std::vector<std::string> conditions_of(const PlanNode& node, const ColumnMeanings& meanings) {
  if (const auto* unnest = std::get_if<UnnestNode>(&node.step)) {
    return {fmt::format("{}UNNEST({})", unnest->keeps_empty ? "LEFT " : "",
                        meanings.of(*node.inputs[0], unnest->collection_column))};
  }
  const auto* calc = std::get_if<CalcNode>(&node.step);
  const auto* join = std::get_if<JoinNode>(&node.step);
  std::vector<std::string> conditions;
  for (const ExprPtr& each : conjuncts_of(calc ? calc->filter : join ? join->condition : nullptr)) {
    conditions.push_back(meanings.spell(node, each));
  }
  return conditions;
}

// Whether the table keeps retractions, which a reader must then match with earlier rows.
bool is_changelog(const Table& table) {
  const TableProvider& provider = *table.provider;
  return provider.is_readable() && !provider.writes_upserts();
}

class Identifier {
 public:
  explicit Identifier(const Plan& plan)
      : nodes_(plan.nodes()), meanings_(nodes_), ways_(ways_to_sinks(nodes_)) {}

  std::vector<PlannedState> run() && {
    for (const PlanPtr& node : nodes_) visit(*node);
    for (PlannedState& state : states_) name(state);
    return std::move(states_);
  }

 private:
  // How a node's rows came about.
  struct Past {
    uint64_t digest = 0;  // A sum, so that it does not matter at which step a condition is tested.
    // If they update: the ways from the nearest states that retract them, and how many of those
    // pass through each condition.
    std::map<size_t, uint64_t> producers;
    Ways conditions;

    std::vector<std::string> spell_conditions() const {
      std::vector<std::string> texts;
      texts.reserve(conditions.size());
      for (const auto& [text, ways] : conditions) {
        texts.push_back(ways == 1 ? text : fmt::format("{} on {} ways", text, ways));
      }
      return texts;
    }
  };

  void visit(const PlanNode& node) {
    Past& own = pasts_[&node];
    if (const ElementNode* part = named_part(node)) return add_members(node, *part);
    if (is_loose_end(node)) return;
    if (std::holds_alternative<OutletNode>(node.step))
      own.digest = stable_hash(outlet_source(node));
    for (const PlanPtr& input : node.inputs) {
      const Past& past = pasts_.at(input.get());
      own.digest += past.digest;
      add_ways(own.producers, past.producers);
      add_ways(own.conditions, past.conditions);
    }
    const std::vector<std::string> conditions = conditions_of(node, meanings_);
    for (const std::string& condition : conditions) own.digest += stable_hash(condition);

    if (std::optional<StateIdentity> identity = state_traits(node, meanings_)) {
      const std::string& table = identity->table;
      own.digest = mix(own.digest + stable_hash(table.empty() ? identity->spell() : table));
      identity->sinks = ways_.at(&node);
      if (identity->kind == StateIdentity::kSink) return add_sink(node, std::move(*identity), own);
      // A retraction must pass exactly if its row did.
      identity->add("conditions on updates", own.spell_conditions());
      identity->input = fmt::format("{:016x}", own.digest);
      states_.push_back({&node, std::move(*identity), {}, own.producers});
      own = {own.digest, {{states_.size() - 1, 1}}};
    }
    if (!node.updates) own = {own.digest};
    for (const std::string& condition : conditions) {
      for (const auto& [producer, ways] : own.producers) add_ways(own.conditions[condition], ways);
    }
  }

  void add_members(const PlanNode& node, const ElementNode& part) {
    for (const size_t member : part.members) {
      states_.push_back(
          {.node = &node, .identity = member_traits(*part.graph, member), .member = member});
    }
  }

  // A sink's name must outlast edits, so what a changelog has been told is noted by its producers.
  void add_sink(const PlanNode& node, StateIdentity identity, const Past& past) {
    if (is_changelog(*std::get<SinkNode>(node.step).table)) {
      StateIdentity route = identity;
      route.add("columns", meanings_.typed(node));
      route.add("conditions", past.spell_conditions());
      for (const auto& [producer, ways] : past.producers) {
        route.input = std::to_string(ways);
        states_[producer].identity.changelogs.push_back(digest_of(route.spell()));
      }
    }
    states_.push_back({&node, std::move(identity)});
  }

  // Requires: its producers have their names.
  void name(PlannedState& state) {
    StateIdentity& identity = state.identity;
    std::ranges::sort(identity.changelogs);
    for (const auto& [producer, ways] : state.producers) {
      identity.producers[state_label(states_[producer].name)] = ways;
    }
    const size_t number = ++repeats_[identity.spell()];
    if (number > 1 && identity.kind == StateIdentity::kSink) {
      identity.add("number", {std::to_string(number)});
    } else if (number > 1) {
      identity.input += fmt::format(".{}", number);
    }
    state.name = identity.spell();
  }

  std::vector<PlanPtr> nodes_;
  ColumnMeanings meanings_;
  std::map<const PlanNode*, Ways> ways_;
  std::map<const PlanNode*, Past> pasts_;
  std::map<std::string, size_t> repeats_;
  std::vector<PlannedState> states_;
};

}  // namespace

std::vector<PlannedState> identify_states(const Plan& plan) { return Identifier(plan).run(); }

std::map<StateOwner, std::string> name_states(const Plan& plan) {
  std::map<StateOwner, std::string> names;
  for (PlannedState& state : identify_states(plan))
    names[{state.node, state.member}] = std::move(state.name);
  return names;
}

}  // namespace weir
