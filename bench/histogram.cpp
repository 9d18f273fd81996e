#include "bench/histogram.h"

#include <algorithm>
#include <cmath>

namespace weir::bench {

void Histogram::add(int64_t sample, int64_t times) {
  int64_t width = 1;
  while (std::abs(sample) / width >= 10'000) width *= 10;
  counts_[(sample > 0 ? sample + width - 1 : sample) / width * width] += times;
  count_ += times;
  least_ = std::min(least_, sample);
  most_ = std::max(most_, sample);
  sum_ += static_cast<double>(sample) * static_cast<double>(times);
}

void Histogram::add(const Histogram& other) {
  for (const auto& [value, count] : other.counts_) counts_[value] += count;
  count_ += other.count_;
  least_ = std::min(least_, other.least_);
  most_ = std::max(most_, other.most_);
  sum_ += other.sum_;
}

std::optional<int64_t> Histogram::percentile(double percent) const {
  constexpr int64_t kWhole = 1'000'000;
  const int64_t above = count_ * (kWhole - std::llround(percent * kWhole / 100)) / kWhole;
  if (above < 10) return std::nullopt;
  int64_t within = 0;
  for (const auto& [value, count] : counts_) {
    within += count;
    if (within >= count_ - above) return std::min(value, most_);
  }
  return most_;
}

}  // namespace weir::bench
