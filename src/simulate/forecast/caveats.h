#pragma once

#include <string>
#include <vector>

#include "simulate/forecast/model.h"
#include "simulate/forecast/survey.h"

namespace weir::forecast {

// What a forecast from this model leaves out or cannot be sure of, a sentence each.
std::vector<std::string> find_caveats(const Job& outline, const Survey& survey, const Model& model);

}  // namespace weir::forecast
