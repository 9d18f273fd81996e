#include "engine/monitor/steps.h"

#include <algorithm>

#include <fmt/core.h>

#include "plan/references.h"
#include "runtime/source_input.h"
#include "runtime/task.h"

namespace weir {
namespace {

bool is_plumbing(const JobOperator& running) {
  constexpr std::string_view kNames[] = {"Tap",     "Exchange",   "KeyBy",       "AddKey",
                                         "DropKey", "PickStates", "WholeWindows"};
  return std::ranges::count(kNames, running.name) > 0;
}

Step::Timing timing_of(const JobOperator& running) {
  if (is_a<StampNode>(*running.node)) return Step::Timing::SetsItsOwn;
  return waits_for_watermark(*running.node) ? Step::Timing::Waits : Step::Timing::None;
}

std::string id_of(int64_t part, size_t index) { return fmt::format("{}.{}", part, index); }

}  // namespace

void Gauges::sample(const Job& job, int64_t now_ns, int64_t interval_ns) {
  gauges_.resize(job.operators().size());
  const auto share = [&](int64_t& last, int64_t now) {
    return static_cast<double>(std::max<int64_t>(now - std::exchange(last, now), 0)) /
           static_cast<double>(std::max<int64_t>(interval_ns, 1));
  };
  for (size_t i = 0; const JobOperator& running : job.operators()) {
    Gauge& gauge = gauges_[i++];
    const Meter& meter = running.meter;
    int64_t blocked_ns = 0;
    for (const Task* task : running.tasks)
      blocked_ns += task->blocked_ns(now_ns) / std::ssize(running.tasks);
    const bool has_paused = share(gauge.pauses, meter.pauses.get()) > 0;
    gauge.rates = {1e9 * share(gauge.rows_in, meter.rows_in.get()),
                   1e9 * share(gauge.rows_out, meter.rows_out.get()),
                   share(gauge.cpu_ns, meter.cpu_ns()),
                   std::clamp(share(gauge.blocked_ns, blocked_ns), 0.0, 1.0)};
    gauge.rates.has_backlog = running.source && !has_paused && gauge.rates.rows_in > 0;
  }
}

std::vector<Step> Gauges::steps_of(
    const Job& job, int64_t part,
    const std::function<std::string(const PlanNode*)>& feeder_of) const {
  // What each operator's readers see of it. The first of them pays for plumbing.
  struct Outlet {
    std::vector<std::string> ids;
    int64_t cpu_ns = 0;
    double cores = 0;
  };
  std::vector<Outlet> outlets(job.operators().size());
  std::vector<Step> steps;
  for (size_t i = 0; i < outlets.size(); ++i) {
    const JobOperator& running = job.operators()[i];
    const Meter& meter = running.meter;
    Rates rates = i < gauges_.size() ? gauges_[i].rates : Rates();
    Outlet all{{}, meter.cpu_ns(), rates.cores};
    if (running.name == "Tap") all.ids = {feeder_of(running.node)};
    for (const size_t input : running.inputs) {
      Outlet& outlet = outlets[input];
      // A cycle, or a way for dead letters, leads back from a later one.
      if (input > i && !is_plumbing(job.operators()[input])) all.ids.push_back(id_of(part, input));
      if (input >= i) continue;
      all.ids.insert(all.ids.end(), outlet.ids.begin(), outlet.ids.end());
      all.cpu_ns += std::exchange(outlet.cpu_ns, 0);
      all.cores += std::exchange(outlet.cores, 0);
    }
    outlets[i] = is_plumbing(running) ? all : Outlet{{id_of(part, i)}};
    if (is_plumbing(running)) continue;
    rates.cores = all.cores;
    steps.push_back({id_of(part, i), std::move(all.ids), running.name, running.details,
                     running.role, timing_of(running), running.span, meter.rows_in.get(),
                     meter.rows_out.get(), meter.late_rows.get(), all.cpu_ns,
                     meter.state_bytes.get(), rates,
                     running.source ? running.source->view() : nullptr, part});
    steps.back().bad_rows = meter.bad_rows.get();
    for (const Task* task : running.tasks) steps.back().workers.push_back(task->worker());
  }
  return steps;
}

std::string last_step_of(const Job& job, int64_t part) {
  size_t index = job.operators().size() - 1;
  while (index > 0 && is_plumbing(job.operators()[index])) --index;
  return id_of(part, index);
}

}  // namespace weir
