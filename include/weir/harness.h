#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "weir/app.h"
#include "weir/detail/rig.h"
#include "weir/run.h"

namespace weir {

// Drives one element in a test, with the engine's own operator but no thread and no real clock.
//
// Ask for all inputs and outputs first. Each call after that returns once the element has done all
// that follows from it, and throws Failure as run() would.
template <typename T>
class Harness {
  using Place = std::source_location;

 public:
  // Valid as long as its harness.
  template <typename Event>
  class Input {
   public:
    void send(const Event& event) const { harness_->rig().send(number_, &event); }

   private:
    friend class Harness;
    Input(Harness* harness, size_t number) : harness_(harness), number_(number) {}

    Harness* harness_;
    size_t number_;
  };

  template <typename Event>
  class Output {
   public:
    // What was emitted since the last call, in order.
    std::vector<Event> take() const {
      std::vector<Event> events;
      harness_->rig().take(number_, [&](const char* packed) {
        Event event{};
        detail::unpack(packed, event);
        events.push_back(std::move(event));
      });
      return events;
    }

   private:
    friend class Harness;
    Output(Harness* harness, size_t number) : harness_(harness), number_(number) {}

    Harness* harness_;
    size_t number_;
  };

  // The clock starts at `now`.
  explicit Harness(T prototype = {}, Time now = {}, Place place = Place::current())
      : element_(app_.element(std::string(detail::type_name<T>()), std::move(prototype), place)),
        tester_(app_.element<detail::Relay>("the test")),
        start_(now) {}
  Harness(const Harness&) = delete;

  // As ElementRef's from() and broadcast().
  template <typename Event, typename KeyOf>
  Input<Event> from(KeyOf key_of, Place place = Place::current()) {
    element().from(tester_.output<Event>(), std::move(key_of), place);
    return {this, inputs_++};
  }
  template <typename Event>
  Input<Event> from(Place place = Place::current()) {
    element().from(tester_.output<Event>(), place);
    return {this, inputs_++};
  }
  template <typename Event>
  Input<Event> broadcast(Place place = Place::current()) {
    element().broadcast(tester_.output<Event>(), place);
    return {this, inputs_++};
  }

  template <typename Event>
  Output<Event> output(const std::string& name = {}) {
    return {this, element().template output<Event>(name).use_.from.output};
  }

  // For its triggers and limits.
  const ElementRef<T>& element() const {
    if (rig_) throw std::logic_error("a weir::Harness cannot be changed once it has been driven");
    return element_;
  }

  // Fires alarms, interval triggers and expiry, each at its own time.
  void advance_clock(Duration by) { rig().advance_clock(by); }
  void advance_watermark(Time to) { rig().advance_watermark(to); }
  // Ends all input.
  void end() { rig().end(); }
  // Takes a checkpoint, and goes on from it as a new process would.
  void restart() { rig().restart(); }

  // The instance of a key, or null. Valid until the next call.
  template <typename Key>
  const T* instance(const Key& key) {
    std::string bytes(detail::key_size(key), '\0');
    detail::pack_key(bytes.data(), key);
    return static_cast<const T*>(rig().instance(detail::key_signature<Key>(), bytes));
  }
  // That of a singleton.
  const T* instance() { return static_cast<const T*>(rig().instance({}, {})); }
  size_t instances() { return rig().instances(); }
  Time now() { return rig().now(); }

 private:
  detail::Rig& rig() {
    if (!rig_) rig_ = detail::make_rig(*detail::graph_of(app_), 0, start_);
    return *rig_;
  }

  App app_;
  ElementRef<T> element_;
  Producer tester_;
  Time start_;
  size_t inputs_ = 0;
  std::unique_ptr<detail::Rig> rig_;
};

}  // namespace weir
