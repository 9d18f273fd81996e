#include "operators/element/element_operator.h"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include <fmt/core.h>

#include "base/user_code.h"
#include "operators/element/event_inbox.h"
#include "operators/element/instance_context.h"
#include "operators/element/show_key.h"

namespace weir {
namespace {

using Hook = detail::Hooks::Hook;

constexpr size_t kMostCalls = 1024;  // In one pull.

size_t share_of(uint64_t limit, const OperatorContext& context) {
  if (limit == 0) return SIZE_MAX;
  const size_t share = limit / context.instances + (context.instance < limit % context.instances);
  return std::max<size_t>(share, 1);
}

Timestamp after(Timestamp time, Duration wait) {
  return time + std::min(wait.count(), kEndOfTime - std::max<Timestamp>(time, 0));
}

class InstanceRunner final : public ElementOperator {
 public:
  InstanceRunner(ElementSpec spec, std::shared_ptr<EventOutbox> outbox,
                 const OperatorContext& context)
      : spec_(std::move(spec)),
        outbox_(std::move(outbox)),
        setting_(context),
        most_calls_(std::min(context.batch_rows, kMostCalls)),
        most_instances_(share_of(spec_.policy.instance_limit, context)),
        instances_(spec_),
        context_(spec_, records_, *outbox_, context.clock),
        awaits_start_(spec_.is_singleton() && spec_.is_saved),
        keeps_track_(instances_.expires() || spec_.hooks.on_trigger) {
    for (const ElementSpec::Inlet& inlet : spec_.inlets) handlers_.push_back(inlet.make_handler());
  }

  void push(const Batch&) override { WEIR_UNREACHABLE(); }
  void push_events(const Buffer& events) override { inbox_.add(events); }

  void advance(Timestamp watermark) override {
    records_.watermark = std::max(records_.watermark, watermark);
    if (watermark == kEndOfTime) finish_port(0);
  }

  void finish_port(size_t) override {
    context_.is_ending = true;
    next_to_end_ = 0;
  }

  Timestamp alarm() const override { return context_.is_ending ? kEndOfTime : alarm_; }

  void wake() override {
    if (context_.is_ending) return;
    woken_at_ = setting_.clock.now();
    if (*woken_at_ < next_tick_) return;
    next_tick_ = kEndOfTime;
    due_triggers_.swap(next_triggers_);
    for (const uint32_t slot : due_triggers_) is_listed_[slot] = false;
  }

  std::optional<Element> pull() override {
    if (outbox_->has_parcel()) return outbox_->take();
    bool has_more = false;
    try {
      has_more = work();
    } catch (...) {
      rethrow_for_user(what_failed(), spec_.place);
    }
    if (!spec_.state->is_flat) measure(!has_more && context_.is_ending);
    if (!has_more) outbox_->seal();
    if (outbox_->has_parcel()) return outbox_->take();
    if (has_more) return Element::rows({});
    rest();
    return std::nullopt;
  }

  size_t state_bytes() const override {
    return spec_.is_saved ? records_.bytes() + instances_.objects.bytes() : 0;
  }

  FrozenState freeze() override { return spec_.is_saved ? instances_.freeze() : nullptr; }

  void restore(const StateImage& image) override {
    now_ = setting_.clock.now();
    for (Buffer& feedback :
         instances_.restore(image, setting_.instance, setting_.instances, now_)) {
      inbox_.add(std::move(feedback));
    }
    awaits_start_ = false;
    context_.is_ending = records_.watermark == kEndOfTime;
    for (uint32_t slot = 0; slot < records_.keys.slot_limit(); ++slot) {
      if (records_.untriggered_of(slot) > 0) await_tick(slot);
    }
  }

  const void* instance(std::string_view key) const override {
    const StringView wanted(key);
    std::vector<uint32_t> slots;
    records_.keys.find({&wanted, 1}, slots);
    return slots[0] != kNoSlot && instances_.exists(slots[0]) ? instances_.objects.get(slots[0])
                                                              : nullptr;
  }

  size_t instances() const override { return instances_.size(); }

 private:
  // Returns whether there may be more. Timers that are due come before the next event, so where
  // batches end changes nothing.
  bool work() {
    for (calls_left_ = most_calls_; calls_left_ > 0 && !outbox_->has_parcel(); --calls_left_) {
      if (std::exchange(awaits_start_, false)) {
        start_singleton();
      } else if (records_.timers.has_due(context_.reached())) {
        fire_timer();
      } else if (!run_.slots.empty()) {
        deliver_run();
      } else if (!broadcast_step() && !take_run() && !clock_step() && !ending_step()) {
        return false;
      }
    }
    return true;
  }

  // Memory grows no faster than time passes, whatever the events' sizes. So this gets a share of
  // that.
  void measure(bool is_last) {
    constexpr int64_t kShare = 16;
    unmeasured_calls_ += most_calls_ - calls_left_;
    if (unmeasured_calls_ == 0) return;
    const int64_t start_ns = setting_.clock.steady_ns();
    if (start_ns < next_measure_ns_ && !is_last) return;
    instances_.objects.measure(std::exchange(unmeasured_calls_, 0) / 4 + 1);
    next_measure_ns_ = start_ns + kShare * (setting_.clock.steady_ns() - start_ns);
  }

  void rest() {
    if (created_ > 0) setting_.meter.instances_created.add(std::exchange(created_, 0));
    const auto count = static_cast<int64_t>(spec_.is_saved ? instances_.size() : 0);
    if (count != metered_instances_)
      setting_.meter.instances.add(count - std::exchange(metered_instances_, count));
    alarm_ = std::min({next_tick_, records_.alarms.earliest(), next_expiry()});
  }

  void start_singleton() {
    const StringView key{};
    std::vector<uint32_t> slots;
    records_.keys.find_or_add({&key, 1}, slots);
    create(slots[0]);
    remove_if_asked(slots[0]);
  }

  bool take_run() {
    instances_.release_keys();
    run_ = inbox_.next(records_.keys).value_or(EventInbox::Run());
    next_to_hear_ = 0;
    if (keeps_track_ && !run_.events.empty()) now_ = setting_.clock.now();
    return !run_.events.empty();
  }

  void deliver_run() {
    const size_t count = std::min(run_.slots.size(), calls_left_);
    size_t done = 0;
    for (bool goes_on = true; goes_on && done < count;) {
      // An instance that on_create() has removed still gets the event that made it.
      if (!instances_.exists(run_.slots[done])) create(run_.slots[done]);
      const size_t most = keeps_track_ ? 1 : std::min(count - done, stretch_);
      done += handle(run_.slots.subspan(done, most), &run_.events[done]);
      if (keeps_track_ || context_.needs_attention)
        goes_on = follow_event(context_.slot, true) && !outbox_->has_parcel();
    }
    run_.events = run_.events.subspan(done);
    run_.slots = run_.slots.subspan(done);
    calls_left_ -= done - 1;
  }

  bool broadcast_step() {
    if (run_.events.empty()) return false;
    if (next_to_hear_ >= records_.keys.slot_limit()) {
      run_.events = {};
    } else if (const uint32_t slot = next_to_hear_++; instances_.exists(slot)) {
      records_.keys.note_change(slot);
      handle({&slot, 1}, run_.events.data());
      follow_event(slot, false);
    }
    return true;
  }

  // Handles the first event, and as many more as need nothing else. Finding their instances
  // beforehand lets those loads overlap.
  size_t handle(Slots slots, const PackedEvent* events) {
    const size_t input = events[0].input();
    const bool all_exist = instances_.size() == records_.keys.size();
    size_t count = 0;
    for (const uint32_t slot : slots) {
      if (events[count].input() != input || !(all_exist || instances_.exists(slot))) break;
      calls_[count] = {instances_.objects.edit(slot), events[count].value().data(), slot};
      ++count;
    }
    const size_t made = handlers_[input]->handle({calls_.data(), count}, context_, context_);
    stretch_ = std::min(2 * made, calls_.size());
    return made;
  }

  // Returns false if a timer is due.
  bool follow_event(uint32_t slot, bool is_of_its_key) {
    if (is_of_its_key && instances_.expires()) records_.uses.touch(slot, now_);
    if (spec_.hooks.on_trigger && !context_.asks_removal) {
      uint32_t& events = records_.untriggered.edit(slot);
      if (events == 0) await_tick(slot);
      events += events < UINT32_MAX;
      if (spec_.policy.trigger_events > 0 && events >= spec_.policy.trigger_events) trigger(slot);
    }
    remove_if_asked(slot);
    return !records_.timers.has_due(context_.reached());
  }

  void create(uint32_t slot) {
    while (instances_.size() >= most_instances_) expire(*records_.uses.oldest());
    context_.slot = slot;
    instances_.create(slot);
    created_ += spec_.is_saved;
    call(spec_.hooks.on_create, slot);
  }

  void expire(uint32_t slot) {
    if (records_.untriggered_of(slot) > 0) trigger(slot);
    remove(slot);
  }

  void remove_if_asked(uint32_t slot) {
    if (context_.asks_removal) remove(slot);
    context_.needs_attention = false;
  }

  void remove(uint32_t slot) {
    call(spec_.hooks.on_remove, slot);
    instances_.destroy(slot);
    context_.asks_removal = false;
  }

  void call(Hook hook, uint32_t slot, Timestamp time = 0) {
    if (!hook) return;
    context_.slot = slot;
    records_.keys.note_change(slot);
    hook(instances_.objects.edit(slot), Time(Duration(time)), context_);
  }

  void fire_timer() {
    const auto [slot, time] = records_.timers.pop();
    context_.is_in_timer = true;
    call(spec_.hooks.on_timer, slot, time);
    context_.is_in_timer = false;
    remove_if_asked(slot);
  }

  void await_tick(uint32_t slot) {
    const Duration interval = spec_.policy.trigger_interval;
    if (interval.count() == 0 || context_.is_ending) return;
    if (slot >= is_listed_.size()) is_listed_.resize(2 * size_t{slot} + 1);
    if (!is_listed_[slot]) next_triggers_.push_back(slot);
    is_listed_[slot] = true;
    if (next_tick_ == kEndOfTime) next_tick_ = after(now_ - now_ % interval.count(), interval);
  }

  void trigger(uint32_t slot) {
    records_.untriggered.edit(slot) = 0;
    call(spec_.hooks.on_trigger, slot);
  }

  Timestamp next_expiry() {
    if (spec_.policy.idle_limit.count() == 0) return kEndOfTime;
    const std::optional<uint32_t> oldest = records_.uses.oldest();
    return oldest ? after(records_.uses.last_use(*oldest), spec_.policy.idle_limit) : kEndOfTime;
  }

  bool clock_step() {
    if (!woken_at_) return false;
    if (!due_triggers_.empty()) {
      const uint32_t slot = due_triggers_.front();
      due_triggers_.pop_front();
      if (records_.untriggered[slot] > 0) trigger(slot);
      remove_if_asked(slot);
    } else if (records_.alarms.has_due(std::min(*woken_at_, next_expiry()))) {
      const auto [slot, time] = records_.alarms.pop();
      call(spec_.hooks.on_alarm, slot, time);
      remove_if_asked(slot);
    } else if (next_expiry() <= *woken_at_) {
      expire(*records_.uses.oldest());
    } else {
      woken_at_.reset();
    }
    return true;
  }

  // One call at a time, so that a timer which it sets fires before the next.
  bool ending_step() {
    if (!next_to_end_) return false;
    const uint32_t slot = *next_to_end_;
    if (slot >= records_.keys.slot_limit() || (!spec_.hooks.on_trigger && !spec_.hooks.on_end)) {
      next_to_end_.reset();
    } else if (records_.untriggered_of(slot) > 0) {
      trigger(slot);
    } else {
      ++*next_to_end_;
      if (!spec_.hooks.on_end || records_.flags_of(slot) != InstanceRecords::kExists) return true;
      records_.flags.edit(slot) |= InstanceRecords::kHasEnded;
      call(spec_.hooks.on_end, slot);
    }
    remove_if_asked(slot);
    return true;
  }

  std::string what_failed() const {
    const uint32_t slot = context_.slot;
    if (spec_.is_singleton() || slot == kNoSlot || !records_.keys.is_used(slot))
      return spec_.title + " failed";
    return fmt::format("{} failed for key {}", spec_.title,
                       show_key(spec_.key_signature, records_.keys.key(slot)));
  }

  ElementSpec spec_;
  std::shared_ptr<EventOutbox> outbox_;
  OperatorContext setting_;
  size_t most_calls_;
  size_t most_instances_;
  std::vector<std::unique_ptr<detail::Handler>> handlers_;

  Instances instances_;
  InstanceRecords& records_ = instances_.records;
  InstanceContext context_;
  bool awaits_start_;
  bool keeps_track_;  // Of each event, for expiry or triggers.
  size_t calls_left_ = 0;
  size_t unmeasured_calls_ = 0;
  int64_t next_measure_ns_ = 0;
  int64_t created_ = 0;
  int64_t metered_instances_ = 0;

  EventInbox inbox_;
  EventInbox::Run run_;  // What is left of it.
  std::array<detail::Call, 64> calls_;
  size_t stretch_ = 1;  // How many of those are worth preparing.
  uint32_t next_to_hear_ = 0;
  std::optional<uint32_t> next_to_end_;

  Timestamp now_ = 0;  // As of the last look-up.
  Timestamp alarm_ = kEndOfTime;
  std::optional<Timestamp> woken_at_;
  Timestamp next_tick_ = kEndOfTime;
  // A slot may be listed although it has been triggered or removed since.
  std::deque<uint32_t> next_triggers_;
  std::deque<uint32_t> due_triggers_;
  std::vector<bool> is_listed_;  // For the next tick.
};

}  // namespace

std::unique_ptr<ElementOperator> make_element(ElementSpec spec, std::shared_ptr<EventOutbox> outbox,
                                              const OperatorContext& context) {
  return std::make_unique<InstanceRunner>(std::move(spec), std::move(outbox), context);
}

}  // namespace weir
