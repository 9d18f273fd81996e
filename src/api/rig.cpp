#include "weir/detail/rig.h"

#include <deque>

#include <fmt/core.h>

#include "api/as_failure.h"
#include "operators/element/element_operator.h"
#include "runtime/events.h"
#include "sql/app_graph.h"

namespace weir::detail {
namespace {

Timestamp millis_of(Time time) { return time.time_since_epoch().count(); }

class SetClock final : public Clock {
 public:
  Timestamp now() const override { return time; }
  int64_t steady_ns() const override { return 0; }

  Timestamp time = 0;
};

class OperatorRig final : public Rig {
 public:
  OperatorRig(const Graph& graph, size_t node, Time now)
      : graph_(graph),
        node_(graph.nodes[node]),
        spec_(graph, node),
        outputs_(node_.outputs.size()) {
    const AppGraph checked(std::make_shared<Graph>(graph));
    clock_.time = millis_of(now);
    open(nullptr);
  }

  void send(size_t number, const void* event) override {
    act([&] {
      if (has_ended_) throw RunError("an event was sent after end()");
      const GraphInput& input = node_.inputs[number];
      const uint16_t to_all =
          input.routing == GraphInput::Routing::Broadcast ? EventHead::kToAll : 0;
      const auto [tester, output] = input.stream.from;
      EventOutbox post(graph_.nodes[tester].outputs, SIZE_MAX);
      post.add_reader(post.add_outlet(), output, *input.sender, number | to_all);
      const OpenOutput::Reader& reader = post.outputs()[output].readers[0];
      reader.sender->send(event, *reader.buffer, reader.label);
      post.seal();
      element_->push_events(post.take()->events);
      drain();
    });
  }

  void advance_clock(Duration by) override {
    act([&] {
      if (by < Duration()) throw RunError("the clock cannot go back");
      const Timestamp until = clock_.time + by.count();
      while (element_->alarm() <= until) {
        clock_.time = std::max(clock_.time, element_->alarm());
        drain();
      }
      clock_.time = until;
    });
  }

  void advance_watermark(Time to) override {
    act([&] {
      has_ended_ |= millis_of(to) == kEndOfTime;
      element_->advance(millis_of(to));
      drain();
    });
  }

  void end() override { advance_watermark(Time::max()); }

  void restart() override {
    act([&] {
      StateImage image;
      image.add_instance({capture(element_->freeze())});
      open(&image);
    });
  }

  void take(size_t output, const std::function<void(const char*)>& visit) override {
    for (const Buffer& parcel : std::exchange(outputs_[output], {})) {
      for_each_event(taken_.emplace_back(parcel),
                     [&](const PackedEvent& event) { visit(event.value().data()); });
    }
  }

  const void* instance(std::string_view signature, std::string_view key) const override {
    if (signature == spec_.key_signature) return element_->instance(key);
    const auto in_words = [](std::string_view text) {
      return text.empty() ? "no key" : fmt::format("the key {}", text);
    };
    throw Failure(fmt::format("instance() was given {}, but {} has {}", in_words(signature),
                              spec_.title, in_words(spec_.key_signature)),
                  2);
  }

  size_t instances() const override { return element_->instances(); }
  Time now() const override { return Time(Duration(clock_.time)); }

 private:
  // A failed element may be in the middle of anything, so it is not run again.
  template <typename Action>
  void act(Action action) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      as_failure(action);
    } catch (const Failure&) {
      failure_ = std::current_exception();
      throw;
    }
  }

  void open(const StateImage* saved) {
    const auto outbox = std::make_shared<EventOutbox>(node_.outputs, SIZE_MAX);
    for (size_t output = 0; output < node_.outputs.size(); ++output) {
      outbox->add_reader(outbox->add_outlet(), output, *node_.outputs[output].sender, 0);
    }
    element_ = make_element(spec_, outbox, {clock_, meter_, kBatchRows});
    if (saved) element_->restore(*saved);
    drain();
  }

  void drain() {
    for (bool is_due = true; is_due;) {
      while (const std::optional<Element> parcel = element_->pull()) {
        if (parcel->events) outputs_[parcel->outlet].push_back(parcel->events);
      }
      is_due = element_->alarm() <= clock_.time;
      if (is_due) element_->wake();
    }
  }

  static constexpr size_t kBatchRows = 4096;

  const Graph& graph_;
  const GraphNode& node_;
  ElementSpec spec_;
  SetClock clock_;
  Meter meter_;
  std::unique_ptr<ElementOperator> element_;
  std::vector<std::vector<Buffer>> outputs_;
  std::deque<Buffer> taken_;  // Events may hold views of them.
  std::exception_ptr failure_;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Rig> make_rig(const Graph& graph, size_t node, Time now) {
  return as_failure([&] { return std::make_unique<OperatorRig>(graph, node, now); });
}

}  // namespace weir::detail
