#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "base/time.h"
#include "data/batch.h"

namespace weir {

// What flows from operator to operator, always in order.
struct Element {
  enum class Kind {
    Rows,
    Watermark,  // Never lower than the one before. It also ends idleness.
    Idle,       // Do not wait for this input's watermark until it sends another.
    Barrier,    // State is frozen here.
    PortEnd,    // One of an operator's two inputs is complete. Goes no further than that.
    End,
  };

  Kind kind = Kind::End;
  Batch batch;
  int64_t value = 0;      // The watermark, or the barrier's number.
  size_t maker = 0;       // The worker in whose cache the rows are likely to be.
  size_t port = 0;        // Which of an operator's two inputs it comes from.
  bool is_aside = false;  // The rows are dead letters, and not the step's results.

  int64_t born_ns = 0;  // When the input that caused it was there to be read, if that is known.

  // Rows that pass between processing elements are a parcel: packed events, as runtime/events.h
  // reads them. The batch then has their count, and no columns.
  Buffer events;
  uint32_t outlet = 0;      // Which of its task's exchanges are meant.
  bool is_in_loop = false;  // It keeps a Loop busy until it has been handled.

  static Element rows(Batch batch, size_t maker = 0) {
    return {Kind::Rows, std::move(batch), 0, maker};
  }
  static Element parcel(Buffer events, size_t count, uint32_t outlet = 0) {
    return {.kind = Kind::Rows, .batch = {count}, .events = std::move(events), .outlet = outlet};
  }
  static Element watermark(Timestamp time) { return {Kind::Watermark, {}, time}; }
  static Element idle() { return {Kind::Idle}; }
  static Element barrier(int64_t number) { return {Kind::Barrier, {}, number}; }
  static Element end() { return {Kind::End}; }

  bool is(Kind wanted) const { return kind == wanted; }
  size_t bytes() const { return batch.bytes() + events.size(); }
};

}  // namespace weir
