#include "connectors/app/sink_stage.h"

#include "connectors/write_queue.h"
#include "runtime/events.h"

namespace weir {
namespace {

class SinkStage final : public Stage {
 public:
  SinkStage(std::shared_ptr<Endpoint> sink, Runnable& task, Meter& meter, const RunControl& control,
            bool is_checkpointed)
      : sink_(std::move(sink)),
        meter_(meter),
        control_(control),
        is_checkpointed_(is_checkpointed),
        queue_(task, meter) {
    if (sink_) handler_ = sink_->node().make_sink_handler();
  }

  void accept(Element element) override {
    if (element.is(Element::Kind::Rows)) return write(element);
    if (element.is(Element::Kind::Watermark) && element.value == kEndOfTime) {
      add([&control = control_](Endpoint& sink) {
        if (!control.failure()) sink.end();
      });
    }
    if (!element.is(Element::Kind::Barrier) && !element.is(Element::Kind::End)) return;
    marker_ = std::move(element);
    frozen_ = std::make_shared<FrozenState>();
    add([frozen = frozen_, &control = control_, saves = is_checkpointed_](Endpoint& sink) {
      if (control.failure() || control.is_aborted()) return;
      saves ? void(*frozen = sink.freeze()) : sink.commit_at_once();
    });
  }

  std::optional<Element> pull() override {
    has_room_ = queue_.has_room();
    return marker_ && queue_.is_drained() ? std::exchange(marker_, std::nullopt) : std::nullopt;
  }

  bool has_room() const override { return has_room_ && !marker_; }
  FrozenState freeze() override { return std::move(*frozen_); }

 private:
  void write(const Element& parcel) {
    const auto count = static_cast<int64_t>(parcel.batch.rows);
    meter_.rows_in.add(count);
    const auto action = [events = parcel.events, count, handler = handler_,
                         &meter = meter_](Endpoint& sink) {
      sink.use([&](void* instance) {
        for_each_event(events, [&](const PackedEvent& event) {
          handler->handle(instance, event.value().data());
        });
      });
      meter.rows_out.add(count);
    };
    add(action, parcel.events.size() + sizeof action);
  }

  template <typename Action>
  void add(const Action& action, size_t bytes = 0) {
    if (!sink_) return;
    queue_.add(
        [sink = sink_, action] {
          const std::lock_guard lock(sink->mutex);
          action(*sink);
        },
        bytes);
  }

  std::shared_ptr<Endpoint> sink_;
  Meter& meter_;
  const RunControl& control_;
  bool is_checkpointed_;
  std::shared_ptr<detail::SinkHandler> handler_;
  WriteQueue queue_;
  bool has_room_ = true;
  std::optional<Element> marker_;
  std::shared_ptr<FrozenState> frozen_;
};

}  // namespace

std::unique_ptr<Stage> make_sink_stage(std::shared_ptr<Endpoint> sink, Runnable& task, Meter& meter,
                                       const RunControl& control, bool is_checkpointed) {
  return std::make_unique<SinkStage>(std::move(sink), task, meter, control, is_checkpointed);
}

}  // namespace weir
