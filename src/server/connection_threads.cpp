#include "server/connection_threads.h"

#include <system_error>
#include <thread>

namespace weir {
namespace {

thread_local ConnectionThreads::Welcome this_welcome = ConnectionThreads::Welcome::Dropped;

}  // namespace

ConnectionThreads::Welcome ConnectionThreads::welcome() { return this_welcome; }

void ConnectionThreads::enqueue(std::function<void()> handle) {
  std::unique_lock lock(mutex_);
  const Welcome welcome = served_ < kMostServed ? Welcome::Served : Welcome::Refused;
  size_t& count = welcome == Welcome::Served ? served_ : refused_;
  if (welcome == Welcome::Served || refused_ < kMostRefused) {
    try {
      std::thread([this, handle, welcome, &count] {
        this_welcome = welcome;
        handle();
        leave(count);
      }).detach();
      ++count;
      return;
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // There are no more threads, so it is dropped.
    }
  }
  lock.unlock();
  handle();
}

void ConnectionThreads::leave(size_t& count) {
  const std::lock_guard lock(mutex_);
  --count;
  one_left_.notify_all();
}

void ConnectionThreads::shutdown() {
  std::unique_lock lock(mutex_);
  one_left_.wait(lock, [&] { return served_ + refused_ == 0; });
}

}  // namespace weir
