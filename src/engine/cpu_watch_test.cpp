#include "engine/cpu_watch.h"

#include <gtest/gtest.h>

#include "base/memory_storage.h"

namespace weir {
namespace {

TEST(CpuWatch, LeavesOutOtherProcessesOtherCoresAndWhatACgroupDenies) {
  MemoryStorage storage;
  storage.write(
      "/proc/stat",
      "cpu  0 0 0 0 0 0 0 0\ncpu0 0 0 0 0 0 0 0 0\ncpu1 0 0 0 0 0 0 0 0\ncpu2 0 0 0 0 0 0 0 0\n");
  CpuWatch watch(storage, {0, 2});
  watch.look(0, 0);
  storage.write("/proc/stat",
                "cpu  1 1 1 1 1 1 1 1\ncpu0 60 0 10 20 10 0 0 0\ncpu1 0 0 0 100 0 0 0 0\ncpu2 40 0 "
                "0 50 0 0 0 10\n");
  const CpuUse use = watch.look(1000, 500);
  EXPECT_DOUBLE_EQ(use.own, 0.5);
  EXPECT_DOUBLE_EQ(use.spare, 1.3);

  storage.write("/proc/self/cgroup", "0::/pod/weir\n");
  storage.write("/proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  storage.write("/sys/fs/cgroup/pod/cpu.max", "75000 100000\n");
  storage.write("/sys/fs/cgroup/pod/weir/cpu.max", "max 100000\n");
  EXPECT_DOUBLE_EQ(watch.look(2000, 1000).spare, 0.75);
}

}  // namespace
}  // namespace weir
