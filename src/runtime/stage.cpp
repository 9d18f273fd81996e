#include "runtime/stage.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <variant>

#include "runtime/pending.h"

namespace weir {
namespace {

class OperatorStage final : public Stage {
 public:
  OperatorStage(std::unique_ptr<Operator> instance, Meter& meter, MemoryBudget& budget,
                Runnable& owner)
      : operator_(std::move(instance)), meter_(meter), budget_(budget), owner_(owner) {}

  void accept(Element element) override {
    const MeteredWork work(meter_);
    draining_ = true;
    switch (element.kind) {
      case Element::Kind::Rows:
        meter_.rows_in.add(element.batch.rows);
        if (element.events) return operator_->push_events(element.events);
        return element.port == 0 ? operator_->push(element.batch)
                                 : operator_->push_right(element.batch);
      case Element::Kind::PortEnd: return operator_->finish_port(element.port);
      case Element::Kind::Watermark: operator_->advance(element.value); break;
      case Element::Kind::Idle:
      case Element::Kind::Barrier: operator_->flush(); break;
      case Element::Kind::End:
        operator_->flush();
        operator_->finish();
        ended_ = true;
        break;
    }
    marker_ = std::move(element);
  }

  std::optional<Element> pull() override {
    if (!draining_ && !is_alarm_due()) return std::nullopt;
    const bool is_firing = marker_ && marker_->is(Element::Kind::Watermark);
    const MeteredWork work(meter_, is_firing);
    if (!std::exchange(draining_, true)) {
      woken_ns_ = owner_.scheduler().clock().steady_ns();
      operator_->wake();
    }
    std::optional<Element> output = operator_->pull();
    const auto bytes = static_cast<int64_t>(operator_->state_bytes());
    budget_.charge(meter_, bytes - std::exchange(bytes_, bytes));
    if (output) {
      meter_.rows_out.add(output->batch.rows);
      if (is_firing) meter_.fired_rows.add(output->batch.rows);
      output->born_ns = woken_ns_;
    } else {
      output = finish_draining();
    }
    if (output && output->is(Element::Kind::Watermark)) {
      output->value = watermark_ = std::max(watermark_, output->value);
    }
    return output;
  }

  bool is_sated() const override { return !ended_ && operator_->is_sated(); }
  FrozenState freeze() override { return operator_->freeze(); }

 private:
  std::optional<Element> finish_draining() {
    draining_ = false;
    woken_ns_ = 0;
    alarm_ = ended_ ? kEndOfTime : operator_->alarm();
    if (is_alarm_due()) owner_.wake();
    if (marker_ && marker_->is(Element::Kind::Watermark)) {
      marker_->value = operator_->output_watermark(marker_->value);
    }
    return std::exchange(marker_, std::nullopt);
  }

  // If not, sees to it that the task is woken then.
  bool is_alarm_due() {
    if (alarm_ == kEndOfTime) return false;
    const Clock& clock = owner_.scheduler().clock();
    const int64_t wait_ms = std::min(alarm_ - clock.now(), kMillisPerDay);
    if (wait_ms > 0) owner_.wake_at(clock.steady_ns() + wait_ms * kNanosPerMilli);
    return wait_ms <= 0;
  }

  std::unique_ptr<Operator> operator_;
  Meter& meter_;
  MemoryBudget& budget_;
  Runnable& owner_;
  bool draining_ = true;  // At first, so that a restored operator is metered and sets its alarm.
  bool ended_ = false;
  std::optional<Element> marker_;
  Timestamp watermark_ = kNoWatermark;
  Timestamp alarm_ = kEndOfTime;
  int64_t woken_ns_ = 0;  // While it gives what an alarm has caused.
  int64_t bytes_ = 0;
};

class TransformStage final : public Stage {
 public:
  TransformStage(std::shared_ptr<Transform> transform, Meter& meter, Runnable& owner)
      : transform_(std::move(transform)), meter_(meter), owner_(owner) {}

  void accept(Element element) override {
    if (element.is(Element::Kind::Watermark)) watermark_ = element.value;
    if (!element.is(Element::Kind::Rows)) {
      queue_.emplace_back(std::move(element));
      return;
    }
    const bool hand_over = is_worth_handing_over(element.batch.rows);
    auto apply = [transform = transform_, &meter = meter_, input = std::move(element),
                  watermark = watermark_, hand_over] {
      const MeteredWork work(meter);
      Batch output = transform->apply(input.batch, watermark);
      meter.rows_in.add(input.batch.rows);
      meter.rows_out.add(output.rows);
      Element made =
          Element::rows(std::move(output), hand_over ? Scheduler::current_worker() : input.maker);
      made.born_ns = input.born_ns;
      return made;
    };
    if (hand_over) {
      queue_.emplace_back(Pending<Element>::on_worker(owner_, std::move(apply)));
    } else {
      queue_.emplace_back(apply());
    }
  }

  std::optional<Element> pull() override {
    if (queue_.empty()) return std::nullopt;
    auto* pending = std::get_if<Pending<Element>>(&queue_.front());
    if (pending && !pending->ready()) return std::nullopt;
    Element element = pending ? pending->take() : std::get<Element>(std::move(queue_.front()));
    queue_.pop_front();
    return element;
  }

  bool has_room() const override { return queue_.size() < 4 * owner_.scheduler().workers(); }

 private:
  // Goes by an estimate and not by the meter, so that a simulation repeats exactly.
  bool is_worth_handing_over(size_t rows) const {
    constexpr size_t kWorthwhileNs = 30'000;
    return owner_.scheduler().workers() > 1 && rows * transform_->ns_per_row() > kWorthwhileNs;
  }

  std::shared_ptr<Transform> transform_;
  Meter& meter_;
  Runnable& owner_;
  Timestamp watermark_ = kNoWatermark;
  std::deque<std::variant<Element, Pending<Element>>> queue_;
};

}  // namespace

std::unique_ptr<Stage> make_operator_stage(std::unique_ptr<Operator> instance, Meter& meter,
                                           MemoryBudget& budget, Runnable& owner) {
  return std::make_unique<OperatorStage>(std::move(instance), meter, budget, owner);
}

std::unique_ptr<Stage> make_transform_stage(std::shared_ptr<Transform> transform, Meter& meter,
                                            Runnable& owner) {
  return std::make_unique<TransformStage>(std::move(transform), meter, owner);
}

}  // namespace weir
