#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compose/admission.h"
#include "compose/sharing.h"
#include "engine/job.h"
#include "engine/monitor/steps.h"
#include "engine/node/errands.h"
#include "engine/seams.h"
#include "runtime/crew.h"
#include "state/layer_chains.h"

namespace weir {

// Of each new sample, in a figure that is smoothed.
constexpr double kWeightOfNews = 0.3;

constexpr double in_seconds(int64_t nanos) { return static_cast<double>(nanos) / 1e9; }

// One job of a node's graph, from before it is built until it can be destroyed: a shared part, what
// is left of a query without those, a slot or a trial. The node calls it under its lock, and is
// woken whenever tend() has something to do. No method blocks.
class Segment final : private OutputKeeper {
 public:
  struct Site {
    Runnable& keeper;
    Errands& errands;
    const StateFolder& folder;
  };

  struct Blueprint {
    PartId id = 0;
    Plan plan;
    Seams seams;
    RunEnvironment environment;
    JobOptions options;
    LayerChains::Settings layers = {};
    std::string lineage_owner = {};
    std::string layer_owner = {};  // What the names of its files start with, if not its id.
    std::shared_ptr<const void> belongings = {};  // Whatever the above point to.
  };

  // A checkpoint whose layers are written.
  struct Stored {
    int64_t epoch = 0;
    LayerChains::Written written;
    // Of its scans, and of its sinks that publish streams; or all, for a successor.
    Snapshot images;
    bool is_final = false;
  };

  Segment(const Site& site, Blueprint blueprint);

  PartId id() const { return blueprint_.id; }
  // Until it is opened.
  Seams& seams() { return blueprint_.seams; }
  const Seams& seams() const { return blueprint_.seams; }

  // Builds and restores it, and has its sinks recover from checkpoint `from`. It runs once
  // released.
  void open(Snapshot state, int64_t from);
  void release();
  // For good. Its rows on their way are dropped.
  void abort();

  void tend();
  bool is_new() const { return phase_ == Phase::New; }
  bool is_open() const { return phase_ == Phase::Open || is_running(); }
  bool is_running() const { return phase_ == Phase::Running; }
  // Then it may be destroyed.
  bool is_gone() const { return crew_.is_gone(); }
  bool has_ended() const { return is_running() && job_.control().tasks_finished(); }
  // Null while all is well.
  std::exception_ptr failure() const { return job_.control().failure(); }
  // Whether that came from opening it, or from a checkpoint, and not from its rows.
  bool has_failed_in_errand() const { return has_failed_in_errand_; }
  bool has_lagged() const;

  // Running, and with no checkpoint in hand.
  bool is_idle() const { return is_running() && epoch_ == 0 && !committing_; }
  int64_t busy_since_ns() const { return busy_since_ns_; }
  enum class Then { GoOn, Stop, HandOver };
  // Call it for readers before those that feed them.
  void begin_checkpoint(int64_t epoch, Then then);
  std::optional<Stored> take_stored() { return std::exchange(stored_, std::nullopt); }
  // Publishes its output once that is durable. It is idle again when that is done.
  void commit(const Manifest& manifest, std::vector<std::function<void()>> after_commit);
  std::vector<std::string> output_names() const;
  // Those that its next checkpoint may build on.
  const std::vector<std::string>& files() const { return files_; }

  RunControl& control() { return job_.control(); }
  Crew& crew() { return crew_; }
  // Requires: it is open.
  const Job& job() const { return job_; }

  // These two are in segment_cost.cpp. The first brings the figures below up to date, `interval`
  // seconds after the last call, and returns the cores that it has used on workers.
  double sample(double interval, int64_t now_ns);
  void set_urgency(std::optional<int64_t> latency_ms);

  Gauges gauges;
  Work work;
  double cores = 0;             // With those of its blocking threads.
  bool follows_window = false;  // All that its taps give comes in bursts.

 private:
  enum class Phase { New, Opening, Open, Running, Leaving };

  struct Output {
    std::string name;
    std::unique_ptr<Committer> committer;
  };

  struct Sample {
    int64_t step_ns = 0, chore_ns = 0, steps = 0, io_ns = 0, burst_ns = 0, pauses = 0;
  };

  Sample read_meters() const;
  uint64_t lineage_of(const std::string& name) const override;
  void add_committer(std::string name, std::unique_ptr<Committer> committer) override;

  template <typename Errand>
  auto start_errand(Errand errand);
  template <typename T>
  std::optional<T> finish(std::optional<Pending<T>>& errand);
  void build(Snapshot state, int64_t from);
  void start_writing();

  Site site_;
  Blueprint blueprint_;
  Crew crew_;
  std::vector<Output> outputs_;  // They outlive the sinks.
  mutable Job job_;
  LayerChains chains_;

  Phase phase_ = Phase::New;
  bool was_released_ = false;
  bool has_failed_in_errand_ = false;
  Sample last_sample_;
  int64_t epoch_ = 0;
  bool hands_over_ = false;
  int64_t busy_since_ns_;
  std::optional<Pending<bool>> opening_;
  std::optional<Pending<Stored>> writing_;
  std::optional<Pending<bool>> committing_;
  std::optional<Stored> stored_;
  std::vector<std::string> files_;
};

}  // namespace weir
