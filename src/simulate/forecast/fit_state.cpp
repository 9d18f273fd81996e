#include "simulate/forecast/fit_state.h"

#include <algorithm>
#include <cmath>

#include "compose/window_starts.h"
#include "plan/references.h"
#include "plan/state_growth.h"
#include "simulate/forecast/outline.h"

namespace weir::forecast {
namespace {

// For how long a step without regular windows keeps a row. 0 if it does not say.
int64_t retention_in_event_time_ms(const PlanNode& node) {
  if (const JoinNode* join = join_with<IntervalJoin>(node)) {
    const auto& bounds = std::get<IntervalJoin>(join->timing);
    // The mean of its two sides.
    return (std::max<int64_t>(bounds.most_ms, 0) - std::min<int64_t>(bounds.least_ms, 0)) / 2 + 1;
  }
  const auto* over = std::get_if<OverNode>(&node.step);
  if (over && over->frame.unit == OverNode::Frame::Unit::Range)
    return over->frame.preceding.value_or(0);
  return makes_sessions(node) ? window_made_by(node)->size_ms : 0;
}

int64_t time_to_live_ms(const PlanNode& node) {
  if (const JoinNode* join = join_with<RegularJoin>(node)) {
    const auto& timing = std::get<RegularJoin>(join->timing);
    return state_grows(node) ? 0 : std::max(timing.left_ttl_ms, timing.right_ttl_ms);
  }
  return std::visit(
      [](const auto& step) -> int64_t {
        if constexpr (requires { step.ttl_ms; }) return step.ttl_ms;
        return 0;
      },
      node.step);
}

double exponent_of_growth(const Sample& sample, size_t index) {
  constexpr double kNoticeableBytes = 1e6;
  const double bytes = sample.peak_state_bytes[index];
  const double growth =
      sample.second_half.steps[index].state_bytes / static_cast<double>(sample.runs);
  const double late_rows = sample.second_half.rows_read / sample.whole.rows_read;
  if (growth < std::max(0.1 * bytes, kNoticeableBytes) || late_rows <= 0 || late_rows >= 1)
    return 0;
  const double exponent = std::log1p(-std::min(growth / bytes, 0.99)) / std::log1p(-late_rows);
  // A little noise would otherwise grow large over an hour.
  return exponent > 0.85 ? 1 : exponent;
}

}  // namespace

StateModel fit_state(const Job& outline, const Survey& survey, size_t index,
                     const std::optional<Firing>& firing) {
  const Sample& flat = survey.flat_out;
  const PlanNode& node = *outline.operators()[index].node;
  const bool goes_by_the_clock = is_live(outline, survey);
  StateModel state{.bytes = flat.peak_state_bytes[index],
                   .paced_bytes = flat.peak_state_bytes[index],
                   .exponent = exponent_of_growth(flat, index),
                   .rows = flat.whole.rows_read / static_cast<double>(flat.runs)};
  if (firing) {
    const double period_rows = rows_per_firing(outline, survey, index);
    state.cells = cells_of(*firing, period_rows, state.rows);
    state.retention = firing->period * firing->periods_in_window;
    state.retention_rows = firing->period_rows * firing->periods_in_window;
    // A combiner is bounded, and a window that has closed was seen whole.
    if (firing->is_partial || state.rows > period_rows * firing->periods_in_window)
      state.exponent = 0;
    return state;
  }
  if (goes_by_the_clock && !state_grows(node))
    state.paced_bytes = std::min(survey.paced.peak_state_bytes[index], state.bytes);
  state.retention = static_cast<double>(time_to_live_ms(node)) / 1e3;
  const double event_time = static_cast<double>(retention_in_event_time_ms(node)) / 1e3;
  if (event_time > 0 && goes_by_the_clock) {
    state.retention = event_time;
  } else if (const double covered = survey.event_time_of(flat); event_time > 0 && covered > 0) {
    state.retention_rows = event_time * flat.steady.rows_read / covered;
  }
  return state;
}

}  // namespace weir::forecast
