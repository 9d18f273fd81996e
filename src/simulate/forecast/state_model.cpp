#include "simulate/forecast/state_model.h"

#include <algorithm>
#include <cmath>

namespace weir::forecast {

double StateModel::bytes_at(const std::optional<Firing>& firing, double rate, double load) const {
  const double kept_rows =
      retention_rows > 0 ? retention_rows : rate * (retention > 0 ? retention : kHorizon);
  const double grown = exponent > 0 ? bytes * std::pow(kept_rows / rows, exponent) : 0;
  if (firing)
    return std::max(grown,
                    bytes * cells_of(*firing, rate * firing->seconds_at(rate), INFINITY) / cells);
  return exponent > 0 ? grown : std::lerp(paced_bytes, bytes, load);
}

double StateModel::growth_at(double rate) const {
  return retention > 0 || retention_rows > 0
             ? 0
             : exponent * bytes_at(std::nullopt, rate, 1) / kHorizon;
}

double cells_of(const Firing& firing, double period_rows, double most_rows) {
  // A window is still there while the next slice fills.
  const double rows = std::min(period_rows * (firing.periods_in_window + 1), most_rows);
  if (!firing.keys) return rows;
  const double slices = std::max(rows / period_rows, 1.0);
  return slices * firing.keys->distinct_in(firing.keyed_share * rows / slices) +
         firing.keys->distinct_in(firing.keyed_share * rows);
}

}  // namespace weir::forecast
