#include "runtime/hub.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

constexpr size_t kCreditBytes = 2 << 20;
// A full reader that takes nothing for this long is not short of CPU.
constexpr int64_t kStaleNs = 200 * kNanosPerMilli;

}  // namespace

void Hub::set_feeder(Runnable* task) {
  const std::lock_guard lock(mutex_);
  feeder_ = task;
  last_barrier_of_feeder_ = 0;
}

void Hub::hand_over_at(int64_t barrier) {
  const std::lock_guard lock(mutex_);
  last_barrier_of_feeder_ = barrier;
}

bool Hub::is_fed_by(const Runnable& task) const {
  const std::lock_guard lock(mutex_);
  return feeder_ == &task;
}

Hub::Room Hub::room_for(Runnable& task) {
  const std::lock_guard lock(mutex_);
  if (full_taps_ == 0 || feeder_ != &task) return Room::Enough;
  const int64_t now_ns = clock_.steady_ns();
  const auto is_busy = [&](const Tap* tap) { return tap->is_full() && !tap->is_held_up(now_ns); };
  if (std::ranges::none_of(taps_, is_busy))
    return full_taps_ < taps_.size() ? Room::Enough : Room::HeldUp;
  task.wake_at(now_ns + kNanosPerMilli);
  return Room::Busy;
}

// An End says only that the feeder has failed or left, which is for its keeper to deal with.
void Hub::send(const Runnable& task, const Element& element) {
  const std::lock_guard lock(mutex_);
  if (feeder_ != &task || element.is(Element::Kind::End)) return;
  if (element.is(Element::Kind::Watermark)) watermark_ = std::max(watermark_, element.value);
  if (!element.is(Element::Kind::Barrier)) is_idle_ = element.is(Element::Kind::Idle);
  for (Tap* tap : taps_) tap->offer(element);
  if (element.is(Element::Kind::Barrier) && element.value == last_barrier_of_feeder_)
    feeder_ = nullptr;
}

Tap::Tap(std::shared_ptr<Hub> hub, Settings settings)
    : hub_(std::move(hub)), settings_(std::move(settings)) {
  const std::lock_guard lock(hub_->mutex_);
  hub_->taps_.push_back(this);
  if (hub_->feeder_) hub_->feeder_->wake();
}

void Tap::bind(Runnable& task, const RunControl& control) {
  const std::lock_guard lock(hub_->mutex_);
  task_ = &task;
  control_ = &control;
}

void Tap::expect_barrier(int64_t barrier, bool ends) {
  const std::lock_guard lock(hub_->mutex_);
  barrier_ = barrier;
  ends_at_barrier_ = ends;
}

void Tap::offer(const Element& element) {
  if (has_ended_) return;
  const bool is_barrier = element.is(Element::Kind::Barrier);
  if (settings_.after_barrier > 0) {
    if (!is_barrier || element.value != settings_.after_barrier) return;
    settings_.after_barrier = 0;
    if (hub_->watermark_ != kNoWatermark) offer(Element::watermark(hub_->watermark_));
    if (hub_->is_idle_) offer(Element::idle());
  } else if (is_barrier) {
    if (element.value != barrier_) return;
    has_ended_ = ends_at_barrier_;
    push(has_ended_ ? Element::end() : element);
  } else if (element.is(Element::Kind::Rows)) {
    Element chosen = Element::rows({element.batch.rows, {}, element.batch.changes}, element.maker);
    chosen.born_ns = element.born_ns;
    chosen.batch.columns.reserve(settings_.columns.size());
    for (const size_t column : settings_.columns)
      chosen.batch.columns.push_back(element.batch.columns[column]);
    push(std::move(chosen));
  } else if (settings_.needs_watermarks) {
    push(element);
  }
}

// The quota is for memory, so a small element counts for what it takes in the queue.
void Tap::push(Element element) {
  const size_t bytes = bytes_ + element.bytes() + sizeof element;
  if (bytes_ > std::max(settings_.quota_bytes, 2 * kCreditBytes)) {
    has_overflowed_ = has_ended_ = true;
    queue_.clear();
    set_bytes(0);
    return hub_->watcher_.wake();
  }
  set_bytes(bytes);
  queue_.push_back(std::move(element));
  if (queue_.size() == 1 && task_) task_->wake();
}

void Tap::set_bytes(size_t bytes) {
  const bool was_full = is_full();
  const size_t before = std::exchange(bytes_, bytes);
  if (is_full() && (!was_full || bytes < before)) drained_ns_ = hub_->clock_.steady_ns();
  if (was_full == is_full()) return;
  was_full ? --hub_->full_taps_ : ++hub_->full_taps_;
  if (was_full && hub_->feeder_) hub_->feeder_->wake();
}

bool Tap::is_full() const { return bytes_ >= kCreditBytes; }

bool Tap::is_held_up(int64_t now_ns) const {
  return !settings_.may_be_waited_for || !control_ || control_->is_held_up() ||
         now_ns - drained_ns_ > kStaleNs;
}

std::optional<Element> Tap::poll() {
  const std::lock_guard lock(hub_->mutex_);
  if (queue_.empty()) return is_closed_ ? std::optional(Element::end()) : std::nullopt;
  Element element = std::move(queue_.front());
  queue_.pop_front();
  set_bytes(bytes_ - element.bytes() - sizeof element);
  return element;
}

void Tap::close() {
  const std::lock_guard lock(hub_->mutex_);
  if (std::exchange(is_closed_, true)) return;
  queue_.clear();
  set_bytes(0);
  std::erase(hub_->taps_, this);
}

}  // namespace weir
