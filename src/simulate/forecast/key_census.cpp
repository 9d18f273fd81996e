#include "simulate/forecast/key_census.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "data/key.h"

namespace weir::forecast {

void KeyCensus::add(std::string_view key) {
  constexpr size_t kKept = 2'048;  // For an error of about 2%.
  if (rows_++ == 0) profile_.rows_by_group.resize(kKeyGroups);
  ++profile_.rows_by_group[key_group_of(key)];
  const uint64_t hash = stable_hash(key);
  if (hash < bar_ && least_hashes_.insert(hash).second && least_hashes_.size() > kKept)
    bar_ = least_hashes_.extract(std::prev(least_hashes_.end())).value();
  if (!std::has_single_bit(rows_)) return;
  const double distinct =
      static_cast<double>(least_hashes_.size()) * 0x1p64 / static_cast<double>(bar_);
  profile_.distinct_by_doubling.push_back(std::min(distinct, static_cast<double>(rows_)));
}

double KeyProfile::distinct_in(double rows) const {
  const std::vector<double>& seen = distinct_by_doubling;
  if (rows <= 1 || seen.size() < 2) return rows;
  const auto slope_after = [&](size_t i) {
    return std::clamp(std::log2(seen[i + 1] / seen[i]), 0.0, 1.0);
  };
  double doublings = std::log2(rows);
  const size_t last = seen.size() - 1;
  if (const auto whole = static_cast<size_t>(doublings); whole < last)
    return seen[whole] * std::exp2(slope_after(whole) * (doublings - static_cast<double>(whole)));
  // A fixed set of keys fills up ever more slowly, and ever new ones do not. Noise is no slowing.
  double slope = slope_after(last - 1);
  const double slowing =
      last > 1 && slope < 0.9 * slope_after(last - 2) ? slope / slope_after(last - 2) : 1;
  double distinct = seen[last];
  for (doublings -= static_cast<double>(last); doublings > 0; --doublings)
    distinct *= std::exp2((slope *= slowing) * std::min(doublings, 1.0));
  return distinct;
}

std::vector<double> KeyProfile::shares(size_t instances) const {
  std::vector<double> shares(instances,
                             rows_by_group.empty() ? 1 / static_cast<double>(instances) : 0);
  const double rows = std::reduce(rows_by_group.begin(), rows_by_group.end());
  for (KeyGroup group = 0; group < rows_by_group.size(); ++group)
    shares[owner_of(group, instances)] += rows_by_group[group] / rows;
  return shares;
}

double KeyProfile::hottest_share() const {
  if (rows_by_group.empty()) return 0;
  std::vector<double> rows = rows_by_group;
  std::ranges::sort(rows);
  return (rows.back() - rows[rows.size() / 2]) / std::reduce(rows.begin(), rows.end());
}

}  // namespace weir::forecast
