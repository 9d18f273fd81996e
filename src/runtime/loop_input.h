#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/input.h"
#include "runtime/loop.h"
#include "runtime/memory_budget.h"

namespace weir {

// The input of one task of a cycle.
struct LoopInputs {
  std::shared_ptr<Loop> loop;
  size_t seat = 0;
  std::shared_ptr<Input> outside;                // Null if there is none.
  std::vector<std::shared_ptr<Input>> inside;    // From earlier members.
  std::vector<std::shared_ptr<Input>> feedback;  // Channels without a limit.
};

// Feedback takes no part in watermarks or in aligning barriers. When much of it waits it runs
// before new input, and counts against the budget. A turn is a PortEnd.
//
// After a barrier or the end, the input settles until that marker has come round. The feedback that
// was sent before it is then its state.
std::unique_ptr<Input> make_loop_input(LoopInputs inputs, const RunControl& control, Meter& meter,
                                       MemoryBudget& budget);

// That state is a table of the element's own layer, with an event in each row.
constexpr StateTable kFeedbackTable = 1;
std::span<const Type> feedback_types();  // The key, the number of the input, and the packed value.

}  // namespace weir
