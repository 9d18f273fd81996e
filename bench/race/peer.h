#pragma once

#include "bench/race/contestant.h"

namespace weir::bench {

// The path of bench/peers/run_peer.
const char* peer_program();

// Another engine, in a process that takes one job after another.
class Peer final : public Contestant {
 public:
  // Its files go under `folder`. Throws std::runtime_error if it cannot be fetched or started.
  Peer(const std::string& folder, const std::string& engine, Entries::Goal goal);
  Peer(const Peer&) = delete;
  ~Peer() override;

  const std::string& version() const { return version_; }
  Cost run(const RaceJob& job, const LineHandler& on_line) override;

 private:
  std::string_view next_line(int64_t deadline_us);
  // Returns the rest of the first line that starts with `mark`.
  std::string_view skip_to(std::string_view mark, int64_t most_seconds);

  std::string engine_;
  std::string folder_;
  Dialogue process_;
  std::string version_;
  int jobs_ = 0;
};

}  // namespace weir::bench
