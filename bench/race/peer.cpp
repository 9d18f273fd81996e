#include "bench/race/peer.h"

#include <filesystem>
#include <fstream>

#include <fmt/core.h>

namespace weir::bench {
namespace {

constexpr int64_t kMostSecondsToFetch = 1'800;
constexpr int64_t kMostSecondsToStartOrStop = 300;

struct Ended : std::runtime_error {
  using std::runtime_error::runtime_error;
};

int64_t after_seconds(int64_t seconds) { return wall_clock_us() + seconds * 1'000'000; }

}  // namespace

const char* peer_program() { return WEIR_PEERS "/run_peer"; }

Peer::Peer(const std::string& folder, const std::string& engine, Entries::Goal goal)
    : engine_(engine),
      folder_(folder + "/" + engine),
      process_({peer_program(), engine, "--goal",
                goal == Entries::Goal::kLatency ? "latency" : "throughput"},
               folder_ + ".errors"),
      version_(skip_to("#ready ", kMostSecondsToFetch)) {
  std::filesystem::create_directories(folder_);
}

Peer::~Peer() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

Cost Peer::run(const RaceJob& job, const LineHandler& on_line) {
  std::ofstream(folder_ + "/job.sql") << job.script;
  std::string request =
      fmt::format("threads={0}\tfolder={1}\tscript={1}/job.sql\tstate={1}/state-{2}", job.threads,
                  folder_, ++jobs_);
  if (job.takes_checkpoints) request += fmt::format("\tcheckpoint={}", kRaceCheckpointMs);
  for (const auto& [key, value] : job.settings) request += fmt::format("\t{}={}", key, value);
  process_.say(request);

  // A quick job's first rows can come before the word that it runs.
  Usage before = Usage::of(process_.id());
  int64_t start_us = wall_clock_us();
  const int64_t deadline_us = after_seconds(job.most_seconds);
  try {
    for (std::string_view line; (line = next_line(deadline_us)) != "#done";) {
      if (line == "#running") {
        before = Usage::of(process_.id());
        start_us = wall_clock_us();
      } else {
        on_line(line);
      }
    }
  } catch (const Ended&) {
    throw;
  } catch (...) {
    process_.say("cancel");
    skip_to("#cancelled", kMostSecondsToStartOrStop);
    throw;
  }
  const Usage after = Usage::of(process_.id());
  return {static_cast<double>(wall_clock_us() - start_us) / 1e6, after.cpu_s - before.cpu_s,
          after.peak_mb};
}

std::string_view Peer::next_line(int64_t deadline_us) {
  try {
    return process_.next_line(deadline_us);
  } catch (const TimedOut&) {
    throw;
  } catch (const std::runtime_error&) {
    throw Ended(fmt::format("{} failed\n{}", engine_, content_of(folder_ + ".errors")));
  }
}

std::string_view Peer::skip_to(std::string_view mark, int64_t most_seconds) {
  for (const int64_t deadline_us = after_seconds(most_seconds);;) {
    const std::string_view line = next_line(deadline_us);
    if (line.starts_with(mark)) return line.substr(mark.size());
  }
}

}  // namespace weir::bench
