#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weir::probe {

struct RawStack {
  pid_t process = 0;
  std::string thread;
  uint64_t kernel_address = 0;      // 0 if it was outside the kernel.
  std::vector<uint64_t> addresses;  // The innermost first.

  auto operator<=>(const RawStack&) const = default;
};
using RawStacks = std::map<RawStack, uint64_t>;

struct BytesRead {
  uint64_t total() const { return sockets + files + pipes; }

  uint64_t sockets = 0;
  uint64_t files = 0;
  uint64_t pipes = 0;
};

// Samples the stacks of some processes, and of all that they start, from when it is made.
class Sampler {
 public:
  virtual ~Sampler() = default;

  // Adds what it has gathered. Call it several times a second.
  virtual void drain(RawStacks& stacks) = 0;
  virtual void stop() = 0;

  virtual bool sees_kernel() const = 0;
  virtual uint64_t lost_samples() const = 0;
  // By process. Nothing if it cannot count them.
  virtual std::optional<std::map<pid_t, BytesRead>> bytes_read() const { return std::nullopt; }
};

// Both throw std::system_error if the kernel refuses. The first sums stacks in the kernel, and
// needs root; the second is sent every sample.
std::unique_ptr<Sampler> start_bpf_sampler(std::span<const pid_t> processes, int frequency);
std::unique_ptr<Sampler> start_perf_sampler(std::span<const pid_t> processes, int frequency);

}  // namespace weir::probe
