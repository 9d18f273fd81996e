#pragma once

#include "bench/s4/counting.h"

namespace weir::bench {

// What the engine's own classes take when one thread drives them by hand, in nanoseconds. Each is
// for an event, unless it says otherwise.
struct StepCosts {
  double emit_without_key = 0;
  double emit = 0;
  double hash = 0;
  double route_to_one = 0;  // These two include the Channel's send().
  double route_to_two = 0;
  double hand_over = 0;
  double hand_over_per_parcel = 0;
  double find = 0;
  double create = 0;
  double create_per_instance = 0;
  double handle = 0;
  double deliver = 0;  // The last three together, as the operator does them.
  double freeze_per_checkpoint = 0;
  double save_per_instance = 0;
  double restore_per_instance = 0;
  double saved_bytes_per_instance = 0;
};

// For the app of counter_app(). Throws std::runtime_error if a count comes out wrong.
StepCosts drive_steps(const KeySequence& sequence);

}  // namespace weir::bench
