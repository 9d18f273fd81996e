#include "runtime/meter.h"

#include <ctime>

namespace weir {
namespace {

int64_t clock_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

int64_t read_ticks() {
#if defined(__x86_64__)
  return static_cast<int64_t>(__builtin_ia32_rdtsc());
#elif defined(__aarch64__)
  int64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return clock_ns(CLOCK_MONOTONIC);
#endif
}

// The counter's rate is measured from the start of the process, so that nobody waits for it.
const int64_t kStartNs = clock_ns(CLOCK_MONOTONIC);
const int64_t kStartTicks = read_ticks();

double ns_per_tick() {
  const auto elapsed_ns = static_cast<double>(clock_ns(CLOCK_MONOTONIC) - kStartNs);
  return elapsed_ns / static_cast<double>(read_ticks() - kStartTicks + 1);
}

}  // namespace

int64_t Meter::cpu_ns() const {
  return static_cast<int64_t>(static_cast<double>(ticks.get()) * ns_per_tick()) + io_cpu_ns.get();
}

int64_t Meter::firing_ns() const {
  return static_cast<int64_t>(static_cast<double>(firing_ticks.get()) * ns_per_tick());
}

MeteredWork::MeteredWork(Meter& meter, bool is_firing)
    : meter_(meter), is_firing_(is_firing), start_(read_ticks()) {}

MeteredWork::~MeteredWork() {
  const int64_t ticks = read_ticks() - start_;
  meter_.ticks.add(ticks);
  if (is_firing_) meter_.firing_ticks.add(ticks);
}

MeteredIo::MeteredIo(Meter& meter) : meter_(meter), start_(clock_ns(CLOCK_THREAD_CPUTIME_ID)) {}
MeteredIo::~MeteredIo() { meter_.io_cpu_ns.add(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_); }

}  // namespace weir
