#include "runtime/loop_input.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "data/column_builder.h"
#include "runtime/events.h"
#include "runtime/input_gate.h"

namespace weir {
namespace {

// Up to this much, feedback and new input take turns, and the budget is not told.
constexpr int64_t kLittleBytes = 64 << 10;

// Passes on what comes from outside the cycle, but for its end. Then it is idle, and stands in as
// the source of the loop's markers.
class Entry final : public Input {
 public:
  Entry(Loop& loop, std::shared_ptr<Input> outside)
      : loop_(loop), outside_(std::move(outside)), is_complete_(!outside_) {}

  std::optional<Element> poll() override {
    if (!has_ended_) return poll_outside();
    if (is_closed_) return Element::end();
    std::optional<Element> marker = loop_.next_marker(barrier_);
    if (!marker) return marker;
    if (marker->is(Element::Kind::Barrier)) {
      barrier_ = marker->value;
    } else if (loop_.is_finished()) {
      is_closed_ = true;
      return Element::watermark(kEndOfTime);
    }
    return marker;
  }

  void close() override {
    is_closed_ = true;
    is_complete_ = false;
    if (outside_) outside_->close();
  }

 private:
  std::optional<Element> poll_outside() {
    if (outside_ && !is_complete_ && loop_.is_unwanted()) outside_->close();
    std::optional<Element> element = outside_ ? outside_->poll() : Element::end();
    if (!element) return element;
    if (element->is(Element::Kind::Barrier)) {
      loop_.note_barrier(barrier_ = element->value);
    } else if (element->is(Element::Kind::Watermark) && element->value == kEndOfTime) {
      is_complete_ = !is_closed_;
      return Element::idle();
    } else if (element->is(Element::Kind::End)) {
      has_ended_ = true;
      loop_.note_end(is_complete_);
      return Element::idle();
    }
    return element;
  }

  Loop& loop_;
  std::shared_ptr<Input> outside_;
  int64_t barrier_ = 0;
  bool is_complete_;
  bool has_ended_ = false;
  bool is_closed_ = false;
};

void save_events(const std::vector<Buffer>& parcels, StateWriter& out) {
  for (const Buffer& parcel : parcels) {
    const std::span<const Type> types = feedback_types();
    ColumnBuilder keys(types[0]), inputs(types[1]), values(types[2]);
    for_each_event(parcel, [&](const PackedEvent& event) {
      keys.append_string(event.key());
      inputs.append(static_cast<int64_t>(event.input()));
      values.append_string(event.value());
    });
    const size_t rows = keys.size();
    out.add_rows({rows, {keys.finish(), inputs.finish(), values.finish()}}, kFeedbackTable);
  }
}

std::vector<std::shared_ptr<Input>> forward_inputs(LoopInputs& inputs) {
  inputs.inside.push_back(std::make_shared<Entry>(*inputs.loop, std::move(inputs.outside)));
  return std::move(inputs.inside);
}

class LoopInput final : public Input {
 public:
  LoopInput(LoopInputs inputs, const RunControl& control, Meter& meter, MemoryBudget& budget)
      : loop_(inputs.loop),
        seat_(inputs.seat),
        control_(control),
        meter_(meter),
        budget_(budget),
        forward_(forward_inputs(inputs), Senders::Independent) {
    for (std::shared_ptr<Input>& channel : inputs.feedback)
      feedback_.push_back({std::move(channel)});
  }

  std::optional<Element> poll() override {
    // The task asks for more only when it has sent all that came of the last element.
    if (std::exchange(is_holding_, false)) loop_->release();
    if (is_closed_) return forward_.poll();
    collect();
    std::optional<Element> element;
    if (waiting_.empty() || is_turn_of_new_input()) element = poll_forward();
    if (!element && !waiting_.empty()) {
      element = std::move(waiting_.front());
      waiting_.pop_front();
      waiting_bytes_ -= static_cast<int64_t>(element->bytes());
    }
    if (!element && loop_->take_turn(seat_))
      element = {.kind = Element::Kind::PortEnd, .is_in_loop = true};
    is_holding_ = element && element->is_in_loop;
    if (is_holding_) loop_->expect_hold();
    return element;
  }

  void close() override {
    is_closed_ = true;
    forward_.close();
    for (const Feedback& one : feedback_) one.channel->close();
  }

  // A channel does not wake its receiver for what has been taken out already.
  void tend() override {
    if (collect()) loop_->wake(seat_);
  }

  FrozenState freeze() const override {
    if (!log_) return nullptr;
    return [log = log_](StateWriter& out) { save_events(*log, out); };
  }

  bool settle() override {
    if (!log_ || is_closed_) return true;
    collect();
    if (std::ranges::count(feedback_, Status::Open, &Feedback::status) > 0) return false;
    for (const Element& parcel : waiting_) log_->push_back(parcel.events);
    log_.reset();
    for (Feedback& one : feedback_) {
      if (one.status == Status::AtBarrier) one.status = Status::Open;
    }
    return true;
  }

 private:
  enum class Status { Open, AtBarrier, Ended };
  struct Feedback {
    std::shared_ptr<Input> channel;
    Status status = Status::Open;
  };

  // Returns whether it took anything, be it only a marker.
  bool collect() {
    bool has_taken = false;
    for (Feedback& one : feedback_) {
      while (one.status == Status::Open) {
        std::optional<Element> element = one.channel->poll();
        if (!element) break;
        has_taken = true;
        if (element->is(Element::Kind::Rows)) {
          waiting_bytes_ += static_cast<int64_t>(element->bytes());
          waiting_.push_back(std::move(*element));
        } else {
          one.status = element->is(Element::Kind::Barrier) ? Status::AtBarrier : Status::Ended;
        }
      }
    }
    const int64_t bytes = waiting_bytes_ / kLittleBytes * kLittleBytes;
    budget_.charge(meter_, bytes - std::exchange(charged_bytes_, bytes));
    return has_taken;
  }

  // A marker must not wait behind feedback that never runs dry.
  bool is_turn_of_new_input() {
    const bool awaits_marker =
        control_.requested_barrier() != barrier_ || control_.stopping() || loop_->is_unwanted();
    took_new_input_ = !took_new_input_ && (waiting_bytes_ < kLittleBytes || awaits_marker);
    return took_new_input_;
  }

  std::optional<Element> poll_forward() {
    std::optional<Element> element = forward_.poll();
    if (!element) return element;
    const bool is_barrier = element->is(Element::Kind::Barrier);
    if (is_barrier) barrier_ = element->value;
    if ((is_barrier || element->is(Element::Kind::End)) && !feedback_.empty()) {
      log_ = std::make_shared<std::vector<Buffer>>();
    }
    return element;
  }

  std::shared_ptr<Loop> loop_;
  size_t seat_;
  const RunControl& control_;
  Meter& meter_;
  MemoryBudget& budget_;
  InputGate forward_;
  std::vector<Feedback> feedback_;

  std::deque<Element> waiting_;
  int64_t waiting_bytes_ = 0;
  int64_t charged_bytes_ = 0;
  std::shared_ptr<std::vector<Buffer>> log_;  // While it settles.
  int64_t barrier_ = 0;
  bool took_new_input_ = false;
  bool is_holding_ = false;
  bool is_closed_ = false;
};

}  // namespace

std::unique_ptr<Input> make_loop_input(LoopInputs inputs, const RunControl& control, Meter& meter,
                                       MemoryBudget& budget) {
  return std::make_unique<LoopInput>(std::move(inputs), control, meter, budget);
}

std::span<const Type> feedback_types() {
  static const Type kTypes[] = {Type::bytes(), Type::bigint(), Type::bytes()};
  return kTypes;
}

}  // namespace weir
