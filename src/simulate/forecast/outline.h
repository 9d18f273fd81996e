#pragma once

#include "simulate/forecast/pipeline.h"
#include "simulate/forecast/survey.h"

namespace weir::forecast {

// The job's stages, with where they run and how rows flow between them, but with no costs.
std::vector<Stage> outline_stages(const Subject& subject, const Job& outline, const Survey& survey);

// Whether event time passes with the clock, whatever the rate. In a replay it goes with the rows.
bool is_live(const Job& outline, const Survey& survey);

// How many rows the sources read flat out for each firing of that operator. Requires: it has them.
double rows_per_firing(const Job& outline, const Survey& survey, size_t index);

}  // namespace weir::forecast
