#pragma once

#include <optional>

#include "simulate/forecast/pipeline.h"

namespace weir::forecast {

// What one operator keeps, by what it held flat out.
struct StateModel {
  // A state with no known bound is given as it will be after this long.
  static constexpr double kHorizon = 3'600;

  // `load` goes from 0 at the paced sample's rate to 1 at the other's.
  double bytes_at(const std::optional<Firing>& firing, double rate, double load) const;
  // In bytes a second, at the horizon. 0 if it has a bound.
  double growth_at(double rate) const;

  double bytes = 0;
  double paced_bytes = 0;
  double cells = 1;  // That those were, if it has windows.

  // If it still grew at the end, it did so with this power of the rows read, which were that many.
  double exponent = 0;
  double rows = 1;
  // For how long it keeps a row: by the clock, or in a replay's rows. Both are 0 if that is not
  // known.
  double retention = 0;
  double retention_rows = 0;
};

// How many keys of slices, or rows, a firing stage holds if its sources read that much in a period.
// No more than `most_rows` have been read in all.
double cells_of(const Firing& firing, double period_rows, double most_rows);

}  // namespace weir::forecast
