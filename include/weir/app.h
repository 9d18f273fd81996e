#pragma once

#include <memory>
#include <source_location>
#include <string>

#include "weir/detail/functions.h"
#include "weir/stream.h"

namespace weir {

class App;
namespace detail {
inline std::shared_ptr<const Graph> graph_of(const App& app);
}

// A graph of elements, adapters, sinks and SQL. Building it runs nothing: give it to run(), or fill
// it in a plugin. Mistakes in the graph are reported then, with the line that made them.
//
// A name must be unique, and is what state is saved under.
class App {
  using Place = std::source_location;
  using Kind = detail::GraphNode::Kind;

 public:
  App() = default;
  App(const App&) = delete;
  App(App&&) = default;

  // Each instance starts as a copy of the prototype. context.h says what an element is.
  template <typename T>
  ElementRef<T> element(std::string name, T prototype = {}, Place place = Place::current()) {
    graph_->nodes.push_back(
        {.kind = Kind::Element,
         .name = std::move(name),
         .place = place,
         .state = std::make_shared<detail::StateTypeOf<T>>(std::move(prototype)),
         .hooks = detail::hooks_of<T>()});
    return {graph_, graph_->nodes.size() - 1};
  }

  // context.h says what an adapter is.
  template <typename T>
  Producer adapter(std::string name, T prototype = {}, Place place = Place::current()) {
    graph_->nodes.push_back(
        {.kind = Kind::Adapter,
         .name = std::move(name),
         .place = place,
         .state = std::make_shared<detail::StateTypeOf<T>>(std::move(prototype)),
         .endpoint = detail::adapter_hooks<T>()});
    return {graph_, graph_->nodes.size() - 1};
  }

  // Gives each event to a function, or to a struct's `void on(const Event&)`. It is called on one
  // thread at a time, which may block. context.h has the struct's part in checkpoints.
  template <typename Event, typename T>
  void sink(std::string name, const Stream<Event>& stream, T sink, Place place = Place::current()) {
    const detail::StreamUse use = stream.use_in(*graph_);
    detail::GraphInput input{use,     detail::GraphInput::Routing::ToSingleton,
                             {},      graph_->output(use.from).sender,
                             nullptr, place};
    graph_->nodes.push_back({.kind = Kind::Sink,
                             .name = std::move(name),
                             .place = place,
                             .state = detail::sink_state<Event>(std::move(sink)),
                             .inputs = {std::move(input)},
                             .endpoint = detail::endpoint_hooks<T>(),
                             .make_sink_handler = detail::SinkHandlerOf<T, Event>::make});
  }

  // Statements, as in a script. They come before those of a script that loads this as a plugin.
  void sql(std::string statements, Place place = Place::current()) {
    graph_->scripts.push_back({std::move(statements), place});
  }

  // The rows of a query, or of the table or view of that name. Fields take the columns of their
  // names.
  template <typename Event>
  Stream<Event> query(std::string sql, Place place = Place::current()) {
    graph_->nodes.push_back({.kind = Kind::Query,
                             .name = std::move(sql),
                             .place = place,
                             .make_relay = detail::HandlerOf<detail::Relay, Event>::make});
    return Producer(graph_, graph_->nodes.size() - 1).output<Event>();
  }

  // Lets SQL read a stream, with a column for each field. Windows need `time_field`, a Time that is
  // not behind the watermark when the event is emitted.
  template <typename Event>
  void table(std::string name, const Stream<Event>& stream, std::string time_field = {},
             Place place = Place::current()) {
    graph_->tables.push_back(
        {std::move(name), stream.use_in(*graph_), std::move(time_field), place});
  }

  // A scalar function for SQL, with the signature of `function`. Its result must depend on its
  // arguments alone, and any thread may call it.
  template <typename Function>
  void function(std::string name, Function function, Place place = Place::current()) {
    graph_->functions.push_back({std::move(name), detail::scalar_type(std::move(function)), place});
  }

  // An aggregate function for SQL: a plain struct with add(), merge() and result().
  template <typename T>
  void aggregate(std::string name, T prototype = {}, Place place = Place::current()) {
    graph_->functions.push_back(
        {std::move(name), detail::aggregate_type(std::move(prototype)), place});
  }

 private:
  friend std::shared_ptr<const detail::Graph> detail::graph_of(const App& app);

  std::shared_ptr<detail::Graph> graph_ = std::make_shared<detail::Graph>();
};

inline std::shared_ptr<const detail::Graph> detail::graph_of(const App& app) { return app.graph_; }

}  // namespace weir
