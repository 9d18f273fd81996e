#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/storage.h"

namespace weir {

// One thing that bounds the memory of this process.
struct MemoryBound {
  std::string name;  // "the cgroup's limit"
  std::string fix;
  int64_t total_bytes = 0;
  int64_t free_bytes = 0;  // Without what others hold and the kernel cannot reclaim.
  int64_t most_bytes = 0;  // What a user may ask for, who knows better.
  bool kills = true;       // Otherwise an allocation past it fails, which can be reported.
};

// The machine, every cgroup of either version above the process, and its resource limits, as
// /proc and /sys tell them. What cannot be read is left out.
std::vector<MemoryBound> find_memory_bounds(Storage& storage, size_t threads);

struct MemoryLimit {
  int64_t state_bytes = INT64_MAX;
  // For all that the process holds. It catches what is no operator's state, such as huge rows.
  int64_t ceiling_bytes = INT64_MAX;
  std::string ceiling_name;
  std::string ceiling_fix;
  std::string warning;  // Set if the limit is lower than was asked for.
};

MemoryLimit choose_memory_limit(std::optional<int64_t> asked_bytes,
                                const std::vector<MemoryBound>& bounds);

// Compares what the process holds with the ceiling, for as long as one job runs.
class MemoryWatch {
 public:
  explicit MemoryWatch(const MemoryLimit& limit);
  bool is_exhausted() const;

 private:
  int64_t most_bytes_;
};

}  // namespace weir
