#pragma once

#include <map>
#include <memory>
#include <string>

#include "bench/process.h"
#include "bench/workloads.h"

namespace weir::bench {

constexpr int64_t kRaceCheckpointMs = 10'000;

struct RaceJob {
  std::string script;                           // For the engines that take SQL.
  std::map<std::string, std::string> settings;  // For a peer; see bench/peers/README.md.
  int threads = 1;
  bool takes_checkpoints = false;
  int64_t most_seconds = 3'600;
};

// What a process has used so far.
struct Usage {
  static Usage of(pid_t process);

  double cpu_s;  // Less that of a JVM's compiler, which a long run would hardly notice.
  double peak_mb;
};

// An engine in the race.
class Contestant {
 public:
  virtual ~Contestant() = default;

  // Runs a job until it ends, or until `on_line` throws, which cancels it. Throws TimedOut, or
  // std::runtime_error with what the engine said. Weir's cost is that of a whole process, and a
  // peer's begins once its job is planned and deployed.
  virtual Cost run(const RaceJob& job, const LineHandler& on_line) = 0;
};

// Starts contestants, and remembers which versions they were.
class Entries {
 public:
  enum class Goal { kLatency, kThroughput };

  explicit Entries(const Settings& settings) : settings_(settings) {}

  // A peer is one process for all of its jobs, so that those after the first find it warm.
  std::unique_ptr<Contestant> start(const std::string& engine, Goal goal);
  // Such as "Flink 2.3.0".
  const std::map<std::string, std::string>& versions() const { return versions_; }

 private:
  const Settings& settings_;
  std::map<std::string, std::string> versions_;
};

}  // namespace weir::bench
