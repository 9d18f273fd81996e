#include "engine/memory_limit.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include <fmt/core.h>

#include "base/text.h"
#include "data/parse_value.h"
#include "engine/kernel_files.h"

namespace weir {
namespace {

using Words = std::vector<std::string>;

void add_machine(Storage& storage, std::vector<MemoryBound>& bounds) {
  const std::string text = read_small_file(storage, "/proc/meminfo");
  const std::optional<int64_t> total = number_after(text, "MemTotal:");
  if (!total) return;
  bounds.push_back({"the machine's memory", "use a machine with more", *total,
                    number_after(text, "MemAvailable:").value_or(*total), *total});
}

struct CgroupVersion {
  std::string_view file_system;
  std::string_view controller;  // Empty where all share one hierarchy.
  std::string_view limit_file;
  std::string_view held_label;  // In memory.stat.
};
constexpr CgroupVersion kCgroupVersions[] = {
    {"cgroup", "memory", "memory.limit_in_bytes", "total_rss "},
    {"cgroup2", "", "memory.max", "anon "},
    {"cgroup2", "", "memory.high", "anon "},
};

void add_cgroups(Storage& storage, std::vector<MemoryBound>& bounds) {
  for (const CgroupVersion& version : kCgroupVersions) {
    for (const std::string& folder :
         cgroup_folders(storage, version.file_system, version.controller)) {
      const auto limit = number_after(
          read_small_file(storage, fmt::format("{}/{}", folder, version.limit_file)), "");
      if (!limit) continue;
      const auto held =
          number_after(read_small_file(storage, folder + "/memory.stat"), version.held_label);
      const int64_t free = *limit - held.value_or(0);
      bounds.push_back(
          {"the cgroup's memory limit", "give the container more memory", *limit, free, free});
    }
  }
}

void add_resource_limits(Storage& storage, size_t threads, std::vector<MemoryBound>& bounds) {
  struct Resource {
    std::string_view label;
    std::string_view used_label;
    std::string_view name;
    std::string_view fix;
  };
  constexpr Resource kResources[] = {
      {"Max address space", "VmSize:", "the address-space limit", "raise ulimit -v"},
      {"Max data size", "VmData:", "the data-size limit", "raise ulimit -d"},
  };
  // These limits count addresses, and each thread reserves a stack and a part of the heap.
  constexpr int64_t kReservedPerThread = 40 << 20;
  const std::string limits = read_small_file(storage, "/proc/self/limits");
  for (const auto& [label, used_label, name, fix] : kResources) {
    const std::optional<int64_t> limit = number_after(limits, label);
    if (!limit) continue;
    const int64_t used =
        number_after(read_small_file(storage, "/proc/self/status"), used_label).value_or(0) +
        static_cast<int64_t>(threads + 1) * kReservedPerThread;
    const int64_t free = std::max(*limit - used, *limit / 8);
    bounds.push_back({std::string(name), std::string(fix), *limit, free, free, false});
  }
}

// Less a reserve for the program's code, and for what can be taken between two looks.
int64_t room_under(const MemoryBound& bound, bool is_asked_for) {
  constexpr int64_t kReserveBytes = 50'000'000;
  const int64_t room =
      std::max(is_asked_for ? bound.most_bytes : bound.free_bytes, bound.total_bytes / 32);
  return room - std::min(kReserveBytes, room / 3);
}

// Without what files back, which the kernel can reclaim.
int64_t resident_bytes() {
  int64_t size = 0;
  int64_t resident = 0;
  int64_t shared = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> shared;
  return (resident - shared) * sysconf(_SC_PAGESIZE);
}

}  // namespace

std::vector<MemoryBound> find_memory_bounds(Storage& storage, size_t threads) {
  std::vector<MemoryBound> bounds;
  add_machine(storage, bounds);
  add_cgroups(storage, bounds);
  add_resource_limits(storage, threads, bounds);
  return bounds;
}

MemoryLimit choose_memory_limit(std::optional<int64_t> asked_bytes,
                                const std::vector<MemoryBound>& bounds) {
  MemoryLimit limit{.state_bytes = asked_bytes.value_or(INT64_MAX)};
  for (const MemoryBound& bound : bounds) {
    const int64_t room = room_under(bound, asked_bytes.has_value());
    const std::string name = fmt::format("{} of {}", bound.name, format_bytes(bound.total_bytes));
    if (const int64_t share = asked_bytes ? room / 4 * 3 : room / 5 * 3;
        share < limit.state_bytes) {
      limit.state_bytes = share;
      limit.warning =
          fmt::format("--memory is lowered to {}, to stay within {}", format_bytes(share), name);
    }
    if (const int64_t ceiling = room / 8 * 7; bound.kills && ceiling < limit.ceiling_bytes) {
      limit.ceiling_bytes = ceiling;
      limit.ceiling_name = name;
      limit.ceiling_fix = bound.fix;
    }
  }
  if (!asked_bytes) limit.warning.clear();
  return limit;
}

// The allocator may still hold what an earlier job has freed, and this one will use that first.
MemoryWatch::MemoryWatch(const MemoryLimit& limit)
    : most_bytes_(std::max(limit.ceiling_bytes, resident_bytes() + limit.ceiling_bytes / 64)) {}

bool MemoryWatch::is_exhausted() const { return resident_bytes() > most_bytes_; }

}  // namespace weir
