#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

// What a job will need at some rate, from a short run on its real input. Times are in seconds, and
// loads in cores. docs/predict.md has the method.
namespace weir::forecast {

// How the keys of an operator's input repeat. The default is that of evenly spread keys, all new.
struct KeyProfile {
  // Among that many rows in a row. Beyond those seen, it goes on as the last doublings went.
  double distinct_in(double rows) const;
  // The share of the rows that each instance gets.
  std::vector<double> shares(size_t instances) const;
  // About the share of the commonest key, which no number of instances can split.
  double hottest_share() const;

  std::vector<double> distinct_by_doubling;  // Among the first 1, 2, 4 and so on.
  std::vector<double> rows_by_group;
};

// Takes a few kilobytes, however many keys there are.
class KeyCensus {
 public:
  void add(std::string_view key);
  const KeyProfile& profile() const { return profile_; }

 private:
  KeyProfile profile_;
  uint64_t rows_ = 0;
  std::set<uint64_t> least_hashes_;  // How densely they lie tells how many there are in all.
  uint64_t bar_ = UINT64_MAX;        // No hash above it is among those.
};

}  // namespace weir::forecast
