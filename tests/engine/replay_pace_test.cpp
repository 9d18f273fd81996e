#include <gtest/gtest.h>

#include "base/memory_storage.h"
#include "connectors/catalog.h"
#include "engine/job_report.h"
#include "runtime/simulation.h"
#include "sql/compile.h"

namespace weir {
namespace {

// A million rows a second, on a worker that takes that long for each batch.
std::pair<int64_t, int64_t> batches_and_median_ns(int64_t step_ns) {
  const CompiledScript script = compile_script(
      std::make_shared<Script>(Script{
          "",
          "CREATE TABLE t (price INT) WITH ('connector' = 'trades', 'paced' = 'false',"
          " 'number-of-rows' = '100000', 'source.rows-per-second' = '1000000'); SELECT * FROM t"}),
      builtin_connectors());
  MemoryStorage storage;
  const std::unique_ptr<WritableFile> output = storage.create("output");
  const RunEnvironment environment{storage, *output};
  Simulation simulation(1, 1);
  Latencies latencies;
  int64_t batches = 0;
  Job job(
      script.jobs[0].plan, simulation.scheduler(), environment,
      {.mode = JobOptions::Mode::Rehearse, .latencies = &latencies, .onlooker = [&](const Batch&) {
         ++batches;
         simulation.clock().advance_ns(step_ns);
       }});
  job.start();
  EXPECT_TRUE(simulation.run_until([&] { return job.control().finished(); }, 60'000));
  return {batches, *Latencies::quantile_ns(latencies.counts(), 0.5)};
}

TEST(ReplayPace, LetsRowsGatherThoughMoreAreAlwaysDue) {
  const auto [batches, median_ns] = batches_and_median_ns(5'000);
  EXPECT_LT(batches, 150);
  EXPECT_LT(median_ns, 2 * kNanosPerMilli);
}

TEST(ReplayPace, ShowsABacklogAsLatency) {
  EXPECT_GT(batches_and_median_ns(50 * kNanosPerMilli).second, 400 * kNanosPerMilli);
}

}  // namespace
}  // namespace weir
