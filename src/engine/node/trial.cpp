#include "engine/node/trial.h"

#include <algorithm>
#include <cmath>

#include "plan/describe.h"
#include "plan/references.h"

namespace weir {
namespace {

constexpr int64_t kShortestTrialNs = 300 * kNanosPerMilli;

// How many times more results a whole window will have than those of the trial had. That is between
// once, if its keys kept repeating, and in step with its length, if each was new.
double growth_of(const JobOperator& step, double rows, double seconds) {
  const WindowSpec& window = *window_made_by(*step.node);
  const auto fired = static_cast<double>(step.meter.windows_fired.get());
  if (window.step_ms <= 0 || window.kind == WindowKind::Session || rows == 0) return 1;
  const double overlap = static_cast<double>(window.size_ms) / static_cast<double>(window.step_ms);
  const double covered = seconds * std::min(1.0, overlap / fired);
  const double new_share = std::min(
      1.0, static_cast<double>(step.meter.rows_out.get()) / fired / (rows * covered / seconds));
  return std::pow(std::max(1.0, static_cast<double>(window.size_ms) / 1e3 / covered),
                  std::sqrt(new_share));
}

// A whole window, if that is short.
double seconds_to_sample(const PreparedQuery& query) {
  double seconds = 0.5;
  for (const auto& [node, period_ms] : query.periods_ms)
    seconds = std::max(seconds, std::min(static_cast<double>(period_ms) / 1e3, 1.0));
  return seconds;
}

// For how many seconds of input it has read rows. It goes by when rows came and not by when they
// were read, since a trial gets only spare CPU.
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

// Requires: it was wound up after that many seconds, and has ended.
Estimates estimate(const PreparedQuery& query, Segment& trial, double seconds) {
  const Job& job = trial.job();
  const Crew& crew = trial.crew();
  double metered_ns = 1;
  double firings = 1;
  double growth = 1;
  std::map<const PlanNode*, int64_t> rows_in;
  seconds = std::max(seconds, 1e-3);
  bool has_backlog = false;
  for (const JobOperator& step : job.operators()) {
    const Meter& meter = step.meter;
    metered_ns += static_cast<double>(meter.cpu_ns() - meter.io_cpu_ns.get());
    const int64_t rows = rows_in[step.node] = std::max(rows_in[step.node], meter.rows_in.get());
    if (meter.windows_fired.get() > 0) {
      firings = std::max(firings, static_cast<double>(meter.windows_fired.get()));
      growth = std::max(growth, growth_of(step, static_cast<double>(rows), seconds));
    }
    const auto* scan = std::get_if<ScanNode>(&step.node->step);
    has_backlog |= scan && step.role == JobOperator::Role::Source &&
                   !scan->table->provider->is_live() && meter.pauses.get() == 0;
  }
  // What lies between the operators is shared out among them.
  const double scale =
      std::max(1.0, static_cast<double>(crew.step_ns.get() + crew.chore_ns.get()) / metered_ns) /
      1e9;
  Estimates estimates;
  for (const JobOperator& step : job.operators()) {
    const PlanNode& node = *step.node;
    const bool is_sliced = trial.seams().sliced.contains(&node);
    const bool is_first_half = is_sliced && step.name != node_name(node);
    Cost& cost = (is_first_half ? estimates.slices : estimates.steps)[&node];
    cost.is_elastic = has_backlog;
    estimates.rows_per_second[&node] = static_cast<double>(step.meter.rows_out.get()) / seconds;
    const double all = scale * static_cast<double>(step.meter.cpu_ns());
    const auto period = query.periods_ms.find(&node);
    if (period == query.periods_ms.end()) {
      (is_a<ScanNode>(node) ? cost.roaming_load : cost.load) += all / seconds;
      continue;
    }
    const bool follows_window = std::ranges::any_of(node.inputs, [&](const PlanPtr& input) {
      return query.periods_ms.contains(input.get()) && !is_a<WindowAssignNode>(*input);
    });
    const double in_bursts = follows_window || (is_sliced && !is_first_half)
                                 ? all
                                 : scale * static_cast<double>(step.meter.firing_ns());
    cost.period = static_cast<double>(period->second) / 1e3;
    const double burst = growth * in_bursts / firings;
    cost.burst += burst;
    cost.load += (all - in_bursts) / seconds + burst / cost.period;
  }
  estimates.steps[query.plan.sinks[0].get()].step =
      static_cast<double>(crew.step_ns.get()) / 1e9 / static_cast<double>(crew.steps.get() + 1);
  return estimates;
}

}  // namespace

bool tend_trial(Application& application, int64_t now_ns, bool must_end) {
  Segment& trial = *application.trial;
  trial.tend();
  if (trial.is_open() && !trial.is_running()) trial.release();
  const int64_t age_ns = now_ns - application.trial_start_ns;
  const bool has_ended = trial.has_ended();
  if (trial.is_running() && !trial.control().is_winding_up()) {
    const bool is_over = has_ended || age_ns >= kLongestTrialNs;
    application.sampled_seconds = seconds_sampled(trial.job(), now_ns, is_over);
    if (is_over || (age_ns >= kShortestTrialNs &&
                    application.sampled_seconds >= seconds_to_sample(*application.query)))
      trial.control().wind_up();
  }
  if (!has_ended && !trial.failure() && age_ns < 3 * kLongestTrialNs && !must_end) return false;
  if (application.is_dry_run && trial.is_running() && trial.failure())
    application.notices.push_back("its trial has failed\n" + render_failure(trial.failure()));
  // A row that fails now would fail the query too, which is then the place to say so.
  if (trial.is_running()) {
    application.estimates = estimate(*application.query, trial, application.sampled_seconds);
  } else {
    application.failure = trial.failure();
  }
  if (application.sampled_seconds == 0) application.estimates.emplace();
  if (application.sampled_seconds == 0 && age_ns >= kLongestTrialNs) {
    application.notices.emplace_back(
        "no input came during its trial, so its cost is known only once it runs");
  }
  return true;
}

}  // namespace weir
