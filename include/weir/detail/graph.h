#pragma once

#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

#include "weir/detail/endpoints.h"
#include "weir/detail/handlers.h"
#include "weir/detail/state.h"

// What an App has been told, as the engine reads it. Nothing here has been checked.
namespace weir::detail {

class FunctionType;  // In functions.h.

struct OutputId {
  size_t node = 0;
  size_t output = 0;

  bool operator==(const OutputId&) const = default;
};

// A stream, with the way in which one reader takes it.
struct StreamUse {
  OutputId from;
  bool is_feedback = false;
  bool sheds = false;
};

struct GraphOutput {
  TypeId type;
  std::string type_name;
  std::string name;  // Empty for the only one of its type.
  Shape shape;
  std::shared_ptr<const Sender> sender;  // Without a key.
};

struct GraphInput {
  enum class Routing { ByKey, ToSingleton, Broadcast };

  StreamUse stream;
  Routing routing;
  std::string key_signature;  // Empty unless it is by key.
  std::shared_ptr<const Sender> sender;
  MakeHandler make_handler;
  std::source_location place;
};

// Zero is never, or no limit.
struct ElementPolicy {
  Duration idle_limit{};
  uint64_t instance_limit = 0;
  uint32_t trigger_events = 0;
  Duration trigger_interval{};
  bool is_on_one_thread = false;
};

struct GraphNode {
  enum class Kind { Element, Adapter, Sink, Query };

  Kind kind;
  std::string name;  // Of a query, its text.
  std::source_location place;
  std::vector<GraphOutput> outputs = {};  // A query has one.

  std::shared_ptr<const StateType> state = {};  // Of all but a query.
  std::vector<GraphInput> inputs = {};          // Of an element. A sink has one.
  Hooks hooks = {};
  ElementPolicy policy = {};
  EndpointHooks endpoint = {};  // Of an adapter or a sink.
  MakeSinkHandler make_sink_handler = nullptr;
  MakeHandler make_relay = nullptr;  // Of a query. Its instance is a Relay.
};

struct GraphTable {
  std::string name;
  StreamUse stream;
  std::string time_field;  // Empty if it has no event time.
  std::source_location place;
};

struct GraphFunction {
  std::string name;
  std::shared_ptr<const FunctionType> type;
  std::source_location place;
};

struct GraphScript {
  std::string text;
  std::source_location place;
};

struct Graph {
  std::vector<GraphNode> nodes;
  std::vector<GraphTable> tables;
  std::vector<GraphFunction> functions;
  std::vector<GraphScript> scripts;

  const GraphOutput& output(OutputId id) const { return nodes[id.node].outputs[id.output]; }
};

}  // namespace weir::detail
