#pragma once

#include "base/storage.h"
#include "engine/node/node.h"

namespace weir {

// Reads from the kernel what this process has used since the last look, and what it could have.
class CpuWatch {
 public:
  // The storage outlives it. `cores` are those that the process may run on.
  CpuWatch(Storage& storage, std::vector<size_t> cores);
  // `own_ns` is the process's CPU time.
  CpuUse look(int64_t steady_ns, int64_t own_ns);

 private:
  struct Reading {
    int64_t steady_ns = 0;
    int64_t own_ns = 0;
    int64_t idle_ticks = 0;
    int64_t all_ticks = 0;
  };

  double quota() const;

  Storage& storage_;
  std::vector<size_t> cores_;
  std::optional<Reading> last_;
};

// For this process.
std::function<CpuUse()> watch_cpu(Storage& storage, const Clock& clock);

}  // namespace weir
