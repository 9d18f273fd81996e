#include "compose/placement.h"

#include <algorithm>
#include <numeric>

namespace weir {
namespace {

// Work too light to measure is still dealt round.
constexpr double kLeastLoad = 1e-4;

class Loads {
 public:
  explicit Loads(const Workload& workload) : loads_(workload.workers) {
    for (const Work& work : workload.works) occupy(work, 1);
  }

  double operator[](size_t worker) const { return loads_[worker]; }
  size_t idlest() const { return std::ranges::min_element(loads_) - loads_.begin(); }
  size_t busiest() const { return std::ranges::max_element(loads_) - loads_.begin(); }

  void put(Work& work, size_t first, size_t count = 1) {
    occupy(work, -1);
    work.workers.resize(count);
    std::iota(work.workers.begin(), work.workers.end(), first);
    occupy(work, 1);
  }

 private:
  void occupy(const Work& work, double sign) {
    for (const size_t worker : work.workers) {
      loads_[worker] +=
          sign * std::max(work.cost.load, kLeastLoad) / static_cast<double>(work.workers.size());
    }
  }

  std::vector<double> loads_;
};

bool may_move(const Work& work) {
  constexpr size_t kSamplesToTrust = 4;
  return work.can_move && work.samples >= kSamplesToTrust && work.workers.size() == 1;
}

}  // namespace

// The score is load / (residual + load), so the worker with the most left has the least. A near tie
// goes to the worker of the input, since waking another costs more than a light step.
void place(Workload& workload) {
  constexpr double kNearTie = 0.2;
  Loads loads(workload);
  for (Work& work : workload.works) {
    if (!work.workers.empty()) continue;
    const double least = loads[loads.idlest()];
    const double most_alone = std::min(kLoadToSpread, std::max(kMostLoad - least, 0.05));
    if (work.can_spread && (work.cost.is_elastic || work.cost.load > most_alone)) {
      loads.put(work, 0, workload.workers);
      continue;
    }
    const auto input = std::ranges::find(workload.works, work.input, &Work::id);
    const bool stays = work.input != 0 && input != workload.works.end() &&
                       input->workers.size() == 1 &&
                       loads[input->workers[0]] + work.cost.load <= least + kNearTie;
    loads.put(work, stays ? input->workers[0] : loads.idlest());
  }
}

// A move costs a restore, so it must narrow a wide gap. Then nothing goes back and forth.
void rebalance(Workload& workload) {
  constexpr double kHotLoad = 0.5;
  constexpr double kWideGap = 0.3;
  constexpr double kLeastToMove = 0.002;
  Loads loads(workload);
  for (Work& work : workload.works) {
    if (may_move(work) && work.can_spread && work.cost.load > kLoadToSpread)
      loads.put(work, 0, workload.workers);
  }
  const size_t hot = loads.busiest();
  if (loads[hot] < kHotLoad || loads[hot] - loads[loads.idlest()] < kWideGap) return;
  std::vector<Work*> candidates;
  for (Work& work : workload.works) {
    if (may_move(work) && work.workers[0] == hot && work.cost.load >= kLeastToMove)
      candidates.push_back(&work);
  }
  std::ranges::stable_sort(candidates, std::greater(), [](Work* work) { return work->cost.load; });
  for (Work* work : candidates) {
    if (work->cost.load < 0.6 * (loads[hot] - loads[loads.idlest()]))
      loads.put(*work, loads.idlest());
  }
}

}  // namespace weir
