#include "simulate/wide_area/scenario.h"

#include <algorithm>
#include <numeric>

#include "base/digest.h"
#include "data/bytes.h"
#include "simulate/agenda.h"

namespace weir::wide_area {
namespace {

constexpr size_t kReplicas = 5;
constexpr size_t kNodesPerSource = 10;
constexpr size_t kPlans = 2'000;

Scenario::Chain draw_plan(Scenario& scenario) {
  Random& random = scenario.random;
  const auto length = static_cast<size_t>(random.between(2, 10));
  Scenario::Chain plan{random.below(scenario.sources.size()), {}};
  if (!scenario.plans.empty() && random.one_in(2)) {
    plan = scenario.plans[random.below(scenario.plans.size())];
    plan.operators.resize(1 + random.below(std::min(length, plan.operators.size())));
  }
  while (plan.operators.size() < length) {
    const size_t next = random.below(scenario.operators.size());
    if (std::ranges::count(plan.operators, next) == 0) plan.operators.push_back(next);
  }
  return plan;
}

}  // namespace

Scenario::Scenario(const Parameters& parameters)
    : random(parameters.seed), topology(parameters.nodes, random) {
  const auto any_node = [&] { return 1 + random.below(parameters.nodes); };
  // Nodes are at random routers already, so components can be dealt in order.
  for (size_t i = 0; i < parameters.nodes / kReplicas; ++i) {
    std::vector<NodeId> hosts(kReplicas);
    std::iota(hosts.begin(), hosts.end(), 1 + i * kReplicas);
    operators.push_back(
        {"operator " + std::to_string(i), draw_between(random, 0.010, 0.050), hosts});
  }
  for (size_t i = 0; i < parameters.nodes / kNodesPerSource; ++i) {
    const double rate = draw_between(random, 1, 4);
    sources.push_back({"source " + std::to_string(i), any_node(), rate,
                       rate * 8 * draw_between(random, 10e3, 100e3)});
  }
  std::vector<double> weights_up_to;
  for (double sum = 0; plans.size() < kPlans;) {
    plans.push_back(draw_plan(*this));
    weights_up_to.push_back(sum += std::pow(plans.size(), -parameters.popularity));
  }
  for (double time = 0; requests.size() < parameters.requests;) {
    const size_t plan =
        std::ranges::upper_bound(weights_up_to, random.uniform() * weights_up_to.back()) -
        weights_up_to.begin();
    double idle = topology.mean_delay();
    for (const size_t step : plans[plan].operators)
      idle += operators[step].turn + topology.mean_delay();
    requests.push_back(
        {time += draw_gap(random, 1), plan, any_node(), parameters.strictness * idle});
  }
}

std::vector<std::string> Scenario::stream_names(const Chain& chain) const {
  std::vector<std::string> names = {sources[chain.source].name};
  for (const size_t step : chain.operators) {
    std::string spelling;
    put_text(spelling, operators[step].name);
    put_text(spelling, names.back());
    names.push_back(sha256(spelling));
  }
  return names;
}

}  // namespace weir::wide_area
