#include "engine/job_report.h"

#include <algorithm>

#include "engine/checkpointer.h"

namespace weir {

JobReport::JobReport(const Job& job) {
  for (const JobOperator& running : job.operators()) {
    const Meter& meter = running.meter;
    Operator& now = operators.emplace_back(Operator{
        running.name, running.details, running.span.line(), running.inputs, running.instances,
        meter.rows_in.get(), meter.rows_out.get(), meter.late_rows.get(), meter.bad_rows.get(),
        meter.cpu_ns(), meter.peak_state_bytes.get(), meter.shed_rows.get(),
        meter.instances_created.get(), meter.instances.get()});
    now.events = meter.events();
    for (const Task* task : running.tasks)
      now.blocked_ns +=
          task->blocked_ns(task->scheduler().clock().steady_ns()) / std::ssize(running.tasks);
    if (running.role == JobOperator::Role::Source) rows_read += now.rows_in;
    if (running.role == JobOperator::Role::Sink) rows_written += now.rows_out;
    late_rows += now.late_rows;
    bad_rows += now.bad_rows;
    shed_rows += now.shed_rows;
    cpu_ns += now.cpu_ns;
    if (const Timestamp own = meter.watermark; own != kNoWatermark) {
      watermark = watermark == kNoWatermark ? own : std::min(watermark, own);
    }
  }
  if (const CheckpointMeter* meter = job.checkpoints()) {
    checkpoints = {meter->count.get(),      meter->last_number.get(),
                   meter->bytes.get(),      meter->work.cpu_ns(),
                   job.longest_freeze_ns(), meter->longest_duration_ns.get()};
  }
}

}  // namespace weir
