#pragma once

#include <memory>

#include "connectors/app/endpoint.h"
#include "runtime/run_control.h"
#include "runtime/stage.h"

namespace weir {

// Gives parcels to an App's sink off the worker, and passes on only markers. With a null sink it
// drops them. All that it refers to outlives the stage and its chores.
std::unique_ptr<Stage> make_sink_stage(std::shared_ptr<Endpoint> sink, Runnable& task, Meter& meter,
                                       const RunControl& control, bool is_checkpointed);

}  // namespace weir
