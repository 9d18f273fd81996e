#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "runtime/meter.h"

namespace weir {

// How long results took, from the moment that their input was there to be read until they reached
// their sink. Safe for any thread.
class Latencies {
 public:
  // Eight to each power of two, from a microsecond to two minutes.
  static constexpr size_t kBuckets = 200;
  using Counts = std::array<int64_t, kBuckets>;

  void add(int64_t nanos, int64_t results);
  // Takes in what was counted elsewhere.
  void add_to_bucket(size_t bucket, int64_t results);
  Counts counts() const;
  // The end of the bucket that holds that share of the results, if there are any.
  static std::optional<int64_t> quantile_ns(const Counts& counts, double share);

  std::atomic<int64_t> target_ns = INT64_MAX;
  Counter results;
  Counter over_target;

 private:
  std::array<Counter, kBuckets> buckets_;
};

}  // namespace weir
