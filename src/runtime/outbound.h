#pragma once

#include "runtime/element.h"

namespace weir {

// A sender's end of the way to another task, on this node or another.
//
// The sender has credit while the bytes on their way are below a limit. It checks before it
// produces and may overdraw by one element, so sending never fails and never waits.
class Outbound {
 public:
  virtual ~Outbound() = default;

  // After either answer that holds it back, the sender is woken when there is credit.
  virtual bool has_credit() = 0;
  virtual bool is_far_overdrawn() = 0;
  virtual void send(Element element) = 0;
  // Once it is closed, all that is sent is dropped. For any thread.
  virtual bool is_closed() const = 0;
};

}  // namespace weir
