#include "engine/memory_limit.h"

#include <map>

#include <gmock/gmock.h>

#include "base/memory_storage.h"

namespace weir {
namespace {

using Files = std::map<std::string, std::string>;

constexpr int64_t kMega = 1'000'000;
constexpr std::string_view kMounts =
    "20 1 0:1 / /v1/cpu rw - cgroup cgroup rw,cpu\n"
    "21 1 0:2 /box /v1/memory rw shared:5 - cgroup cgroup rw,blkio,memory\n"
    "22 1 0:3 / /v2 rw - cgroup2 cgroup2 rw\n";

MemoryLimit limit_with(const Files& files, std::optional<int64_t> asked = {}) {
  MemoryStorage storage;
  storage.write("/proc/meminfo", "MemTotal:    20000000 kB\nMemAvailable:    10000000 kB\n");
  storage.write("/proc/self/cgroup", "5:cpu:/other\n4:blkio,memory:/box/job\n0::/a/b\n");
  storage.write("/proc/self/mountinfo", kMounts);
  for (const auto& [path, text] : files) storage.write(path, text);
  return choose_memory_limit(asked, find_memory_bounds(storage, 1));
}

TEST(MemoryLimit, IsAShareOfTheLeastRoom) {
  struct Case {
    std::string_view why;
    Files files;
    int64_t state_bytes;
  };
  const Case cases[] = {
      {"the machine", {}, 6'114 * kMega},
      {"v2 without a limit", {{"/v2/a/b/memory.max", "max\n"}}, 6'114 * kMega},
      {"v1 without a limit",
       {{"/v1/memory/memory.limit_in_bytes", "9223372036854771712\n"}},
       6'114 * kMega},
      {"v2", {{"/v2/a/b/memory.max", "1000000000\n"}}, 570 * kMega},
      {"a parent's throttle is lower",
       {{"/v2/a/b/memory.max", "1000000000\n"}, {"/v2/a/memory.high", "500000000\n"}},
       270 * kMega},
      {"others hold some, and cache is free",
       {{"/v2/memory.max", "1000000000\n"},
        {"/v2/memory.stat", "anon_thp 1\nanon 500000000\nfile 400000000\n"}},
       270 * kMega},
      {"v1, mounted from below its root",
       {{"/v1/memory/job/memory.limit_in_bytes", "90000000\n"}},
       36 * kMega},
  };
  for (const Case& c : cases) EXPECT_EQ(limit_with(c.files).state_bytes, c.state_bytes) << c.why;
}

TEST(MemoryLimit, IsWhatWasAskedForIfThatFits) {
  const Files files = {{"/v2/memory.max", "1000000000\n"}};
  EXPECT_EQ(limit_with(files, 700 * kMega).state_bytes, 700 * kMega);
  EXPECT_EQ(limit_with(files, 700 * kMega).warning, "");
  EXPECT_EQ(limit_with(files, 2'000 * kMega).warning,
            "--memory is lowered to 712.5 MB, to stay within the cgroup's memory limit of 1.0 GB");
}

}  // namespace
}  // namespace weir
