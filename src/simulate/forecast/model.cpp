#include "simulate/forecast/model.h"

#include <algorithm>
#include <numeric>

namespace weir::forecast {

Bottleneck find_bottleneck(const Pipeline& pipeline, const Machines& machines,
                           const Demand& demand) {
  using Kind = Bottleneck::Kind;
  Bottleneck worst;
  const auto consider = [&](Kind kind, double load, const auto& weight_of) {
    if (load <= worst.load) return;
    worst = {kind, 0, load};
    for (size_t stage = 0; stage < demand.parts.size(); ++stage) {
      if (weight_of(stage) > weight_of(worst.stage)) worst.stage = stage;
    }
  };
  double aside = 0;
  for (const Demand::Part& part : demand.parts)
    aside += part.aside_cores / static_cast<double>(machines.nodes);
  const double busiest = std::ranges::max(demand.node_cores);
  const double mean = std::reduce(demand.node_cores.begin(), demand.node_cores.end()) /
                      static_cast<double>(machines.nodes);
  consider(
      busiest > 1.25 * mean ? Kind::OneNode : Kind::AllWorkers,
      std::max(busiest / static_cast<double>(machines.threads),
               (busiest + aside) / static_cast<double>(machines.cores)),
      [&](size_t stage) { return demand.parts[stage].cores + demand.parts[stage].aside_cores; });
  const Bottleneck shared = worst;
  for (size_t worker = 0; worker < machines.workers(); ++worker) {
    double pinned = 0;
    for (const Demand::Part& part : demand.parts) pinned += part.pinned_cores[worker];
    consider(Kind::OneWorker, pinned,
             [&](size_t stage) { return demand.parts[stage].pinned_cores[worker]; });
  }
  // Keys are never spread quite evenly.
  if (worst.load < 1.1 * shared.load) worst = {shared.kind, shared.stage, worst.load};
  for (size_t index = 0; index < demand.parts.size(); ++index) {
    const Demand::Part& part = demand.parts[index];
    const double copies =
        static_cast<double>(std::clamp<size_t>(part.instances, 1, machines.nodes));
    consider(Kind::OwnThreads, part.aside_cores / copies / pipeline.stages[index].most_aside,
             [&](size_t stage) { return stage == index; });
  }
  consider(Kind::Link, std::ranges::max(demand.link_loads), [&](size_t stage) {
    return demand.parts[stage].rows_per_second * pipeline.stages[stage].wire_bytes;
  });
  return worst;
}

}  // namespace weir::forecast
