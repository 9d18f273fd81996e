#pragma once

#include <optional>
#include <string>

#include "simulate/forecast/forecast.h"

namespace weir {

struct Prediction {
  const forecast::Model& model;
  forecast::Machines machines;
  forecast::Forecast forecast;
  std::optional<size_t> threads_needed;
};

std::string prediction_as_text(const Prediction& prediction);
std::string prediction_as_json(const Prediction& prediction);
// With plots of other rates and other numbers of threads.
std::string prediction_as_page(const Prediction& prediction, const std::string& job_name);

}  // namespace weir
