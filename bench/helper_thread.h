#pragma once

#include <functional>
#include <future>
#include <thread>

namespace weir::bench {

// A thread that is told to stop, and is waited for, however the run ends.
class HelperThread {
 public:
  explicit HelperThread(const std::function<void(std::stop_token)>& work) {
    std::packaged_task<void(std::stop_token)> task(work);
    outcome_ = task.get_future();
    thread_ = std::jthread(std::move(task));
  }

  // Throws what the work did.
  void finish() {
    thread_.request_stop();
    outcome_.get();
  }

 private:
  std::future<void> outcome_;
  std::jthread thread_;
};

}  // namespace weir::bench
