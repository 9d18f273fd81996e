#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "bench/draws.h"

namespace weir::bench {

// Ranks from 1, each with the weight rank^-exponent.
class Zipf {
 public:
  Zipf(size_t ranks, double exponent) : cumulative_(ranks) {
    for (size_t i = 0; i < ranks; ++i)
      cumulative_[i] = std::pow(static_cast<double>(i + 1), -exponent);
    std::partial_sum(cumulative_.begin(), cumulative_.end(), cumulative_.begin());
  }

  int64_t draw(Draws& draws) const {
    return 1 + (std::ranges::upper_bound(cumulative_, draws.uniform() * cumulative_.back()) -
                cumulative_.begin());
  }

 private:
  std::vector<double> cumulative_;
};

}  // namespace weir::bench
