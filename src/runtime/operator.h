#pragma once

#include <optional>

#include "base/clock.h"
#include "runtime/element.h"
#include "runtime/meter.h"
#include "state/snapshot.h"

namespace weir {

struct LateRows;  // In runtime/late_rows.h.

// What an operator is told when it is made. All of it outlives the operator.
struct OperatorContext {
  const Clock& clock;
  Meter& meter;  // For the rows that it drops; the runtime keeps the other figures.
  size_t batch_rows;
  size_t instance = 0;
  size_t instances = 1;
  LateRows* late_rows = nullptr;  // Null unless they become dead letters.
};

// One instance of a step of a query. It never sees a thread, a queue or a barrier.
//
// After each call that gives it input or news, the runtime calls pull(), whenever there is room for
// output, until it returns nothing; only then does more input come. Methods throw RunError.
class Operator {
 public:
  virtual ~Operator() = default;

  // Requires: the batch has rows.
  virtual void push(const Batch& batch) = 0;
  // For an operator with two inputs, whose first is port 0. Its watermark is the lower of theirs.
  virtual void push_right(const Batch& /*batch*/) { WEIR_UNREACHABLE(); }
  // For an operator that takes parcels.
  virtual void push_events(const Buffer& /*events*/) { WEIR_UNREACHABLE(); }
  // That input has had its last row ever or, in a cycle, all has come to rest. May be said again.
  virtual void finish_port(size_t /*port*/) {}

  virtual void advance(Timestamp /*watermark*/) {}
  // What the runtime passes on for a watermark, after the output that this causes. It is dropped
  // if it is lower than one before it.
  virtual Timestamp output_watermark(Timestamp input) const { return input; }

  // The time of day at which wake() is wanted. Asked whenever pull() has returned nothing.
  virtual Timestamp alarm() const { return kEndOfTime; }
  virtual void wake() {}

  // No further input could change its output. Asked whenever pull() has returned nothing; the
  // input then ends at once, and whatever works only for this operator stops.
  virtual bool is_sated() const { return false; }

  // Asks for all that is held and is not part of the frozen state.
  virtual void flush() {}
  // Follows the last flush(): the input has ended, or the job is being stopped.
  virtual void finish() {}

  // Does a bounded amount of work. Returns rows, no more than batch_rows and possibly none, or a
  // watermark between the previous input watermark and the present one.
  virtual std::optional<Element> pull() = 0;

  // All the memory that it holds between batches, which counts against the job's limit.
  virtual size_t state_bytes() const { return 0; }
  // Called between inputs, after flush(). Null if there is no state.
  virtual FrozenState freeze() { return nullptr; }
  // Called before any input. Takes this instance's key groups from the image.
  virtual void restore(const StateImage& /*image*/) {}
};

// A step without state, that maps each batch to one batch of no more rows. Several workers may
// call it at once; the runtime keeps the results in order.
class Transform {
 public:
  virtual ~Transform() = default;
  virtual Batch apply(const Batch& batch, Timestamp watermark) = 0;
  // A rough guess, by which the runtime decides whether other workers should help.
  virtual size_t ns_per_row() const { return 1; }
};

}  // namespace weir
