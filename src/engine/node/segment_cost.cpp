// The part of Segment that turns its meters into a cost.

#include <algorithm>

#include "engine/node/segment.h"

namespace weir {
namespace {

constexpr int64_t kSlackWithoutTargetMs = 2'000;

}  // namespace

Segment::Sample Segment::read_meters() const {
  Sample sample{crew_.step_ns.get(), crew_.chore_ns.get(), crew_.steps.get()};
  bool is_after_window = follows_window;
  for (const JobOperator& step : job().operators()) {
    const Meter& meter = step.meter;
    sample.io_ns += meter.io_cpu_ns.get();
    sample.pauses += meter.pauses.get();
    sample.burst_ns += is_after_window                ? meter.cpu_ns() - meter.io_cpu_ns.get()
                       : meter.firing_ticks.get() > 0 ? meter.firing_ns()
                                                      : 0;
    is_after_window |= meter.windows_fired.get() > 0;
  }
  return sample;
}

double Segment::sample(double interval, int64_t now_ns) {
  if (!is_running()) return 0;
  gauges.sample(job(), now_ns, static_cast<int64_t>(interval * 1e9));
  const Sample now = read_meters();
  const Sample last = std::exchange(last_sample_, now);
  const double load = in_seconds(now.step_ns - last.step_ns) / interval;
  const double roaming = in_seconds(now.chore_ns - last.chore_ns) / interval;
  Cost& cost = work.cost;
  // Its first second is not whole, and has its start in it.
  const double weight = work.samples++ == 0 ? 0 : cost.total_load() == 0 ? 1 : kWeightOfNews;
  const auto smooth = [&](double& figure, double news) { figure += weight * (news - figure); };
  smooth(cost.load, load);
  smooth(cost.roaming_load, roaming);
  if (now.steps > last.steps)
    smooth(cost.step,
           in_seconds(now.step_ns - last.step_ns) / static_cast<double>(now.steps - last.steps));
  cores += (work.samples <= 2 ? 1 : kWeightOfNews) *
           (load + roaming + in_seconds(now.io_ns - last.io_ns) / interval - cores);
  if (cost.period > 0 && weight > 0) {
    // A p99 goes by the longer bursts. Most samples have none if windows fire less often.
    const double firings = interval / cost.period;
    const double burst = in_seconds(now.burst_ns - last.burst_ns) / std::max(1.0, firings);
    const double rising = firings < 0.5 || cost.burst == 0 ? 1 : 0.5;
    cost.burst +=
        (burst > cost.burst ? rising : 0.2 * std::min(1.0, firings)) * (burst - cost.burst);
  }
  const auto first = std::ranges::find_if(job_.operators(), [](const JobOperator& step) {
    return step.role == JobOperator::Role::Source && !step.tasks.empty();
  });
  if (first != job_.operators().end() && weight > 0) {
    const auto* scan = std::get_if<ScanNode>(&first->node->step);
    const bool is_live = scan && scan->table->provider->is_live();
    // A live stream's backlog is no reason to take its load lightly, unless it is of another time.
    constexpr int64_t kLongAgoNs = 5'000 * kNanosPerMilli;
    cost.is_elastic = now.pauses == last.pauses && now.steps > last.steps + 10 &&
                      (!is_live || now_ns - first->meter.last_born_ns > kLongAgoNs);
  }
  return load + roaming;
}

void Segment::set_urgency(std::optional<int64_t> latency_ms) {
  // A row passes a few jobs, each of which may use its slack.
  crew().slack_ns = latency_ms.value_or(kSlackWithoutTargetMs) * kNanosPerMilli / 4;
  work.target = latency_ms ? std::optional(static_cast<double>(*latency_ms) / 1e3) : std::nullopt;
}

}  // namespace weir
