#include "compose/discovery.h"

namespace weir {

std::vector<size_t> discover_cuts(const StepInputs& inputs,
                                  const std::function<bool(size_t step)>& exists) {
  std::vector<bool> is_needed(inputs.size(), true);
  for (const std::vector<size_t>& own : inputs) {
    for (const size_t input : own) is_needed[input] = false;
  }
  std::vector<size_t> cuts;
  for (size_t step = inputs.size(); step-- > 0;) {
    if (!is_needed[step]) continue;
    if (exists(step)) {
      cuts.push_back(step);
    } else {
      for (const size_t input : inputs[step]) is_needed[input] = true;
    }
  }
  return cuts;
}

}  // namespace weir
