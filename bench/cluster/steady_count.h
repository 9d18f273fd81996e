#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "bench/cluster/cluster.h"

namespace weir::bench {

// How the output stalled in a stretch of time. Only a result that was not seen before ends a gap.
struct Gaps {
  double of_all_ms = 0;      // The longest with no result for any watched key.
  double of_one_key_ms = 0;  // The longest with none for some one of them.
  double over_after_ms = 0;  // From the start until each key's longest gap had ended.
};

// A count by short keys under a steady load, on one-thread nodes, whose printed rows are checked
// and timed as they arrive.
//
// Every key comes once, flat out, and rows go on coming scattered over all of them. Beside those,
// each of a few watched keys gets a row at every beat, in an open loop. There are ten of these to a
// shard, so no part of the state can move or stall unseen.
class SteadyCount {
 public:
  static constexpr const char* kQuery = "count";
  static constexpr int64_t kWatchedKeys = 256;
  static constexpr int64_t kBeatMs = 10;

  // Returns when all keys are in a checkpoint. Requires: `keys` is a multiple of 10,000.
  SteadyCount(const Settings& settings, const ZooKeeper& zookeeper, int nodes, int64_t keys);

  Cluster& cluster() { return cluster_; }

  // From now until `disturb` has returned and every watched key is up to date again. Throws
  // std::runtime_error if a row has been wrong.
  Gaps gaps_during(const std::function<void()>& disturb);

 private:
  struct Flow {
    void note_result(int64_t seen_us);

    int64_t last_us = 0;
    int64_t longest_gap_us = 0;
    int64_t longest_gap_end_us = 0;
  };
  struct Watched {
    int64_t count = 0;
    int64_t time_ms = 0;  // Of its newest row.
    Flow flow;
  };

  void take(std::string_view line);
  bool take_watched(int64_t key, int64_t count, int64_t time_ms);
  bool take_sampled(int64_t key, int64_t sum, int64_t row);
  void await(std::string_view what, const std::function<bool()>& is_there);
  void await_present();

  const int64_t keys_;
  std::mutex mutex_;
  std::vector<Watched> watched_{kWatchedKeys};
  Flow all_;
  int64_t start_ms_ = 0;
  std::vector<bool> is_filled_;  // By sampled key.
  bool is_fill_stored_ = false;
  int64_t sampled_rows_ = 0;
  std::string wrong_line_;
  Cluster cluster_;  // Last, since its threads use the rest.
};

}  // namespace weir::bench
