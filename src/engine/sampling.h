#pragma once

#include <functional>

#include "connectors/connector.h"
#include "plan/plan.h"
#include "runtime/stage.h"

namespace weir {

// Makes a rehearsal a measurement. Operators go by their index in the job.
struct Sampling {
  enum class Side { Input, Output };
  using Spy = std::function<void(size_t index, Side, const Element&)>;

  // Nothing for a source that is to be read as its table says.
  std::function<std::optional<SamplePace>(const PlanNode& source)> pace_of;
  // The sinks that write only through an environment write to this one, which keeps nothing.
  const RunEnvironment& scrap_heap;
  // If set, it is shown the rows that each stage takes and gives, on any worker.
  Spy spy = {};
};

std::unique_ptr<Stage> spied_on(std::unique_ptr<Stage> stage, size_t index, Sampling::Spy spy);

}  // namespace weir
