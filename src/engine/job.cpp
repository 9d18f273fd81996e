#include "engine/job.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "engine/checkpointer.h"
#include "engine/job_builder.h"

namespace weir {

Job::Job(const Plan& plan, Scheduler& scheduler, const RunEnvironment& environment,
         const JobOptions& options)
    : Job(options) {
  open(plan, scheduler, environment, options);
}

Job::Job(const JobOptions& options)
    : budget_(
          options.memory_bytes,
          [this, limit = options.memory_bytes] {
            throw memory_error("the memory limit of " + format_bytes(limit), "raise --memory");
          },
          options.seams ? options.seams->memory : nullptr),
      keeper_(options.seams ? options.seams->keeper : nullptr) {}

void Job::open(const Plan& plan, Scheduler& scheduler, const RunEnvironment& environment,
               const JobOptions& options) {
  Resumption* resumption = options.resumption;
  if (resumption && resumption->store) {
    checkpointer_ = std::make_unique<Checkpointer>(scheduler, control_, *resumption);
    keeper_ = checkpointer_.get();
  }
  JobBuilder(*this, scheduler, environment, options).build(plan);
  if (resumption) resumption->state.clear();
}

Job::~Job() = default;

const CheckpointMeter* Job::checkpoints() const {
  return checkpointer_ ? &checkpointer_->meter() : nullptr;
}

RunError Job::memory_error(std::string_view limit, std::string_view other_fix) const {
  const auto held = [](const JobOperator& one) { return one.meter.state_bytes.get(); };
  const JobOperator& largest = *std::ranges::max_element(operators_, {}, held);
  if (held(largest) == 0) {
    return RunError(fmt::format("{} is reached by rows on their way, not by state", limit),
                    fmt::format("lower --threads or --batch-rows; or {}", other_fix));
  }
  return RunError(fmt::format("{} is reached: the state of {} is {}", limit, largest.name,
                              format_bytes(held(largest))),
                  largest.state_hint.empty()
                      ? std::string(other_fix)
                      : fmt::format("{}; or {}", largest.state_hint, other_fix),
                  {}, largest.span);
}

std::vector<SourceReport> Job::source_reports() const {
  std::vector<SourceReport> reports;
  reports.reserve(sources_.size());
  for (const SourceInput* source : sources_) reports.push_back(source->report());
  return reports;
}

}  // namespace weir
