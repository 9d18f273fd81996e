#include "engine/node/bell.h"

namespace weir {

void Bell::step() {
  if (rings_++ > 0) return;
  scheduler().submit_blocking([this] {
    for (int64_t heard = rings_; heard > 0; heard = rings_ -= heard) tend_();
  });
}

void Bell::Timer::set(int64_t steady_ns) {
  if (due_ns_.exchange(steady_ns) != steady_ns) wake();
}

void Bell::Timer::step() {
  int64_t due_ns = due_ns_;
  if (due_ns == INT64_MAX) return;
  if (scheduler().clock().steady_ns() < due_ns) return wake_at(due_ns);
  due_ns_.compare_exchange_strong(due_ns, INT64_MAX);
  bell_.wake();
}

void Turns::count() {
  const std::lock_guard lock(mutex_);
  ++count_;
  changed_.notify_all();
}

bool Turns::await(const std::function<bool()>& done, int64_t millis) const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(millis);
  for (std::unique_lock lock(mutex_);;) {
    const int64_t seen = count_;
    lock.unlock();
    if (done()) return true;
    lock.lock();
    if (!changed_.wait_until(lock, deadline, [&] { return count_ != seen; })) return false;
  }
}

}  // namespace weir
