#include "runtime/latencies.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace weir {

void Latencies::add(int64_t nanos, int64_t count) {
  const auto micros = static_cast<uint64_t>(std::max<int64_t>(nanos, 0) / 1000);
  const size_t shift = std::bit_width(micros >> 4);
  buckets_[std::min(8 * shift + (micros >> shift), kBuckets - 1)].add(count);
  results.add(count);
  if (nanos > target_ns) over_target.add(count);
}

void Latencies::add_to_bucket(size_t bucket, int64_t count) {
  buckets_[std::min(bucket, kBuckets - 1)].add(count);
  results.add(count);
}

Latencies::Counts Latencies::counts() const {
  Counts counts;
  std::ranges::transform(buckets_, counts.begin(), &Counter::get);
  return counts;
}

std::optional<int64_t> Latencies::quantile_ns(const Counts& counts, double share) {
  const int64_t total = std::reduce(counts.begin(), counts.end());
  if (total == 0) return std::nullopt;
  auto left = static_cast<int64_t>(std::ceil(share * static_cast<double>(total)));
  int64_t bucket = 0;
  while ((left -= counts[bucket]) > 0) ++bucket;
  const int64_t shift = std::max<int64_t>(bucket / 8 - 1, 0);
  return 1000 * ((bucket - 8 * shift + 1) << shift);
}

}  // namespace weir
