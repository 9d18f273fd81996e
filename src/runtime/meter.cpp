#include "runtime/meter.h"

#include <ctime>
#include <system_error>
#include <utility>

#include "base/hash.h"
#include "runtime/scheduler.h"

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

constinit std::atomic<const EventKinds*> counted_kinds = nullptr;

// Nothing if the thread has no counters. They are opened at its first call.
std::optional<EventCounts> read_events() {
  thread_local std::optional<EventCounters> counters;
  thread_local bool has_tried = false;
  try {
    if (!std::exchange(has_tried, true)) counters.emplace(*counted_kinds, EventCounters::Scope{});
  } catch (const std::system_error&) {
    return std::nullopt;
  }
  return counters ? counters->read() : std::nullopt;
}

bool is_to_be_counted(const Meter& meter) {
  constexpr uint64_t kOneIn = 32;
  if (!counted_kinds.load(std::memory_order_relaxed)) return false;
  thread_local Random random(0);
  return meter.counted_ticks.get() == 0 || random.one_in(kOneIn);
}

}  // namespace

EventCounting::EventCounting(const EventKinds& kinds) : kinds_(kinds) {
  try {
    const EventCounters trial(kinds_, {});
    counted_kinds = &kinds_;
  } catch (const std::system_error&) {
    counted_kinds = nullptr;
  }
}

EventCounting::~EventCounting() { counted_kinds = nullptr; }

int64_t Meter::cpu_ns() const {
  return static_cast<int64_t>(static_cast<double>(ticks.get()) * ns_per_tick()) + io_cpu_ns.get();
}

int64_t Meter::firing_ns() const {
  return static_cast<int64_t>(static_cast<double>(firing_ticks.get()) * ns_per_tick());
}

int64_t Meter::chore_ns() const {
  return static_cast<int64_t>(static_cast<double>(chore_ticks.get()) * ns_per_tick());
}

std::optional<EventCounts> Meter::events() const {
  if (counted_ticks.get() == 0) return std::nullopt;
  const double scale = static_cast<double>(ticks.get()) / static_cast<double>(counted_ticks.get());
  return EventCounts{static_cast<int64_t>(static_cast<double>(counted_instructions.get()) * scale),
                     static_cast<int64_t>(static_cast<double>(counted_cycles.get()) * scale)};
}

MeteredWork::MeteredWork(Meter& meter, bool is_firing) : meter_(meter), is_firing_(is_firing) {
  if (is_to_be_counted(meter)) events_before_ = read_events();
  start_ = read_ticks();
}

MeteredWork::~MeteredWork() {
  const int64_t ticks = read_ticks() - start_;
  meter_.ticks.add(ticks);
  if (is_firing_) meter_.firing_ticks.add(ticks);
  if (Scheduler::is_in_chore()) meter_.chore_ticks.add(ticks);
  if (const std::optional<EventCounts> after = events_before_ ? read_events() : std::nullopt) {
    meter_.counted_ticks.add(ticks);
    meter_.counted_instructions.add(after->instructions - events_before_->instructions);
    meter_.counted_cycles.add(after->cycles - events_before_->cycles);
  }
}

MeteredIo::MeteredIo(Meter& meter) : meter_(meter), start_(clock_ns(CLOCK_THREAD_CPUTIME_ID)) {}
MeteredIo::~MeteredIo() { meter_.io_cpu_ns.add(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_); }

}  // namespace weir
