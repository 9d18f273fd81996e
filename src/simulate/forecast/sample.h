#pragma once

#include <functional>
#include <vector>

#include "engine/job.h"
#include "engine/memory_limit.h"
#include "engine/sampling.h"
#include "simulate/forecast/rest_log.h"

namespace weir::forecast {

// A job to measure, and where. All that it refers to outlives the samples.
struct Subject {
  const Plan& plan;
  const RunEnvironment& environment;
  const MemoryLimit& memory;
  size_t workers = 1;
  size_t batch_rows = 4096;
};

// What a job used between two moments.
struct Usage {
  struct Step {
    double rows_in = 0;
    double rows_out = 0;
    double fired_rows = 0;
    double windows = 0;
    double cpu = 0;  // By its meter, on workers. The next two are parts of it.
    double firing_cpu = 0;
    double chore_cpu = 0;
    double aside_cpu = 0;   // On other threads.
    double event_time = 0;  // By which a source's watermark has moved.
    double state_bytes = 0;
  };

  Usage& add(const Usage& other, double times);

  double seconds = 0;
  double rows_read = 0;
  double working_cpu = 0;  // All but the next, and what steps have spent aside.
  double resting_cpu = 0;
  std::vector<Step> steps;  // By operator.
};

// An input that ends early is read again by a new job, and the usages are added up.
struct Sample {
  double rate() const { return steady.rows_read / steady.seconds; }
  // Of the time in which workers had work, that in which other programs had their cores.
  double taken_share() const;
  // A little is always taken.
  bool was_crowded() const { return taken_share() > 0.15; }

  Usage steady;  // Without the start, if it ran long enough, and without the end.
  Usage whole;
  Usage second_half;  // Of the steady part.
  std::vector<double> peak_state_bytes;
  std::vector<bool> has_ended;  // For each source: by itself.
  Jitter jitter;
  // How long the same work took at each look, beside the mean. A shared machine has slow spells.
  std::vector<double> tempo;
  size_t runs = 0;
};

struct SampleRequest {
  double seconds = 1;  // From the first rows.
  // For how long open windows may then fire, to show what that costs.
  double flush_seconds = 0;
  std::function<std::optional<SamplePace>(const PlanNode& source)> pace_of;
  Sampling::Spy spy = {};
};

// Runs the job on real threads, and writes nothing that lasts. Throws what it fails with, and
// RunError if no rows come.
Sample take_sample(const Subject& subject, const SampleRequest& request);

}  // namespace weir::forecast
