#include "runtime/input_gate.h"

#include <algorithm>

namespace weir {

InputGate::InputGate(std::vector<std::shared_ptr<Input>> channels, Senders senders)
    : channels_(std::move(channels)),
      senders_(senders),
      statuses_(channels_.size(), Status::Open),
      merger_(channels_.size(), senders) {}

std::optional<Element> InputGate::poll() {
  while (true) {
    if (merger_has_news_) {
      if (auto news = merger_.next()) {
        news->born_ns = born_ns_;
        return news;
      }
      merger_has_news_ = false;
    }
    if (auto marker = aligned_marker()) return marker;

    size_t input = 0;
    std::optional<Element> element = receive_from(input);
    if (!element) return std::nullopt;
    switch (element->kind) {
      case Element::Kind::Rows:
        if (senders_ == Senders::Ports) element->port = input;
        return element;
      case Element::Kind::PortEnd: WEIR_UNREACHABLE();
      case Element::Kind::Watermark:
        born_ns_ = element->born_ns;
        merger_.advance(input, element->value);
        merger_has_news_ = true;
        if (senders_ == Senders::Ports && element->value == kEndOfTime) {
          return Element{.kind = Element::Kind::PortEnd, .port = input};
        }
        break;
      case Element::Kind::Idle:
        merger_.mark_idle(input);
        merger_has_news_ = true;
        break;
      case Element::Kind::Barrier:
        statuses_[input] = Status::AtBarrier;
        barrier_ = element->value;
        break;
      case Element::Kind::End: statuses_[input] = Status::Ended; break;
    }
  }
}

void InputGate::close() {
  for (const std::shared_ptr<Input>& channel : channels_) channel->close();
}

std::optional<Element> InputGate::receive_from(size_t& input) {
  if (auto element = receive_in_turn(input, false)) return element;
  bool can_wait = senders_ == Senders::Instances;
  // An instance that has failed ends early, and will never catch up.
  for (size_t i = 0; i < channels_.size(); ++i) {
    can_wait &= statuses_[i] != Status::Ended || merger_.is_ahead(i);
  }
  return can_wait ? std::nullopt : receive_in_turn(input, true);
}

std::optional<Element> InputGate::receive_in_turn(size_t& input, bool ahead) {
  for (size_t tried = 0; tried < channels_.size(); ++tried) {
    input = std::exchange(next_input_, (next_input_ + 1) % channels_.size());
    if (statuses_[input] != Status::Open || merger_.is_ahead(input) != ahead) continue;
    if (auto element = channels_[input]->poll()) return element;
  }
  return std::nullopt;
}

std::optional<Element> InputGate::aligned_marker() {
  if (std::ranges::count(statuses_, Status::Open) > 0) return std::nullopt;
  if (std::ranges::count(statuses_, Status::AtBarrier) == 0) return Element::end();
  std::ranges::replace(statuses_, Status::AtBarrier, Status::Open);
  return Element::barrier(barrier_);
}

}  // namespace weir
