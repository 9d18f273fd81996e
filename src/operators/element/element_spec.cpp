#include "operators/element/element_spec.h"

#include "base/source_place.h"
#include "base/text.h"

namespace weir {

ElementSpec::ElementSpec(const detail::Graph& graph, size_t node) {
  const detail::GraphNode& own = graph.nodes[node];
  place = place_of(own.place);
  if (own.kind == detail::GraphNode::Kind::Query) {
    title = "the key of a query's row";
    state = std::make_shared<detail::StateTypeOf<detail::Relay>>(detail::Relay());
    inlets.push_back({own.make_relay, own.outputs[0].shape});
    is_saved = false;
    return;
  }
  title = "element " + quote(own.name);
  state = own.state;
  hooks = own.hooks;
  policy = own.policy;
  for (const detail::GraphInput& input : own.inputs) {
    inlets.push_back({input.make_handler, graph.output(input.stream.from).shape});
    if (!input.key_signature.empty()) key_signature = input.key_signature;
  }
}

}  // namespace weir
