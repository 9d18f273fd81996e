#pragma once

#include <memory>
#include <string_view>

#include "operators/element/element_spec.h"
#include "runtime/event_outbox.h"
#include "runtime/operator.h"

namespace weir {

// The instances of one element that one worker owns. It takes parcels, and gives its outbox's.
//
// The last watermark, and finish_port(), wind it up: timers fire, then triggers that are left and
// on_end(). From then on it ignores the clock.
class ElementOperator : public Operator {
 public:
  // The instance of a key as detail/keys.h packs it, or null. Valid until the next call.
  virtual const void* instance(std::string_view key) const = 0;
  virtual size_t instances() const = 0;
};

std::unique_ptr<ElementOperator> make_element(ElementSpec spec, std::shared_ptr<EventOutbox> outbox,
                                              const OperatorContext& context);

}  // namespace weir
