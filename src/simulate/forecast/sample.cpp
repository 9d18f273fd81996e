#include "simulate/forecast/sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/run_to_end.h"
#include "simulate/forecast/scrap_heap.h"

namespace weir::forecast {
namespace {

constexpr double kPatience = 10;
constexpr double kWarmUp = 0.1;
// A topic or a watched folder that gives nothing for this long has been read to its end.
constexpr double kDrought = 0.25;

double from_ns(int64_t nanos) { return static_cast<double>(nanos) / 1e9; }
double value_of(const Counter& counter) { return static_cast<double>(counter.get()); }

// Of the process since it began. The caller's own thread is taken to rest.
Usage read_usage(const Job& job, const RestLog& rests) {
  Usage usage{.seconds = seconds_on(CLOCK_MONOTONIC),
              .resting_cpu = rests.resting_cpu() + seconds_on(CLOCK_THREAD_CPUTIME_ID)};
  usage.working_cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - usage.resting_cpu - rests.own_cpu();
  for (const JobOperator& step : job.operators()) {
    const Meter& meter = step.meter;
    const double aside = from_ns(meter.io_cpu_ns.get());
    const Timestamp watermark = meter.watermark;
    usage.steps.push_back({value_of(meter.rows_in), value_of(meter.rows_out),
                           value_of(meter.fired_rows), value_of(meter.windows_fired),
                           from_ns(meter.cpu_ns()) - aside, from_ns(meter.firing_ns()),
                           from_ns(meter.chore_ns()), aside,
                           watermark == kNoWatermark ? NAN : static_cast<double>(watermark) / 1e3,
                           value_of(meter.state_bytes)});
    usage.working_cpu -= aside;
    if (step.role == JobOperator::Role::Source) usage.rows_read += usage.steps.back().rows_in;
  }
  return usage;
}

// One batch may take very long.
bool has_worked(const Usage& before, const Usage& now) {
  return !std::ranges::equal(before.steps, now.steps, {}, &Usage::Step::rows_in,
                             &Usage::Step::rows_in) ||
         now.working_cpu - before.working_cpu > 0.3 * (now.seconds - before.seconds);
}

// It goes by the steps that have rows all the time.
std::vector<double> tempo_of(std::span<const Usage> looks) {
  std::vector<double> taken(looks.size() - 1), usual(taken.size());
  for (size_t step = 0; step < looks[0].steps.size(); ++step) {
    const auto rows_at = [&](size_t look) { return looks[look].steps[step].rows_in; };
    const auto cpu_at = [&](size_t look) {
      return looks[look].steps[step].cpu - looks[look].steps[step].firing_cpu;
    };
    size_t gaps = 0;
    for (size_t i = 0; i < taken.size(); ++i) gaps += rows_at(i + 1) == rows_at(i);
    if (gaps > taken.size() / 5) continue;
    const double cpu_per_row =
        (cpu_at(taken.size()) - cpu_at(0)) / (rows_at(taken.size()) - rows_at(0));
    for (size_t i = 0; i < taken.size(); ++i) {
      taken[i] += cpu_at(i + 1) - cpu_at(i);
      usual[i] += cpu_per_row * (rows_at(i + 1) - rows_at(i));
    }
  }
  for (size_t i = 0; i < taken.size(); ++i)
    taken[i] = usual[i] > 0 ? std::clamp(taken[i] / usual[i], 0.25, 4.0) : 1;
  return taken;
}

// One job, from its start until its time or its input is over.
class Run {
 public:
  Run(const Subject& subject, const SampleRequest& request, double seconds)
      : subject_(subject),
        request_(request),
        seconds_(seconds),
        scrap_environment_{scrap_heap_, scrap_heap_, subject.environment.warn,
                           subject.environment.run_id},
        sampling_{request.pace_of, scrap_environment_, request.spy},
        scheduler_(subject.workers, clock_),
        rests_(scheduler_),
        job_(subject.plan, scheduler_, subject.environment,
             {.mode = JobOptions::Mode::Rehearse,
              .batch_rows = subject.batch_rows,
              .memory_bytes = subject.memory.state_bytes,
              .sampling = &sampling_}) {}

  void add_to(Sample& sample) {
    const Usage start = read_usage(job_, rests_);
    before_rows_ = start;
    deadline_ = start.seconds + kPatience;
    const std::exception_ptr failure =
        run_to_end(job_, scheduler_, subject_.memory, [this] { look(); }, &rests_);
    if (failure) std::rethrow_exception(failure);
    const Usage end = read_usage(job_, rests_);
    if (end.rows_read == 0) {
      throw RunError(
          "no rows came, so there is nothing to measure",
          "the input must hold some already; a few hundred thousand rows make a good sample");
    }
    const Usage last = has_run_dry_ && !looks_.empty() ? looks_.back() : end;
    const double began = looks_.empty() ? start.seconds : looks_[0].seconds;
    std::erase_if(looks_, [&](const Usage& look) { return look.seconds < began + kWarmUp; });
    if (looks_.size() < 3 || looks_.back().seconds - looks_[0].seconds < kWarmUp)
      looks_ = {before_rows_, last};
    sample.steady.add(Usage(looks_.back()).add(looks_[0], -1), 1);
    sample.second_half.add(Usage(looks_.back()).add(looks_[looks_.size() / 2], -1), 1);
    sample.whole.add(Usage(end).add(start, -1), 1);
    std::ranges::copy(tempo_of(looks_), std::back_inserter(sample.tempo));
    sample.jitter.add(rests_.jitter());
    sample.peak_state_bytes.clear();
    for (const JobOperator& step : job_.operators())
      sample.peak_state_bytes.push_back(value_of(step.meter.peak_state_bytes));
    if (!is_stopping_) note_endings();
    sample.has_ended = has_ended_;
    ++sample.runs;
  }

 private:
  void look() {
    Usage now = read_usage(job_, rests_);
    if (is_stopping_) {
      if (now.seconds >= deadline_) job_.control().abort();
      return;
    }
    const double time = now.seconds;
    const bool has_moved = looks_.empty() ? now.rows_read > 0 : has_worked(looks_.back(), now);
    if (!has_moved && looks_.empty()) before_rows_ = now;
    if (has_moved && looks_.empty()) deadline_ = time + seconds_;
    if (has_moved) looks_.push_back(std::move(now));
    has_run_dry_ = !looks_.empty() && time >= looks_.back().seconds + kDrought;
    // Flat out, a state can reach a size that the job never would.
    const bool is_large = job_.state_bytes() > subject_.memory.state_bytes / 2;
    if (time < deadline_ && !has_run_dry_ && !is_large) return;
    note_endings();
    is_stopping_ = true;
    deadline_ = time + request_.flush_seconds;
    request_.flush_seconds > 0 ? job_.control().wind_up() : job_.control().abort();
  }

  void note_endings() {
    for (const JobOperator& step : job_.operators())
      has_ended_.push_back(step.source && step.source->view()->has_ended);
  }

  const Subject& subject_;
  const SampleRequest& request_;
  double seconds_;
  ScrapHeap scrap_heap_;
  RunEnvironment scrap_environment_;
  Sampling sampling_;
  SystemClock clock_;
  Scheduler scheduler_;
  RestLog rests_;
  Job job_;

  Usage before_rows_;
  std::vector<Usage> looks_;  // Those before which it had worked.
  bool has_run_dry_ = false;
  std::vector<bool> has_ended_;
  double deadline_ = 0;
  bool is_stopping_ = false;
};

}  // namespace

Usage& Usage::add(const Usage& other, double times) {
  for (double Usage::* figure :
       {&Usage::seconds, &Usage::rows_read, &Usage::working_cpu, &Usage::resting_cpu})
    this->*figure += times * other.*figure;
  steps.resize(other.steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    for (double Step::* figure : {&Step::rows_in, &Step::rows_out, &Step::fired_rows,
                                  &Step::windows, &Step::cpu, &Step::firing_cpu, &Step::chore_cpu,
                                  &Step::aside_cpu, &Step::event_time, &Step::state_bytes})
      steps[i].*figure += times * other.steps[i].*figure;
    // There was no watermark yet at one of the two moments.
    if (std::isnan(steps[i].event_time)) steps[i].event_time = 0;
  }
  return *this;
}

double Sample::taken_share() const {
  double aside = 0;
  for (const Usage::Step& step : whole.steps) aside += step.aside_cpu;
  const double taken =
      std::max(std::reduce(jitter.stalls.begin(), jitter.stalls.end()) - aside, 0.0);
  return std::min(taken / (taken + whole.working_cpu + aside), 0.9);
}

Sample take_sample(const Subject& subject, const SampleRequest& request) {
  Sample sample;
  // A last run that is cut short would only add the costs of a start.
  for (double left = request.seconds, took = 0; left > took;) {
    const double start = seconds_on(CLOCK_MONOTONIC);
    Run(subject, request, left).add_to(sample);
    left -= took = seconds_on(CLOCK_MONOTONIC) - start;
  }
  return sample;
}

}  // namespace weir::forecast
