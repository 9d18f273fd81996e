#include "engine/node/errands.h"

#include <utility>

namespace weir {
namespace {

constexpr size_t kUsualLanes = 2;
constexpr int64_t kStuckNs = 10 * kNanosPerMilli;

}  // namespace

void Errands::add(Chore errand) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(errand));
  if (lanes_ < kUsualLanes) add_lane();
}

std::optional<int64_t> Errands::unstick() {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) return std::nullopt;
  if (owner_.scheduler().clock().steady_ns() >= last_start_ns_ + kStuckNs) add_lane();
  return last_start_ns_ + kStuckNs;
}

void Errands::add_lane() {
  const Clock& clock = owner_.scheduler().clock();
  ++lanes_;
  last_start_ns_ = clock.steady_ns();
  owner_.scheduler().submit_blocking([this, &clock] {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty()) {
      Chore errand = std::move(waiting_.front());
      waiting_.pop_front();
      last_start_ns_ = clock.steady_ns();
      lock.unlock();
      std::exchange(errand, nullptr)();
      lock.lock();
    }
    --lanes_;
  });
}

}  // namespace weir
