#include "simulate/forecast/rest_log.h"

#include <utility>

namespace weir::forecast {
namespace {

constexpr double kLeastStall = 250e-6;

double cost_of_reading_cpu() {
  constexpr int kReadings = 100;
  const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 1; i < kReadings; ++i) seconds_on(CLOCK_THREAD_CPUTIME_ID);
  return (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start) / kReadings;
}

}  // namespace

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

void Jitter::add(const Jitter& more) {
  wake_delays.insert(wake_delays.end(), more.wake_delays.begin(), more.wake_delays.end());
  stalls.insert(stalls.end(), more.stalls.begin(), more.stalls.end());
  worker_seconds += more.worker_seconds;
}

RestLog::RestLog(const Scheduler& scheduler)
    : scheduler_(scheduler), workers_(scheduler.workers()), reading_cost_(cost_of_reading_cpu()) {}

void RestLog::begin_rest(size_t index) {
  Worker& worker = workers_[index];
  const double wall = seconds_on(CLOCK_MONOTONIC);
  const double cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  if (worker.rests > 0) {
    const double lost = (wall - worker.wall) - (cpu - worker.cpu);
    if (lost > kLeastStall) worker.jitter.stalls.push_back(lost);
    worker.jitter.worker_seconds += wall - worker.wall;
  }
  worker.wall = wall;
  worker.cpu = cpu;
  worker.alarm_ns = scheduler_.next_alarm_ns(index);
}

void RestLog::end_rest(size_t index) {
  Worker& worker = workers_[index];
  const double cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  const double wall = seconds_on(CLOCK_MONOTONIC);
  const double slept = wall - std::exchange(worker.wall, wall);
  worker.resting_cpu = worker.resting_cpu + cpu - std::exchange(worker.cpu, cpu) - reading_cost_;
  ++worker.rests;
  worker.jitter.worker_seconds += slept;
  if (!worker.alarm_ns) return;
  const double late = static_cast<double>(scheduler_.clock().steady_ns() - *worker.alarm_ns) / 1e9;
  if (late > 0 && late < slept)
    (late > kLeastStall ? worker.jitter.stalls : worker.jitter.wake_delays).push_back(late);
}

double RestLog::resting_cpu() const {
  double sum = 0;
  for (const Worker& worker : workers_) sum += worker.resting_cpu;
  return sum;
}

double RestLog::own_cpu() const {
  double sum = 0;
  for (const Worker& worker : workers_)
    sum += 2 * reading_cost_ * static_cast<double>(worker.rests);
  return sum;
}

Jitter RestLog::jitter() const {
  Jitter all;
  for (const Worker& worker : workers_) all.add(worker.jitter);
  return all;
}

}  // namespace weir::forecast
