#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace weir {

// Sockets that the workers look after themselves. A thread of their own would put one more wake
// between a message and its task, which costs as much as the network does.
class Poller {
 public:
  // From any worker after each step, and with `is_idle` before it waits.
  virtual void tend(bool is_idle) = 0;
  // From the first worker, as it spins.
  virtual void look() = 0;
  // From the same, in place of its sleep. It clears `asleep` before it handles any news.
  virtual void sleep(std::optional<int64_t> nanos, std::atomic<bool>& asleep) = 0;
  // From any thread. It ends that sleep, or the next.
  virtual void interrupt() = 0;

 protected:
  ~Poller() = default;
};

}  // namespace weir
