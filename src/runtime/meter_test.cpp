#include "runtime/meter.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include <gtest/gtest.h>

namespace weir {
namespace {

// Page faults stand in for instructions, since a test can cause just so many.
constexpr EventKinds kSoftwareEvents = {{{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
                                         {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK}}};
constexpr int64_t kPages = 16;

int64_t faults_so_far() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_minflt;
}

// On a new thread, as a job's workers are. Returns the faults of one time, to which a sanitizer
// adds.
int64_t fault_pages(Meter& meter, int times) {
  int64_t faults = 0;
  std::jthread([&] {
    const int64_t page = sysconf(_SC_PAGESIZE);
    for (int i = 0; i < times; ++i) {
      void* memory =
          mmap(nullptr, kPages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      {
        const MeteredWork work(meter);
        faults -= faults_so_far();
        for (int64_t at = 0; at < kPages; ++at) static_cast<volatile char*>(memory)[at * page] = 1;
        faults += faults_so_far();
      }
      munmap(memory, kPages * page);
    }
  }).join();
  EXPECT_GE(faults, kPages * times);
  return faults / times;
}

TEST(Meter, CountsEventsOnSomeOfItsWork) {
  const EventCounting counting(kSoftwareEvents);
  Meter once, often;
  const int64_t faults = fault_pages(once, 1);
  ASSERT_TRUE(once.events());
  EXPECT_NEAR(once.events()->instructions, faults, 4);
  EXPECT_GT(once.events()->cycles, 0);

  const int64_t each = fault_pages(often, 3'200);
  EXPECT_NEAR(often.counted_instructions.get(), 100 * each, 30 * each);
  const double scale =
      static_cast<double>(often.ticks.get()) / static_cast<double>(often.counted_ticks.get());
  EXPECT_NEAR(often.events()->instructions, scale * often.counted_instructions.get(), 1);
}

TEST(Meter, HasNoEventsUnlessTheyAreAskedForAndExist) {
  Meter unasked, uncountable;
  fault_pages(unasked, 1);
  EXPECT_FALSE(unasked.events());
  const EventCounting counting({{{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_MAX}, {}}});
  fault_pages(uncountable, 1);
  EXPECT_FALSE(uncountable.events());
  EXPECT_GT(uncountable.ticks.get(), 0);
}

}  // namespace
}  // namespace weir
