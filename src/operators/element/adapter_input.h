#pragma once

#include <memory>

#include "operators/element/event_outbox.h"
#include "runtime/input.h"
#include "runtime/run_control.h"
#include "state/snapshot.h"

namespace weir {

// All that it refers to outlives the input and its chores.
struct AdapterRequest {
  const detail::GraphNode& node;
  std::shared_ptr<EventOutbox> outbox;  // Gets its readers before the first poll.
  Runnable& task;
  Meter& meter;
  RunControl& control;
  size_t batch_rows;
  bool exact_watermarks;    // Something downstream can tell every move, so none may be skipped.
  const StateImage* saved;  // Null at a first start.
  std::string state_label;  // What --drop-state takes.
};

// Feeds a task with an adapter's parcels and watermarks, and starts barriers.
std::unique_ptr<Input> make_adapter_input(const AdapterRequest& request);

}  // namespace weir
