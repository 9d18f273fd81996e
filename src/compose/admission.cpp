#include "compose/admission.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <span>

#include <fmt/core.h>

#include "base/text.h"
#include "compose/placement.h"

namespace weir {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

std::string in_millis(double seconds) {
  return std::isinf(seconds) ? "unbounded"
                             : fmt::format("{:.{}f} ms", 1e3 * seconds, seconds < 0.01 ? 1 : 0);
}

// Its remedy is only that of a longer target, if there is one.
std::optional<Refusal> find_harm(const Workload& workload, size_t first_new) {
  Workload without = workload;
  without.works.resize(first_new);
  const Projection before(without), after(workload);
  // What adds next to nothing is not to blame for a bound that is broken already.
  constexpr double kNoticeable = 1.002;
  std::optional<Refusal> refusal;
  double worst = 1;
  for (const Client& client : workload.clients) {
    if (!client.target) continue;
    const double projected = after.p99_of(client) + client.excess;
    const bool is_new = &client == &workload.clients.back();
    if (projected / *client.target <= worst ||
        (!is_new && projected <= (before.p99_of(client) + client.excess) * kNoticeable))
      continue;
    worst = projected / *client.target;
    refusal = missed_target(client.name, is_new, projected, *client.target);
  }
  if (refusal) return refusal;
  for (size_t worker = 0; worker < workload.workers; ++worker) {
    const double load = after.load_of(worker);
    if (load <= kMostLoad || load <= before.load_of(worker) * kNoticeable) continue;
    return Refusal{
        workload.clients.back().name,
        fmt::format("worker {} would be {:.0f}% busy, up from {:.0f}%, and {:.0f}% is the most",
                    worker, 100 * load, 100 * before.load_of(worker), 100 * kMostLoad),
        ""};
  }
  return std::nullopt;
}

// Names the running query that alone keeps the most CPU in use, if the request fits without it.
std::string way_to_room(const Workload& workload, size_t first_new) {
  std::vector<size_t> users(workload.works.size());
  for (const Client& client : workload.clients) {
    for (const size_t work : client.works) ++users[work];
  }
  std::pair<double, size_t> dearest;
  for (size_t i = 0; i + 1 < workload.clients.size(); ++i) {
    double load = 0;
    for (const size_t work : workload.clients[i].works)
      load += users[work] == 1 ? workload.works[work].cost.total_load() : 0;
    dearest = std::max(dearest, {load, i});
  }
  Workload without = workload;
  Client& gone = without.clients[dearest.second];
  double needed = 0;
  for (Work& work : std::span(without.works).subspan(first_new)) {
    needed += work.cost.total_load();
    work.workers.clear();
  }
  if (dearest.first > 0) {
    for (const size_t work : gone.works) {
      if (users[work] == 1) without.works[work].cost = {};
    }
    gone.target.reset();
    place(without);
    if (!find_harm(without, first_new)) {
      return fmt::format("cancel {}, which frees {:.2f} of a core; or give the node more cores",
                         quote(gone.name), dearest.first);
    }
  }
  return fmt::format("give the node more cores or less work: the query needs {:.2f} cores", needed);
}

}  // namespace

Refusal missed_target(const std::string& query, bool is_new, double projected, double target) {
  return {query,
          fmt::format("the p99 latency of {} would be {}, and its target is {}", quote(query),
                      in_millis(projected), in_millis(target)),
          std::isinf(projected)
              ? ""
              : fmt::format("give {} a --latency of at least {:.0f}ms; or ",
                            is_new ? "it" : quote(query), std::ceil(1e3 * projected))};
}

Projection::Projection(const Workload& workload)
    : workload_(workload),
      loads_(workload.workers),
      steady_loads_(workload.workers),
      bursts_(workload.workers) {
  double roaming = 0;
  for (const Work& work : workload.works) {
    if (work.cost.is_elastic || work.workers.empty()) continue;
    roaming += work.cost.roaming_load;
    const double share = 1 / static_cast<double>(work.workers.size());
    for (const size_t worker : work.workers) {
      loads_[worker] += share * work.cost.load;
      steady_loads_[worker] += share * work.cost.load;
      if (work.cost.period == 0) continue;
      steady_loads_[worker] -= share * std::min(work.cost.load, work.cost.burst / work.cost.period);
      bursts_[worker].emplace_back(work.target.value_or(kNever), share * work.cost.burst);
    }
  }
  // Chores, like water, fill the least busy workers first.
  std::vector<double> rising = loads_;
  std::ranges::sort(rising);
  double level = kNever;
  for (size_t count = 1; count <= rising.size(); ++count)
    level = std::min(level, (roaming += rising[count - 1]) / static_cast<double>(count));
  const double denied =
      std::max(0.0, 1 - workload.spare_cores / static_cast<double>(workload.workers));
  for (double& load : loads_) load = std::max(load, level) + denied;
  for (double& load : steady_loads_) load += denied;

  for (auto& bursts : bursts_) {
    std::ranges::sort(bursts);
    for (size_t i = 1; i < bursts.size(); ++i) bursts[i].second += bursts[i - 1].second;
  }
}

// A turn that needs `step` stays for step / (1 - load) on average, with a tail that is about
// exponential. Windows end on the same seconds, so a result also waits for every burst that is as
// urgent as its own, at each place on its way, while the other tasks go on. Chores give way to it.
double Projection::p99_of(const Client& client) const {
  double turns = 0;
  std::map<std::vector<size_t>, double> bursts_by_place;
  for (const size_t index : client.works) {
    const Work& work = workload_.works[index];
    double& longest_burst = bursts_by_place[work.workers];
    double load = 0;
    for (const size_t worker : work.workers) {
      load = std::max(load, loads_[worker]);
      if (load >= 1) return kNever;
      const auto after = std::ranges::upper_bound(
          bursts_[worker], std::pair(client.target.value_or(kNever), kNever));
      if (after == bursts_[worker].begin()) continue;
      longest_burst = std::max(longest_burst, after[-1].second / (1 - steady_loads_[worker]));
    }
    turns += work.cost.step / (1 - load);
  }
  double p99 = std::log(100) * turns;
  for (const auto& [place, burst] : bursts_by_place) p99 += burst;
  return p99;
}

std::optional<Refusal> judge(const Workload& workload, size_t first_new) {
  std::optional<Refusal> refusal = find_harm(workload, first_new);
  if (refusal) refusal->remedy += way_to_room(workload, first_new);
  return refusal;
}

}  // namespace weir
