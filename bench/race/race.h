#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "bench/race/contestant.h"
#include "bench/workloads.h"

namespace weir::bench {

// What the parts of a race share. Each adds its tables and ratios to the report.
struct Race {
  // Those of `all` that were asked for.
  std::vector<std::string> engines(std::vector<std::string> all) const {
    std::erase_if(all, [&](const std::string& engine) { return !settings.has_engine(engine); });
    return all;
  }
  int runs() const { return settings.runs.value_or(settings.quick ? 1 : 3); }

  const Settings& settings;
  Entries entries{settings};
  Report report;
};

// One figure in several runs.
class Spread {
 public:
  void add(double value) { values_.insert(std::ranges::upper_bound(values_, value), value); }
  // Both require a value.
  double median() const { return values_[values_.size() / 2]; }
  std::string range() const;

 private:
  std::vector<double> values_;
};

// A race is long, so it tells standard error what it has found.
void log_progress(const std::string& text);

void race_trades_through_kafka(Race& race, const std::string& broker);
void race_trades_from_generators(Race& race);
void race_ysb(Race& race, const std::string& broker);
void race_nexmark(Race& race);
void race_file(Race& race);
void race_layouts(Race& race);
void race_keys(Race& race);

}  // namespace weir::bench
