#include "plan/app_parts.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "weir/detail/graph.h"

namespace weir {

using Kind = detail::GraphNode::Kind;

bool has_timers(const ElementNode& part) {
  return std::ranges::any_of(
      part.members, [&](size_t member) { return part.graph->nodes[member].hooks.on_timer; });
}

bool is_query(const ElementNode& part) {
  return part.graph->nodes[part.members[0]].kind == Kind::Query;
}

std::string_view kind_of_member(const detail::Graph& graph, size_t member) {
  switch (graph.nodes[member].kind) {
    case Kind::Element: return "element";
    case Kind::Adapter: return "adapter";
    case Kind::Sink: return "sink";
    case Kind::Query: return "query";
  }
  WEIR_UNREACHABLE();
}

std::string member_in_words(const detail::Graph& graph, size_t member) {
  return fmt::format("{} {}", kind_of_member(graph, member),
                     printable(quote(graph.nodes[member].name)));
}

const std::string& outlet_source(const PlanNode& node) {
  const detail::Graph& graph = *std::get<ElementNode>(node.inputs[0]->step).graph;
  return graph.nodes[std::get<OutletNode>(node.step).member].name;
}

bool is_loose_end(const PlanNode& node) {
  if (std::holds_alternative<SinkNode>(node.step)) return is_loose_end(*node.inputs[0]);
  const auto* outlet = std::get_if<OutletNode>(&node.step);
  return outlet && !outlet->output;
}

}  // namespace weir
