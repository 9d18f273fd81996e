#include "bench/race/contestant.h"

#include <ctime>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "bench/race/peer.h"
#include "bench/weir_process.h"

namespace weir::bench {
namespace {

class Weir final : public Contestant {
 public:
  explicit Weir(const Settings& settings) : settings_(settings) {}

  Cost run(const RaceJob& job, const LineHandler& on_line) override {
    const WeirOptions options{job.takes_checkpoints ? fmt::format("{}ms", kRaceCheckpointMs) : "",
                              job.most_seconds};
    return run_weir(settings_, job.script, job.threads, on_line, options).cost;
  }

 private:
  const Settings& settings_;
};

}  // namespace

Usage Usage::of(pid_t process) {
  const std::filesystem::path folder = fmt::format("/proc/{}", process);
  const std::string status = content_of(folder / "status");
  const size_t peak_at = status.find("VmHWM:");
  clockid_t clock = 0;
  timespec used{};
  if (peak_at == std::string::npos || clock_getcpuclockid(process, &clock) != 0 ||
      clock_gettime(clock, &used) != 0) {
    throw std::runtime_error("a process ended too soon");
  }
  Usage usage{static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9,
              std::stod(status.substr(peak_at + 6)) * 1024 / 1e6};
  for (const auto& thread : std::filesystem::directory_iterator(folder / "task")) {
    // The thread may be ending, and then has no name.
    std::string name;
    std::ifstream file(thread.path() / "comm");
    if (!std::getline(file, name) || name.find(" CompilerThre") == std::string::npos) continue;
    usage.cpu_s -= std::stod(content_of(thread.path() / "schedstat")) / 1e9;
  }
  return usage;
}

std::unique_ptr<Contestant> Entries::start(const std::string& engine, Goal goal) {
  if (engine == "weir") return std::make_unique<Weir>(settings_);
  auto peer = std::make_unique<Peer>(settings_.folder, engine, goal);
  versions_[engine] = peer->version();
  return peer;
}

}  // namespace weir::bench
