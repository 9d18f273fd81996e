#include "sql/app_graph.h"

#include <algorithm>
#include <cctype>
#include <set>

#include <fmt/core.h>

#include "base/source_place.h"
#include "base/text.h"
#include "data/packed_values.h"
#include "plan/app_parts.h"
#include "sql/bind/scope.h"
#include "sql/function_list.h"
#include "sql/sql_text.h"
#include "weir/detail/graph.h"

namespace weir {
namespace {

using detail::GraphInput;
using detail::GraphNode;
using Routing = GraphInput::Routing;

// The nodes from which `node` can be reached, itself included.
std::vector<bool> upstream_of(const detail::Graph& graph, size_t node) {
  std::vector<bool> seen(graph.nodes.size());
  seen[node] = true;
  for (std::vector<size_t> open = {node}; !open.empty();) {
    const size_t next = open.back();
    open.pop_back();
    for (const GraphInput& input : graph.nodes[next].inputs) {
      const size_t from = input.stream.from.node;
      if (!seen[from]) open.push_back(from);
      seen[from] = true;
    }
  }
  return seen;
}

bool is_builtin(const std::string& name) {
  return std::ranges::any_of(all_functions(), [&](const FunctionSummary& function) {
    return function.name == name || function.other_name == name;
  });
}

}  // namespace

AppGraph::AppGraph(std::shared_ptr<const detail::Graph> graph) : graph_(std::move(graph)) {
  check_names();
  for (size_t node = 0; node < graph_->nodes.size(); ++node) check_element(node);
  check_tables();
  find_parts();
  check_edges();
  add_functions();
}

void AppGraph::check_names() const {
  std::set<std::string_view> names;
  for (const GraphNode& node : graph_->nodes) {
    if (node.kind == GraphNode::Kind::Query) continue;
    if (node.name.empty())
      refuse_at(node.place, "this has no name", "its state is saved by its name");
    if (names.insert(node.name).second) continue;
    refuse_at(node.place, fmt::format("the name {} is taken", quote(node.name)),
              "give each element, adapter and sink a name of its own");
  }
}

void AppGraph::check_element(size_t node) const {
  const GraphNode& element = graph_->nodes[node];
  const std::string title = member_in_words(*graph_, node);
  const bool has_trigger =
      element.policy.trigger_events > 0 || element.policy.trigger_interval.count() > 0;
  if (has_trigger && !element.hooks.on_trigger) {
    refuse_at(element.place, title + " has a trigger, but no on_trigger()",
              "give it `void on_trigger(weir::Context&)`");
  }
  if (!has_trigger && element.hooks.on_trigger) {
    refuse_at(element.place, title + " has an on_trigger() that would never be called",
              "say when, with trigger_every()");
  }
  if (element.inputs.size() >= detail::EventHead::kToAll) {
    refuse_at(element.place, title + " has over 32,767 inputs",
              "merge some in an element before it");
  }
  const GraphInput* first = nullptr;
  for (const GraphInput& input : element.inputs) {
    if (input.routing == Routing::Broadcast) continue;
    if (!first) first = &input;
    if (input.key_signature == first->key_signature) continue;
    const auto key_of = [](const GraphInput& keyed) {
      return keyed.routing == Routing::ByKey ? "the key " + keyed.key_signature : "no key";
    };
    refuse_at(input.place,
              fmt::format("this input of {} has {}, and an earlier one has {}", title,
                          key_of(input), key_of(*first)),
              "give all its inputs the same kind of key; for events that concern every instance, "
              "use broadcast()");
  }
}

void AppGraph::check_tables() const {
  std::set<std::string_view> names;
  for (const detail::GraphTable& table : graph_->tables) {
    if (table.name.empty() || !names.insert(table.name).second) {
      refuse_at(table.place, fmt::format("the table name {} is empty or taken", quote(table.name)),
                "give each table a name of its own");
    }
    if (table.stream.is_feedback) {
      refuse_at(table.place, "a table cannot read feedback", "a cycle is made of elements only");
    }
    const detail::Shape& shape = graph_->output(table.stream.from).shape;
    const Schema schema = schema_of(shape);
    if (schema.empty())
      refuse_at(table.place, "these events have no field to be a column", "add one");
    if (table.time_field.empty()) continue;
    const std::optional<size_t> time = find_field(schema, table.time_field);
    if (!time) {
      refuse_at(table.place, fmt::format("these events have no field {}", quote(table.time_field)),
                suggest_name(table.time_field, field_names(schema), "fields"));
    }
    const bool is_struct = shape.kind == detail::Shape::Kind::Struct;
    if ((is_struct ? shape.parts[*time] : shape).kind != detail::Shape::Kind::Instant) {
      refuse_at(table.place, fmt::format("{} cannot be an event time", quote(table.time_field)),
                "make it a weir::Time");
    }
  }
}

// Nodes are in one part if each can be reached from the other.
void AppGraph::find_parts() {
  const size_t count = graph_->nodes.size();
  std::vector<std::vector<bool>> upstream;
  upstream.reserve(count);
  for (size_t node = 0; node < count; ++node) upstream.push_back(upstream_of(*graph_, node));
  part_of_.assign(count, SIZE_MAX);
  for (size_t node = 0; node < count; ++node) {
    if (part_of_[node] != SIZE_MAX) continue;
    std::vector<size_t> members;
    for (size_t other = node; other < count; ++other) {
      if (!upstream[node][other] || !upstream[other][node]) continue;
      members.push_back(other);
      part_of_[other] = parts_.size();
    }
    parts_.push_back({graph_, in_order(std::move(members))});
  }
}

std::vector<size_t> AppGraph::in_order(std::vector<size_t> members) const {
  const auto waits = [&](const GraphInput& input) {
    return !input.stream.is_feedback && std::ranges::count(members, input.stream.from.node) > 0;
  };
  std::vector<size_t> order;
  while (!members.empty()) {
    const auto next = std::ranges::find_if(members, [&](size_t node) {
      return std::ranges::none_of(graph_->nodes[node].inputs, waits);
    });
    if (next != members.end()) {
      order.push_back(*next);
      members.erase(next);
      continue;
    }
    // Going back as many steps as there are members is sure to end on the cycle.
    size_t node = members[0];
    const auto input_of = [&] { return std::ranges::find_if(graph_->nodes[node].inputs, waits); };
    for (size_t step = 0; step < members.size(); ++step) node = input_of()->stream.from.node;
    refuse_at(
        input_of()->place,
        fmt::format("{} is in a cycle that has no feedback edge", member_in_words(*graph_, node)),
        "where the cycle closes, read stream.feedback()");
  }
  return order;
}

void AppGraph::check_edges() const {
  for (size_t node = 0; node < graph_->nodes.size(); ++node) {
    for (const GraphInput& input : graph_->nodes[node].inputs) {
      const bool is_in_cycle = part_of_[input.stream.from.node] == part_of_[node];
      if (input.stream.is_feedback && !is_in_cycle) {
        refuse_at(input.place, "this feedback closes no cycle", "leave out feedback()");
      }
      if (input.stream.is_feedback && input.routing == Routing::Broadcast) {
        refuse_at(input.place, "feedback cannot be broadcast",
                  "mark another edge of the cycle as its feedback, or emit an event for each key");
      }
      if (input.stream.sheds && is_in_cycle) {
        refuse_at(input.place, "an edge of a cycle cannot shed",
                  "shed where events enter the cycle");
      }
    }
  }
  for (const size_t end : ends()) {
    const size_t node = parts_[end].members[0];
    const GraphNode::Kind kind = graph_->nodes[node].kind;
    if (kind != GraphNode::Kind::Adapter && kind != GraphNode::Kind::Query) continue;
    refuse_at(graph_->nodes[node].place, "nothing reads " + member_in_words(*graph_, node),
              "give its stream to an element, a sink or a table");
  }
}

std::vector<size_t> AppGraph::ends() const {
  std::vector<bool> is_read(parts_.size());
  for (size_t node = 0; node < graph_->nodes.size(); ++node) {
    for (const GraphInput& input : graph_->nodes[node].inputs) {
      const size_t from = part_of_[input.stream.from.node];
      if (from != part_of_[node]) is_read[from] = true;
    }
  }
  for (const detail::GraphTable& table : graph_->tables)
    is_read[part_of_[table.stream.from.node]] = true;
  std::vector<size_t> ends;
  for (size_t part = 0; part < parts_.size(); ++part) {
    if (!is_read[part]) ends.push_back(part);
  }
  return ends;
}

void AppGraph::add_functions() {
  for (const auto& [written, type, place] : graph_->functions) {
    const std::string name = ascii_upper(written);
    if (name.empty() || std::isdigit(name[0]) ||
        !std::ranges::all_of(name, is_plain_name_character)) {
      refuse_at(place, fmt::format("{} cannot be the name of a function", quote(written)),
                "use letters, digits and _");
    }
    if (is_builtin(name) || functions_.contains(name)) {
      refuse_at(place, fmt::format("there is a function {} already", name), "choose another name");
    }
    functions_[name] = {name, place_of(place), type};
  }
}

}  // namespace weir
