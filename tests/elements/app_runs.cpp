#include "tests/elements/app_runs.h"

namespace weir {

Lines simulate(const App& app, const std::string& sql, uint64_t seed) {
  try {
    MemoryStorage storage;
    CheckpointedJob job(storage, sql,
                        {.schedule = Schedule::random(seed),
                         .state_path = "",
                         .final_only = true,
                         .app = detail::graph_of(app)});
    EXPECT_TRUE(job.run_to_end());
    return job.failure().empty() ? fold(lines_of(job.output())) : Lines{job.failure()};
  } catch (const Error& error) {
    return {render(error)};
  }
}

}  // namespace weir
