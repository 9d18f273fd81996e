#include "simulate/forecast/forecast.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/worker_threads.h"

namespace weir::forecast {
namespace {

double state_bytes_at(const Model& model, size_t index, double rate) {
  const double span = model.flat_out_rate - model.paced_rate;
  const double load = span > 0 ? std::max(rate - model.paced_rate, 0.0) / span : 1;
  return model.states[index].bytes_at(model.pipeline.stages[index].firing, rate, load);
}

// The stage whose place decides this one's.
const Stage& leader_of(const Pipeline& pipeline, size_t index) {
  const Stage& stage = pipeline.stages[index];
  return stage.place == Stage::Place::WithInput ? leader_of(pipeline, stage.inputs[0]) : stage;
}

void size_part(Forecast::Part& part, const Stage& stage, const Stage& leader, double aside_cores) {
  const double own = (part.cores - aside_cores) * (1 - stage.roaming_share);
  part.indivisible_cores = leader.place == Stage::Place::WhereMade ? 0
                           : leader.place == Stage::Place::ByKey ? own * leader.keys.hottest_share()
                                                                 : own;
  const double each = std::max(kComfortableLoad, part.indivisible_cores);
  part.instances =
      static_cast<size_t>(std::max(std::ceil((part.cores - aside_cores) / each - 1e-9), 1.0));
  part.indivisible_cores = std::max(part.indivisible_cores, aside_cores / stage.most_aside);
}

}  // namespace

// Loads are not quite linear in the rate, since a window's keys are not.
Capacity find_capacity(const Model& model, const Machines& machines) {
  Capacity capacity{model.flat_out_rate};
  for (int i = 0; i < 8; ++i) {
    const Demand demand = simulate(model.pipeline, machines,
                                   {.rate = capacity.rate, .crowding = 1, .is_flat_out = true});
    capacity.bottleneck = find_bottleneck(model.pipeline, machines, demand);
    const double room = model.efficiency / std::max(capacity.bottleneck.load, 1e-3);
    capacity.rate = std::max(capacity.rate * room, 1e-3);
    if (std::abs(room - 1) < 0.005) break;
  }
  if (model.outside_limit && capacity.rate > model.flat_out_rate)
    return {model.flat_out_rate, {Bottleneck::Kind::Outside, *model.outside_limit, 1}};
  return capacity;
}

Forecast make_forecast(const Model& model, const Machines& machines, double rate) {
  Forecast forecast{rate, find_capacity(model, machines)};
  const double load = rate / forecast.capacity.rate;
  const double paced_load = std::min(model.paced_rate / model.flat_out_rate, 0.9);
  const double crowding = std::clamp((load - paced_load) / (1 - paced_load), 0.0, 1.0);
  const Demand demand =
      simulate(model.pipeline, machines,
               {rate, crowding, std::lerp(1, 1 / model.efficiency, crowding), load >= 1});
  // A row can cost more at a pace than it did flat out, if that ran into a backlog sooner.
  const Bottleneck fullest = find_bottleneck(model.pipeline, machines, demand);
  if (load < 1 && fullest.load > 1) forecast.capacity = {rate / fullest.load, fullest};
  if (rate < forecast.capacity.rate) {
    forecast.p50 = demand.p50;
    forecast.p99 = demand.p99;
  }
  const double growth =
      static_cast<double>(machines.workers()) / static_cast<double>(model.sampled.workers());
  forecast.memory_bytes =
      static_cast<double>(machines.nodes) * model.idle_bytes + growth * model.buffer_bytes;
  double free_cores = static_cast<double>(machines.workers());
  for (size_t index = 0; index < demand.parts.size(); ++index) {
    const Demand::Part& used = demand.parts[index];
    Forecast::Part& part = forecast.parts.emplace_back(
        Forecast::Part{used.cores + used.aside_cores, used.rows_per_second,
                       state_bytes_at(model, index, rate), model.states[index].growth_at(rate)});
    size_part(part, model.pipeline.stages[index], leader_of(model.pipeline, index),
              used.aside_cores);
    forecast.cores += part.cores;
    forecast.memory_bytes += part.state_bytes;
    free_cores -= used.cores;
  }
  const double resting = std::lerp(model.cpu_per_rest * demand.rests_per_second,
                                   growth * model.resting_cores_flat_out, crowding);
  forecast.cores += forecast.resting_cores = std::clamp(free_cores, 0.0, resting);
  return forecast;
}

Machines with_threads(Machines machines, size_t threads) {
  machines.threads = threads;
  machines.cores = std::max(threads, available_cores());
  return machines;
}

std::optional<size_t> threads_needed(const Model& model, const Machines& machines, double rate) {
  const auto comfortable_rate = [&](size_t threads) {
    return kComfortableLoad * find_capacity(model, with_threads(machines, threads)).rate;
  };
  size_t too_few = 0, enough = 1;
  // Where two doublings in a row gain next to nothing, a third will not either.
  for (double last = 0, before_last = 0, now = comfortable_rate(1); now < rate;
       now = comfortable_rate(enough)) {
    if (enough == kMostWorkers || now < 1.02 * before_last) return std::nullopt;
    before_last = std::exchange(last, now);
    too_few = std::exchange(enough, 2 * enough);
  }
  while (enough - too_few > 1) {
    const size_t middle = (too_few + enough) / 2;
    (comfortable_rate(middle) < rate ? too_few : enough) = middle;
  }
  return enough;
}

}  // namespace weir::forecast
