#include "cli/supervise.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/signals.h"
#include "engine/losses.h"
#include "engine/run_to_end.h"

namespace weir {
namespace {

constexpr int64_t kProgressNs = 250 * kNanosPerMilli;
constexpr int64_t kWarmUpNs = 1'000 * kNanosPerMilli;

std::string totals(const JobReport& report) {
  return fmt::format("{} read, {} written, {} late, {} bad", counted(report.rows_read, "row"),
                     with_commas(report.rows_written), with_commas(report.late_rows),
                     with_commas(report.bad_rows));
}

class Progress {
 public:
  Progress(Terminal& terminal, int64_t start_ns) : terminal_(terminal), shown_ns_(start_ns) {}
  Progress(const Progress&) = delete;
  ~Progress() { terminal_.show_status(""); }

  void update(const Job& job, int64_t now_ns) {
    if (now_ns - shown_ns_ < kProgressNs) return;
    const JobReport report(job);
    const double rate = static_cast<double>(report.rows_read - shown_rows_) * 1e9 /
                        static_cast<double>(now_ns - shown_ns_);
    std::string line =
        fmt::format("{} | {} rows/s", totals(report), with_commas(static_cast<uint64_t>(rate)));
    if (report.watermark != kNoWatermark) line += " | watermark " + format_time(report.watermark);
    terminal_.show_status(was_interrupted() ? "stopping; Ctrl-C again ends it at once" : line);
    shown_ns_ = now_ns;
    shown_rows_ = report.rows_read;
  }

 private:
  Terminal& terminal_;
  int64_t shown_ns_;
  int64_t shown_rows_ = 0;
};

std::string what_is_left(const JobOutcome& outcome) {
  const JobReport& report = outcome.report;
  if (!outcome.stopped_early && !outcome.failure) return "";
  if (report.checkpoints && report.checkpoints->last_number > 0) {
    return fmt::format("; the next run goes on from checkpoint {}",
                       report.checkpoints->last_number);
  }
  const bool has_windows = report.watermark != kNoWatermark;
  return outcome.stopped_early && has_windows ? "; open windows were not written" : "";
}

std::string summarize(const JobOutcome& outcome, int64_t elapsed_ns) {
  std::string_view how = outcome.stopped_early ? "stopped after" : "finished in";
  if (outcome.failure) how = "failed after";
  return fmt::format("{} {:.2f} s: {}{}\n", how, static_cast<double>(elapsed_ns) / 1e9,
                     totals(outcome.report), what_is_left(outcome));
}

// `early` gets the latencies at the end of the warm-up.
std::exception_ptr watch_until_finished(Job& job, Scheduler& scheduler, const Supervision& how,
                                        std::optional<Latencies::Counts>& early) {
  RunControl& control = job.control();
  const Clock& clock = scheduler.clock();
  const int64_t start_ns = clock.steady_ns();
  Progress progress(how.terminal, start_ns);
  return run_to_end(job, scheduler, how.memory, [&] {
    if (how.latencies && !early && clock.steady_ns() - start_ns >= kWarmUpNs)
      early = how.latencies->counts();
    const bool is_unheard = how.printing_sinks > 0 && how.terminal.output_is_closed();
    if (was_interrupted() || is_unheard) control.stop();
    if (was_interrupted_again() || (is_unheard && how.other_sinks == 0)) control.abort();
    if (how.live_table) how.live_table->refresh();
    if (how.monitor) how.monitor->look(job);
    if (how.shows_progress && how.terminal.can_show_status()) {
      progress.update(job, clock.steady_ns());
    }
  });
}

}  // namespace

JobOutcome supervise(Job& job, Scheduler& scheduler, const Supervision& how) {
  const RunControl& control = job.control();
  const Clock& clock = scheduler.clock();
  const int64_t start_ns = clock.steady_ns();
  std::optional<Latencies::Counts> early;
  const std::exception_ptr failure = watch_until_finished(job, scheduler, how, early);
  if (how.live_table) how.live_table->close();
  JobOutcome outcome{JobReport(job), failure};
  if (early)
    std::ranges::transform(how.latencies->counts(), *early, outcome.report.latencies.begin(),
                           std::minus());
  outcome.stopped_early = control.stopping() && !outcome.failure;
  outcome.losses = describe_losses(job);
  outcome.summary = summarize(outcome, clock.steady_ns() - start_ns);
  return outcome;
}

}  // namespace weir
