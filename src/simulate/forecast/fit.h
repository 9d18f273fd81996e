#pragma once

#include "simulate/forecast/model.h"
#include "simulate/forecast/survey.h"

namespace weir::forecast {

// Samples the job for about that long, and makes a model that reproduces the samples. What it costs
// to cross nodes is measured only if `may_cross_nodes`. Throws what take_survey() throws.
Model measure(const Subject& subject, double rate, double seconds, bool may_cross_nodes);

}  // namespace weir::forecast
