#pragma once

#include <functional>
#include <string>
#include <vector>

namespace weir::bench {

// How a job's sources run.
struct Pace {
  double rate;
  bool is_flat_out;  // Then the rate is only the density of a generator's event times.
};

struct PredictedJob {
  std::string name;
  bool was_used_for_tuning;  // The model was developed on those alone.
  std::function<std::string(const Pace&)> script;
};

// Their files go into the folder when a script first needs them.
std::vector<PredictedJob> predicted_jobs(const std::string& folder);

}  // namespace weir::bench
