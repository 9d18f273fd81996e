#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "runtime/input.h"
#include "runtime/scheduler.h"

namespace weir {

// Carries elements in order from one task to another, and wakes each when it can go on.
//
// The sender has credit while the queued bytes are below the limit. It checks before it produces
// and may overdraw by one element, so sending never fails and never waits.
class Channel final : public Input {
 public:
  Channel(Runnable& sender, Runnable& receiver, size_t limit_bytes)
      : sender_(sender), receiver_(receiver), limit_bytes_(limit_bytes) {}

  bool has_credit() const { return queued_bytes_ < limit_bytes_; }
  bool is_far_overdrawn() const { return queued_bytes_ / 2 > limit_bytes_; }
  // Once it is closed, all that is sent is dropped.
  bool is_closed() const { return closed_; }
  void send(Element element);
  std::optional<Element> poll() override;
  void close() override;

 private:
  struct Queued {
    Element element;
    size_t bytes;
  };

  Runnable& sender_;
  Runnable& receiver_;
  size_t limit_bytes_;
  std::atomic<size_t> queued_bytes_ = 0;
  std::atomic<bool> closed_ = false;
  std::mutex mutex_;
  std::deque<Queued> queue_;
};

}  // namespace weir
