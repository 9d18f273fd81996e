#pragma once

#include <optional>
#include <vector>

#include "simulate/forecast/model.h"

namespace weir::forecast {

// Sizes are chosen for this share of the highest rate.
constexpr double kComfortableLoad = 0.8;

struct Capacity {
  double rate = 0;
  Bottleneck bottleneck;
};

Capacity find_capacity(const Model& model, const Machines& machines);

struct Forecast {
  struct Part {
    double cores = 0;
    double rows_per_second = 0;
    double state_bytes = 0;
    double state_growth = 0;  // In bytes a second.
    size_t instances = 1;     // As many as keep each at a comfortable load, or as many as help.
    // What one of them has even so: for want of a key, or for a hot one.
    double indivisible_cores = 0;
  };

  double rate = 0;
  Capacity capacity;
  double cores = 0;          // Beyond the highest rate, what it would take.
  double resting_cores = 0;  // Those of them that go to waking and waiting.
  double memory_bytes = 0;
  std::optional<double> p50, p99;  // Nothing beyond the highest rate, or without results.
  std::vector<Part> parts;         // By stage.
};

Forecast make_forecast(const Model& model, const Machines& machines, double rate);

// The same machines with that many threads each, and the cores for those.
Machines with_threads(Machines machines, size_t threads);
// The fewest on each node that take the rate comfortably. Nothing if no number does.
std::optional<size_t> threads_needed(const Model& model, const Machines& machines, double rate);

}  // namespace weir::forecast
