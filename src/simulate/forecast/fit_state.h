#pragma once

#include "simulate/forecast/state_model.h"
#include "simulate/forecast/survey.h"

namespace weir::forecast {

StateModel fit_state(const Job& outline, const Survey& survey, size_t index,
                     const std::optional<Firing>& firing);

}  // namespace weir::forecast
