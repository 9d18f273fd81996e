#pragma once

#include <algorithm>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>

#include "weir/detail/graph.h"

namespace weir {

class App;
class Producer;
template <typename T>
class ElementRef;
template <typename T>
class Harness;

// Events of one type, from one output. Any number may read it, and each gets them all.
template <typename Event>
class Stream {
 public:
  // For the edge that closes a cycle. It never holds its sender back, so the cycle cannot deadlock,
  // and what waits on it counts as state. Watermarks do not pass it.
  [[nodiscard]] Stream feedback() const {
    Stream marked = *this;
    marked.use_.is_feedback = true;
    return marked;
  }

  // For a reader that would rather miss events than slow the sender. They are counted.
  [[nodiscard]] Stream shedding() const {
    Stream marked = *this;
    marked.use_.sheds = true;
    return marked;
  }

 private:
  friend class App;
  friend class Producer;
  template <typename T>
  friend class ElementRef;
  template <typename T>
  friend class Harness;

  Stream(const detail::Graph* graph, detail::OutputId from) : graph_(graph), use_{from} {}

  detail::StreamUse use_in(const detail::Graph& graph) const {
    if (&graph != graph_) throw std::invalid_argument("this stream belongs to another weir::App");
    return use_;
  }

  const detail::Graph* graph_;
  detail::StreamUse use_;
};

// An element or an adapter of an App.
class Producer {
 public:
  // The events of this type that it emits, under this name if it gives one. To emit what was never
  // asked for here is an error.
  template <typename Event>
  Stream<Event> output(const std::string& name = {}) const {
    std::vector<detail::GraphOutput>& outputs = node().outputs;
    const auto found = std::ranges::find_if(outputs, [&](const detail::GraphOutput& output) {
      return output.type == detail::kTypeId<Event> && output.name == name;
    });
    const auto index = static_cast<size_t>(found - outputs.begin());
    if (index == outputs.size()) {
      outputs.push_back(
          {detail::kTypeId<Event>, std::string(detail::type_name<Event>()), name,
           detail::shape_of<Event, detail::Use::Event>(),
           std::make_shared<detail::SenderOf<Event, detail::NoKey>>(detail::NoKey())});
    }
    return {graph_.get(), {index_, index}};
  }

 protected:
  friend class App;

  Producer(std::shared_ptr<detail::Graph> graph, size_t index)
      : graph_(std::move(graph)), index_(index) {}
  detail::GraphNode& node() const { return graph_->nodes[index_]; }

  std::shared_ptr<detail::Graph> graph_;
  size_t index_;
};

// An element of an App, with the means to give it inputs and limits.
template <typename T>
class ElementRef : public Producer {
  using Place = std::source_location;
  using Routing = detail::GraphInput::Routing;

 public:
  // Each event goes to the instance of its key, which is made if there is none. `key_of` is a
  // field, as in &Word::text, or a function of the event alone. All inputs must give the same kind
  // of key.
  template <typename Event, typename KeyOf>
  ElementRef from(const Stream<Event>& stream, KeyOf key_of, Place place = Place::current()) const {
    if constexpr (std::invocable<const KeyOf&, const Event&>) {
      using Key = std::remove_cvref_t<std::invoke_result_t<const KeyOf&, const Event&>>;
      return add_input(stream, Routing::ByKey, detail::key_signature<Key>(), std::move(key_of),
                       place);
    } else {
      static_assert(detail::kNever<KeyOf>,
                    "weir: a key is a field of the stream's events, as in &Event::field, or a "
                    "function that takes a const Event&");
      return *this;
    }
  }

  // An element with no keyed input is a singleton: it has one instance, made at the start.
  template <typename Event>
  ElementRef from(const Stream<Event>& stream, Place place = Place::current()) const {
    return add_input(stream, Routing::ToSingleton, {}, detail::NoKey(), place);
  }

  // Each event goes to every instance that there is when it arrives.
  template <typename Event>
  ElementRef broadcast(const Stream<Event>& stream, Place place = Place::current()) const {
    return add_input(stream, Routing::Broadcast, {}, detail::NoKey(), place);
  }

  // Calls on_trigger() after that many events of an instance, or at that interval for each instance
  // that has had events since its last call. Either way, those left over get a call at the end.
  ElementRef trigger_every(uint32_t events) const {
    node().policy.trigger_events = positive(events);
    return *this;
  }
  ElementRef trigger_every(Duration interval) const {
    node().policy.trigger_interval = positive(interval);
    return *this;
  }

  // Removes an instance that has had no event of its key for that long, by the time of day.
  ElementRef expire_after(Duration idle) const {
    node().policy.idle_limit = positive(idle);
    return *this;
  }
  // Removes the longest idle to stay within that number. Each thread keeps to its share of it.
  ElementRef keep_at_most(uint64_t instances) const {
    node().policy.instance_limit = positive(instances);
    return *this;
  }

  // Instances are otherwise spread over all threads by their keys.
  ElementRef on_one_thread() const {
    node().policy.is_on_one_thread = true;
    return *this;
  }

 private:
  friend class App;
  using Producer::Producer;

  template <typename Event, typename KeyOf>
  ElementRef add_input(const Stream<Event>& stream, Routing routing, std::string key_signature,
                       KeyOf key_of, Place place) const {
    node().inputs.push_back({stream.use_in(*graph_), routing, std::move(key_signature),
                             std::make_shared<detail::SenderOf<Event, KeyOf>>(std::move(key_of)),
                             detail::HandlerOf<T, Event>::make, place});
    return *this;
  }

  template <typename Amount>
  Amount positive(Amount amount) const {
    if (amount > Amount()) return amount;
    throw std::invalid_argument("the limits and triggers of '" + node().name + "' must be above 0");
  }
};

// A key of several fields: from(words, fields(&Word::language, &Word::text)).
template <typename... Fields>
auto fields(Fields... field) {
  return [field...]<typename Event>(const Event& event) { return std::tie(event.*field...); };
}

}  // namespace weir
