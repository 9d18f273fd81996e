#pragma once

#include <optional>

#include "runtime/element.h"
#include "state/snapshot.h"

namespace weir {

// Where a task's elements come from: a source, or other tasks.
class Input {
 public:
  virtual ~Input() = default;

  // The next element, or nothing, in which case the task will be woken. Not called after End.
  virtual std::optional<Element> poll() = 0;
  // No more rows are wanted: End comes soon, and whoever feeds this input may stop.
  virtual void close() = 0;
  // Called whenever the task stops, perhaps for want of room, to do what cannot wait for poll().
  virtual void tend() {}
  // Called when poll() has just returned a Barrier or End. Null if there is no state.
  virtual FrozenState freeze() const { return nullptr; }
  // Follows that, once the marker has been sent on. Until it returns true, the frozen state is not
  // complete and poll() is not called; the task will be woken.
  virtual bool settle() { return true; }
};

}  // namespace weir
