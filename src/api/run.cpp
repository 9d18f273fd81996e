#include "weir/run.h"

#include <unistd.h>

#include <cstdio>
#include <mutex>

#include <fmt/core.h>

#include "api/as_failure.h"
#include "base/digest.h"
#include "base/hash.h"
#include "base/local_storage.h"
#include "base/secrets.h"
#include "base/text.h"
#include "connectors/catalog.h"
#include "engine/describe_file.h"
#include "engine/job_report.h"
#include "engine/losses.h"
#include "engine/preflight.h"
#include "engine/run_to_end.h"
#include "engine/script_state.h"
#include "plan/state_growth.h"
#include "runtime/worker_threads.h"

namespace weir {
namespace {

class StandardOutput final : public WritableFile {
 public:
  void append(std::string_view bytes) override {
    const std::lock_guard lock(mutex_);
    file_->append(bytes);
  }
  void sync() override {}

 private:
  std::unique_ptr<WritableFile> file_ = borrow_descriptor(STDOUT_FILENO);
  std::mutex mutex_;
};

template <typename T>
std::optional<T> unless_blank(const T& value) {
  return value == T() ? std::nullopt : std::optional(value);
}

size_t check(const RunOptions& options) {
  if (options.threads > kMostWorkers || options.memory_bytes < 0 ||
      options.checkpoint_every < Duration()) {
    throw SqlError({}, "an option of run() is out of range",
                   fmt::format("none can be negative, and there may be {} threads", kMostWorkers));
  }
  if (options.checkpoint_every > Duration() && options.state.empty()) {
    throw SqlError({}, "there is no folder for the checkpoints", "set RunOptions::state");
  }
  return options.threads > 0 ? options.threads : std::min(available_cores(), kMostWorkers);
}

class EmbeddedRun {
 public:
  explicit EmbeddedRun(const RunOptions& options)
      : options_(options),
        threads_(check(options)),
        storage_(make_local_storage()),
        environment_{*storage_, output_,
                     [this](const std::string& text) { tell("warning", text); }},
        memory_(choose_memory_limit(unless_blank(options.memory_bytes),
                                    find_memory_bounds(*storage_, threads_))) {
    environment_.run_id = random_number();
    if (!memory_.warning.empty()) environment_.warn(memory_.warning);
  }

  RunReport run(const App& app) && {
    const auto notify = [this](const std::string& text) { tell("notice", printable(text)); };
    const CompiledScript script =
        compile_script(std::make_shared<Script>(), builtin_connectors(),
                       describer_of_files(*storage_, notify), detail::graph_of(app));
    if (script.jobs.empty()) {
      throw SqlError({}, "the app has nothing to run", "give it a sink, an INSERT or a SELECT");
    }
    check_inputs(script, environment_);
    for (const std::string& notice : script.notices) notify(notice);
    ScriptState state(script,
                      {unless_blank(options_.state), unless_blank(options_.from_savepoint),
                       unless_blank(options_.checkpoint_every.count()), options_.drop_state},
                      environment_, notify);
    for (const CompiledScript::Job& job : script.jobs) {
      if (job.explain_only) throw SqlError({}, "run() takes no EXPLAIN", "use run_main()");
    }
    for (const CompiledScript::Job& job : script.jobs) {
      if (!report_.was_stopped) execute(job, state.of(job));
    }
    return std::move(report_);
  }

 private:
  void execute(const CompiledScript::Job& compiled, Resumption* resumption) {
    for (const std::string& warning : growth_warnings(compiled.plan)) environment_.warn(warning);
    Scheduler scheduler(threads_, clock_);
    Job job(resumption ? resumption->plan : compiled.plan, scheduler, environment_,
            {.memory_bytes = memory_.state_bytes, .resumption = resumption});
    const std::stop_callback on_stop(options_.stop, [&] { job.control().stop(); });
    const std::exception_ptr failure = run_to_end(job, scheduler, memory_, [] {});
    if (const std::string losses = describe_losses(job); !losses.empty()) tell(losses);
    if (failure) std::rethrow_exception(failure);
    report_.was_stopped = job.control().stopping();
    add_to_report(JobReport(job));
    environment_.run_id = mix(environment_.run_id);
  }

  void add_to_report(const JobReport& job) {
    for (const JobReport::Operator& step : job.operators) {
      report_.operators.push_back({step.name, step.details, step.rows_in, step.rows_out,
                                   step.shed_rows, step.instances_created, step.instances_left,
                                   step.cpu_ns, step.state_bytes});
    }
    report_.late_rows += job.late_rows;
    report_.bad_rows += job.bad_rows;
    report_.shed_rows += job.shed_rows;
    if (!job.checkpoints) return;
    report_.checkpoints += job.checkpoints->count;
  }

  void tell(std::string_view kind, std::string_view text) const {
    tell(fmt::format("{}: {}\n", kind, hide_secrets(text)));
  }
  void tell(const std::string& lines) const {
    options_.tell ? options_.tell(lines) : void(std::fputs(lines.c_str(), stderr));
  }

  const RunOptions& options_;
  size_t threads_;
  SystemClock clock_;
  StandardOutput output_;
  std::unique_ptr<Storage> storage_;
  RunEnvironment environment_;
  MemoryLimit memory_;
  RunReport report_;
};

}  // namespace

RunReport run(const App& app, const RunOptions& options) {
  return as_failure([&] { return EmbeddedRun(options).run(app); });
}

}  // namespace weir
