#pragma once

#include <list>
#include <mutex>

#include "engine/monitor/monitor.h"

namespace weir {

// Shows the jobs of one script as the queries job-1, job-2 and so on. One thread tells it of them.
class RunMonitor final : public Monitor {
 public:
  RunMonitor(const Clock& clock, size_t workers, int64_t memory_bytes)
      : clock_(clock), workers_(workers), memory_bytes_(memory_bytes) {}

  // Adds to the options what the next job must be built with.
  void begin(const Plan& plan, JobOptions& options);
  // Called often while that runs.
  void look(const Job& job);
  // The job may be destroyed afterwards.
  void end(const Job& job, QueryState state, std::string error);

  NodeStatus status() const override;
  std::vector<QueryStatus> queries() const override;
  std::vector<GraphStep> graph() const override;
  QueryStatus query(const std::string& name) const override;
  std::shared_ptr<ResultFeed> results(const std::string& name) const override;

 private:
  struct Watched {
    QueryStatus status;
    std::shared_ptr<ResultFeed> feed;
    Latencies latencies;
    Timeline timeline;
    Gauges gauges;
    int64_t sampled_ns = 0;
    int64_t stored_bytes = 0;
  };

  void sample(const Job& job);
  const Watched& find(const std::string& name) const;

  const Clock& clock_;
  size_t workers_;
  int64_t memory_bytes_;
  mutable std::mutex mutex_;
  std::list<Watched> jobs_;
};

}  // namespace weir
