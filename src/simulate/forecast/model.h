#pragma once

#include <string>
#include <vector>

#include "simulate/forecast/pipeline_run.h"
#include "simulate/forecast/state_model.h"

namespace weir::forecast {

// A pipeline, with what ties it to the machine that it was sampled on.
struct Model {
  Pipeline pipeline;
  std::vector<StateModel> states;  // By stage.

  Machines sampled;
  double flat_out_rate = 0;
  double paced_rate = 0;
  // How busy the busiest resource was flat out. The rest was lost in waiting for one another.
  double efficiency = 1;
  // Set if workers mostly waited for this stage, which waited for something outside.
  std::optional<size_t> outside_limit = {};
  double cpu_per_rest = 0;
  double resting_cores_flat_out = 0;
  double idle_bytes = 0;
  double buffer_bytes = 0;

  std::vector<std::string> caveats = {};
};

// The resource that is nearest to full.
struct Bottleneck {
  enum class Kind { AllWorkers, OneNode, OneWorker, OwnThreads, Link, Outside };

  Kind kind = Kind::AllWorkers;
  size_t stage = 0;  // That takes the most of it.
  double load = 0;
};
Bottleneck find_bottleneck(const Pipeline& pipeline, const Machines& machines,
                           const Demand& demand);

}  // namespace weir::forecast
