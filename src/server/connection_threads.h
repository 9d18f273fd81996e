#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include <httplib.h>

namespace weir {

// Gives each connection a thread, so that none waits behind a slow one, and limits their number.
class ConnectionThreads final : public httplib::TaskQueue {
 public:
  static constexpr size_t kMostServed = 256;

  enum class Welcome {
    Served,
    Refused,  // There are too many, which it is to be told.
    Dropped,  // There are too many to tell. It is on the listener's thread, and must not wait.
  };
  // Of the connection that this thread has.
  static Welcome welcome();

  void enqueue(std::function<void()> handle) override;
  // Waits for all.
  void shutdown() override;

 private:
  static constexpr size_t kMostRefused = 64;

  void leave(size_t& count);

  std::mutex mutex_;
  std::condition_variable one_left_;
  size_t served_ = 0;
  size_t refused_ = 0;
};

}  // namespace weir
