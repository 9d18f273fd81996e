#pragma once

#include <memory>
#include <optional>

#include "connectors/app/endpoint.h"
#include "runtime/event_outbox.h"
#include "runtime/input.h"
#include "runtime/run_control.h"

namespace weir {

// All that it refers to outlives the input and its chores.
struct AdapterRequest {
  std::shared_ptr<Endpoint> adapter;
  std::shared_ptr<EventOutbox> outbox;  // Gets its readers before the first poll.
  Runnable& task;
  Meter& meter;
  RunControl& control;
  size_t batch_rows;
  bool exact_watermarks;  // Something downstream can tell every move, so none may be skipped.
  bool is_checkpointed;
  std::optional<double> events_per_second = {};  // It is asked for no more than that.
};

// Feeds a task with an adapter's parcels and watermarks, and starts barriers.
std::unique_ptr<Input> make_adapter_input(AdapterRequest request);

}  // namespace weir
