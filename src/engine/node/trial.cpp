#include "engine/node/trial.h"

#include <algorithm>

#include "plan/references.h"

namespace weir {

// It goes by when rows came and not by when they were read, since a trial gets only spare CPU.
double seconds_sampled(const Job& job, int64_t now_ns, bool is_over) {
  int64_t longest_ns = 0;
  for (const JobOperator& step : job.operators()) {
    const Meter& meter = step.meter;
    if (meter.first_born_ns == 0) continue;
    // A few rows say nothing of the pause after the last.
    const bool is_sparse = is_over && meter.rows_in.get() < 100;
    longest_ns = std::max(longest_ns,
                          (is_sparse ? now_ns : meter.last_born_ns.load()) - meter.first_born_ns);
  }
  return static_cast<double>(longest_ns) / 1e9;
}

Estimates estimate(const PreparedQuery& query, Segment& trial, double seconds) {
  const Job& job = trial.job();
  const Crew& crew = trial.crew();
  double metered_ns = 1;
  double firings = 1;
  bool has_backlog = false;
  for (const JobOperator& step : job.operators()) {
    const Meter& meter = step.meter;
    metered_ns += static_cast<double>(meter.cpu_ns() - meter.io_cpu_ns.get());
    firings = std::max(firings, static_cast<double>(meter.windows_fired.get()));
    const auto* scan = std::get_if<ScanNode>(&step.node->step);
    has_backlog |= scan && step.role == JobOperator::Role::Source &&
                   !scan->table->provider->is_live() && meter.pauses.get() == 0;
  }
  // What lies between the operators is shared out among them.
  const double scale =
      std::max(1.0, static_cast<double>(crew.step_ns.get() + crew.chore_ns.get()) / metered_ns) /
      1e9;
  seconds = std::max(seconds, 1e-3);
  Estimates estimates;
  for (const JobOperator& step : job.operators()) {
    const PlanNode& node = *step.node;
    Cost& cost = estimates[&node];
    cost.is_elastic = has_backlog;
    const double all = scale * static_cast<double>(step.meter.cpu_ns());
    const auto period = query.periods_ms.find(&node);
    if (period == query.periods_ms.end()) {
      (is_a<ScanNode>(node) ? cost.roaming_load : cost.load) += all / seconds;
      continue;
    }
    const bool follows_window = std::ranges::any_of(node.inputs, [&](const PlanPtr& input) {
      return query.periods_ms.contains(input.get()) && !is_a<WindowAssignNode>(*input);
    });
    const double in_bursts =
        follows_window ? all : scale * static_cast<double>(step.meter.firing_ns());
    cost.period = static_cast<double>(period->second) / 1e3;
    cost.burst += in_bursts / firings;
    cost.load += (all - in_bursts) / seconds + in_bursts / firings / cost.period;
  }
  estimates[query.plan.sinks[0].get()].step =
      static_cast<double>(crew.step_ns.get()) / 1e9 / static_cast<double>(crew.steps.get() + 1);
  return estimates;
}

}  // namespace weir
