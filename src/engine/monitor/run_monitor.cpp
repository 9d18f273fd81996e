#include "engine/monitor/run_monitor.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "engine/job_report.h"

namespace weir {

void RunMonitor::begin(const Plan& plan, JobOptions& options) {
  const std::lock_guard lock(mutex_);
  const PlanNode& sink = *plan.sinks[0];
  Watched& job = jobs_.emplace_back();
  job.status.spec = {fmt::format("job-{}", jobs_.size()),
                     sink.span.script ? *sink.span.script : Script()};
  job.status.has_run = true;
  job.feed = std::make_shared<ResultFeed>(sink);
  job.sampled_ns = clock_.steady_ns();
  options.latencies = &job.latencies;
  options.onlooker = job.feed->onlooker();
}

void RunMonitor::look(const Job& job) {
  const std::lock_guard lock(mutex_);
  const int64_t interval_ms = jobs_.back().status.steps.empty() ? 100 : 1'000;
  if (clock_.steady_ns() >= jobs_.back().sampled_ns + interval_ms * kNanosPerMilli) sample(job);
}

void RunMonitor::end(const Job& job, QueryState state, std::string error) {
  const std::lock_guard lock(mutex_);
  sample(job);
  QueryStatus& status = jobs_.back().status;
  status.state = state;
  status.error = std::move(error);
  status.cores = status.cores_alone = 0;
  status.diagnosis = {};
  for (Step& step : status.steps) step.rates = {};
  jobs_.back().feed->close(name_of(state));
}

void RunMonitor::sample(const Job& job) {
  Watched& watched = jobs_.back();
  QueryStatus& status = watched.status;
  status.now_ns = clock_.steady_ns();
  const int64_t interval_ns =
      std::max<int64_t>(status.now_ns - std::exchange(watched.sampled_ns, status.now_ns), 1);
  watched.gauges.sample(job, status.now_ns, interval_ns);
  status.steps = watched.gauges.steps_of(job, std::ssize(jobs_));
  status.diagnosis = diagnose(status.steps, status.now_ns);

  const JobReport report(job);
  status.rows = {report.rows_read, report.rows_written, report.late_rows, report.bad_rows};
  status.state_bytes = job.state_bytes();
  status.results = watched.latencies.results.get();
  status.p50_ms = millis_at(watched.latencies.counts(), 0.5);
  status.p99_ms = millis_at(watched.latencies.counts(), 0.99);
  status.cpu_seconds = static_cast<double>(report.cpu_ns) / 1e9;
  status.cores = 0;
  std::vector<std::shared_ptr<const SourceView>> sources;
  for (const Step& step : status.steps) {
    status.cores += step.rates.cores;
    if (step.source) sources.push_back(step.source);
  }
  status.cores_alone = status.cores;
  watched.timeline.add(clock_.now(), static_cast<double>(interval_ns) / 1e9,
                       {report.rows_read, report.rows_written}, status.cores,
                       lag_ms(sources, clock_.now()), watched.latencies);
  if (report.checkpoints && report.checkpoints->last_number > status.checkpoint) {
    status.checkpoint = report.checkpoints->last_number;
    status.checkpoint_time = clock_.now();
    watched.timeline.add({status.checkpoint, status.checkpoint_time,
                          report.checkpoints->bytes -
                              std::exchange(watched.stored_bytes, report.checkpoints->bytes)});
  }
}

NodeStatus RunMonitor::status() const {
  const std::lock_guard lock(mutex_);
  NodeStatus status{.spare_cores = static_cast<double>(workers_),
                    .memory_bytes = memory_bytes_,
                    .is_read_only = true};
  if (jobs_.empty()) return status;
  status.cores = jobs_.back().status.cores;
  status.state_bytes = jobs_.back().status.state_bytes;
  status.checkpoint = jobs_.back().status.checkpoint;
  return status;
}

std::vector<QueryStatus> RunMonitor::queries() const {
  const std::lock_guard lock(mutex_);
  std::vector<QueryStatus> all(jobs_.size());
  std::ranges::transform(jobs_, all.begin(), &Watched::status);
  return all;
}

std::vector<GraphStep> RunMonitor::graph() const {
  const std::lock_guard lock(mutex_);
  std::vector<GraphStep> graph;
  if (jobs_.empty()) return graph;
  const QueryStatus& status = jobs_.back().status;
  graph.reserve(status.steps.size());
  for (const Step& step : status.steps) graph.push_back({step, {status.spec.name}});
  return graph;
}

const RunMonitor::Watched& RunMonitor::find(const std::string& name) const {
  for (const Watched& job : jobs_) {
    if (job.status.spec.name == name) return job;
  }
  throw NoSuchQuery("there is no query " + quote(name),
                    "a script's jobs are job-1, job-2 and so on");
}

QueryStatus RunMonitor::query(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const Watched& job = find(name);
  QueryStatus status = job.status;
  status.points = job.timeline.points();
  status.checkpoints = job.timeline.checkpoints();
  return status;
}

std::shared_ptr<ResultFeed> RunMonitor::results(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  return find(name).feed;
}

}  // namespace weir
