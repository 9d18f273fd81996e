#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace weir::bench {

// Counts samples of either sign, to three significant digits.
class Histogram {
 public:
  void add(int64_t sample, int64_t times = 1);
  void add(const Histogram& other);

  int64_t count() const { return count_; }
  // These three are exact. Requires: a sample.
  int64_t least() const { return least_; }
  int64_t most() const { return most_; }
  double mean() const { return sum_ / static_cast<double>(count_); }

  // The least value that this share of the samples does not exceed. Absent if that leaves out fewer
  // than ten.
  std::optional<int64_t> percentile(double percent) const;

 private:
  std::map<int64_t, int64_t> counts_;  // By the highest value of each bucket.
  int64_t count_ = 0;
  int64_t least_ = INT64_MAX;
  int64_t most_ = INT64_MIN;
  double sum_ = 0;
};

}  // namespace weir::bench
