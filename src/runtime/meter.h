#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "base/event_counters.h"
#include "base/time.h"

namespace weir {

// A number that any thread may add to or read.
class Counter {
 public:
  // Returns the new value.
  int64_t add(int64_t amount) {
    return value_.fetch_add(amount, std::memory_order_relaxed) + amount;
  }
  void raise_to(int64_t least) {
    int64_t seen = get();
    while (seen < least && !value_.compare_exchange_weak(seen, least, std::memory_order_relaxed)) {
    }
  }
  int64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<int64_t> value_ = 0;
};

// What one operator has done, summed over its parallel instances. Updated per batch.
struct alignas(64) Meter {
  Counter rows_in;
  Counter rows_out;
  Counter late_rows;
  Counter bad_rows;
  Counter stray_retractions;  // Of rows that it does not have.
  Counter shed_rows;
  Counter windows_fired;
  Counter fired_rows;         // Those of `rows_out` that watermarks have caused.
  Counter instances_created;  // Of a processing element.
  Counter instances;
  Counter state_bytes;
  Counter peak_state_bytes;
  std::atomic<Timestamp> watermark = kNoWatermark;  // Kept by sources.

  // Kept by sources: when their first and latest rows were there to be read, and how often they
  // have had none to give.
  std::atomic<int64_t> first_born_ns = 0;
  std::atomic<int64_t> last_born_ns = 0;
  Counter pauses;

  Counter firing_ticks;  // Those of `ticks` that watermarks have caused.
  Counter chore_ticks;   // Those that any worker could have spent.
  Counter ticks;         // Of the cycle counter, on workers.
  Counter io_cpu_ns;     // On the threads that may block.

  // Of the work on which events were counted.
  Counter counted_ticks;
  Counter counted_instructions;
  Counter counted_cycles;

  int64_t cpu_ns() const;
  int64_t firing_ns() const;
  int64_t chore_ns() const;
  // On workers and outside the kernel, scaled up from the work on which they were counted. Nothing
  // if there was none.
  std::optional<EventCounts> events() const;
};

// While it lives, meters count instructions and cycles too, if the machine can. That takes two
// system calls, so it is done for a meter's first piece of work and then for one in 32, at random.
// Make it before any worker starts.
class EventCounting {
 public:
  explicit EventCounting(const EventKinds& kinds = kProcessorEvents);
  EventCounting(const EventCounting&) = delete;
  ~EventCounting();

 private:
  EventKinds kinds_;
};

// Charges its lifetime to a meter by the cycle counter, which costs a few nanoseconds.
class MeteredWork {
 public:
  explicit MeteredWork(Meter& meter, bool is_firing = false);
  MeteredWork(const MeteredWork&) = delete;
  ~MeteredWork();

 private:
  Meter& meter_;
  bool is_firing_;
  std::optional<EventCounts> events_before_;
  int64_t start_;
};

// The same for code that may block, by the thread's CPU clock, which costs a microsecond.
class MeteredIo {
 public:
  explicit MeteredIo(Meter& meter);
  MeteredIo(const MeteredIo&) = delete;
  ~MeteredIo();

 private:
  Meter& meter_;
  int64_t start_;
};

}  // namespace weir
