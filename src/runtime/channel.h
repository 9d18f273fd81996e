#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/input.h"
#include "runtime/outbound.h"
#include "runtime/scheduler.h"

namespace weir {

// Carries elements in order from one task to another, and wakes each when it can go on.
//
// It is a ring of cells that grows when it is full. There is no lock, and while both sides are busy
// only the cells pass between their cores.
class Channel final : public Input, public Outbound {
 public:
  Channel(Runnable& sender, Runnable& receiver, size_t limit_bytes);

  bool has_credit() override { return is_below(limit_bytes_); }
  bool is_far_overdrawn() override { return !has_credit() && !is_below(2 * limit_bytes_); }
  void send(Element element) override;
  bool is_closed() const override { return closed_; }

  std::optional<Element> poll() override;
  void close() override;

 private:
  struct alignas(64) Cell {
    std::atomic<bool> is_full = false;
    Cell* next = nullptr;
    size_t bytes = 0;
    const char* events = nullptr;  // Those of the element, to fetch them sooner.
    Element element;
  };

  bool is_below(size_t bytes) {
    return sent_bytes_ - known_taken_bytes_ < bytes || look_again(bytes);
  }
  bool look_again(size_t bytes);
  void keep_a_cell_ahead();
  std::optional<Element> take();

  Runnable& sender_;
  size_t limit_bytes_;
  std::atomic<bool> closed_ = false;
  Doorbell bell_;

  // The sender's. The cell at the tail and the one after it are empty.
  alignas(64) Cell* tail_;
  size_t sent_bytes_ = 0;
  size_t known_taken_bytes_ = 0;
  std::vector<std::unique_ptr<Cell>> cells_;

  // The receiver's, until the sender runs short.
  alignas(64) Cell* head_;
  std::atomic<size_t> taken_bytes_ = 0;
  std::atomic<size_t> wake_sender_at_ = SIZE_MAX;  // Of those.
};

}  // namespace weir
