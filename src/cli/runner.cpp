#include "cli/runner.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/hash.h"
#include "base/io_error.h"
#include "base/local_storage.h"
#include "base/secrets.h"
#include "base/text.h"
#include "cli/signals.h"
#include "cli/supervise.h"
#include "connectors/file/unpack.h"
#include "engine/describe_file.h"
#include "engine/explain.h"
#include "engine/preflight.h"
#include "engine/script_state.h"
#include "formats/saved/western_text.h"
#include "plan/state_growth.h"
#include "sql/limits.h"

namespace weir {
namespace {

std::string read_script_file(const std::string& path, Storage& storage) {
  const std::unique_ptr<InputStream> stream = Unpacking().unpack(storage.open_stream(path));
  std::string text;
  std::vector<char> block(64 << 10);
  while (text.size() <= kLongestScriptBytes) {
    const std::optional<size_t> count = stream->read(block, -1);
    if (count == 0) return text;
    text.append(block.data(), count.value_or(0));
  }
  throw RunError(fmt::format("the script {} is longer than 16 MB", quote(path)),
                 "put data in a file of its own, and read that as a table");
}

size_t count_printing_sinks(const Plan& plan) {
  return std::ranges::count_if(plan.sinks, [](const PlanPtr& node) {
    const auto& table = std::get<SinkNode>(node->step).table;
    return !table || connector_of(*table).writes_standard_output();
  });
}

bool output_file_has_content() {
  struct stat status{};
  return fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

bool is_updating_select(const Plan& plan) {
  const PlanNode& sink = *plan.sinks[0];
  return !std::get<SinkNode>(sink.step).table && sink.inputs[0]->updates;
}

}  // namespace

Runner::Runner(const Arguments& arguments, Terminal& terminal)
    : arguments_(arguments),
      terminal_(terminal),
      storage_(make_local_storage()),
      environment_{*storage_, terminal,
                   [&terminal](const std::string& message) {
                     terminal.tell(fmt::format("warning: {}\n", hide_secrets(message)));
                   }},
      memory_(choose_memory_limit(arguments.memory_bytes,
                                  find_memory_bounds(*storage_, arguments.threads))) {
  environment_.run_id = random_number();
  if (!memory_.warning.empty()) environment_.warn(memory_.warning);
}

std::shared_ptr<const Script> saved_script(const std::string& name, std::string_view text,
                                           Terminal& terminal) {
  const std::optional<std::string> converted = from_western(text);
  if (converted) {
    terminal.tell(fmt::format("warning: the script {} is not UTF-8, and is read as Windows-1252\n",
                              printable(quote(name))));
    text = *converted;
  }
  // A string may span lines.
  std::string with_newlines;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!text.substr(at).starts_with("\r\n")) with_newlines += text[at];
  }
  return std::make_shared<Script>(Script{name, std::move(with_newlines)});
}

std::shared_ptr<const Script> read_script(const std::string& path, Storage& storage,
                                          Terminal& terminal) {
  return before_start({}, [&] {
    const std::string text =
        while_doing("read", path, [&] { return read_script_file(path, storage); });
    return saved_script(path == "-" ? "standard input" : path, text, terminal);
  });
}

std::shared_ptr<const Script> Runner::read_script(const std::string& path) {
  return weir::read_script(path, *storage_, terminal_);
}

FileDescriber Runner::file_describer() {
  return describer_of_files(*storage_, [this](const std::string& text) { notify(text); });
}

void Runner::notify(std::string_view notice) {
  terminal_.tell(fmt::format("notice: {}\n", printable(hide_secrets(notice))));
}

void Runner::check(const CompiledScript& script) const {
  if (!explains() || arguments_.analyze) check_inputs(script, environment_);
}

ExitStatus Runner::run(const CompiledScript& script) {
  reports_.clear();
  for (const std::string& notice : script.notices) notify(notice);
  if (script.checkpoint_interval_ms && !arguments_.state_path &&
      arguments_.command == Arguments::Command::Run) {
    notify("no checkpoints are taken, although the script sets their interval: add --state DIR");
  }
  ScriptState state(script,
                    {arguments_.state_path, arguments_.savepoint_path,
                     arguments_.checkpoint_every_ms, arguments_.dropped_states},
                    environment_, [this](const std::string& text) { notify(text); });
  for (const CompiledScript::Job& job : script.jobs) {
    const Ending ending = run_job(job, state.of(job));
    if (ending == Ending::Finished && !was_interrupted()) continue;
    if (&job != &script.jobs.back()) environment_.warn("the rest of the script was not run");
    return ending == Ending::Failed ? kFailed : kDone;
  }
  return kDone;
}

Runner::Ending Runner::run_job(const CompiledScript::Job& job, Resumption* resumption) {
  if (job.is_listing && explains()) return Ending::Finished;
  if (!job.text.empty() && arguments_.format == ResultFormat::Table) return print(job.text);
  for (const std::string& warning : growth_warnings(job.plan)) environment_.warn(warning);
  if (job.explain_only || (explains() && !arguments_.analyze)) return describe(job.plan);
  return execute(resumption ? resumption->plan : job.plan, arguments_.quiet || job.is_listing,
                 resumption);
}

Runner::Ending Runner::describe(const Plan& plan) {
  Scheduler scheduler(arguments_.threads, clock_);
  const Job job(plan, scheduler, environment_, {.mode = JobOptions::Mode::Describe});
  return print_operators(reports_.emplace_back(job), false);
}

Runner::Ending Runner::execute(const Plan& plan, bool quiet, Resumption* resumption) {
  const bool resumes = resumption && resumption->from.number > 0;
  environment_.continues_output = resumes && output_file_has_content();
  const bool final_only = arguments_.final_only && !explains();
  std::unique_ptr<LiveTable> live_table;
  if (!final_only && !explains() && is_updating_select(plan) &&
      arguments_.format == ResultFormat::Table && terminal_.can_show_frame()) {
    live_table = std::make_unique<LiveTable>(terminal_, plan.sinks[0]->schema);
  }
  Scheduler scheduler(arguments_.threads, clock_);
  JobOptions options{.mode = explains() ? JobOptions::Mode::Rehearse : JobOptions::Mode::Run,
                     .batch_rows = arguments_.batch_rows,
                     .memory_bytes = memory_.state_bytes,
                     .result_format = arguments_.format,
                     .final_only = final_only || live_table,
                     .watcher = live_table.get(),
                     .resumption = resumption};
  Latencies latencies;
  std::optional<EventCounting> counting;
  if (arguments_.stats_path) options.latencies = &latencies;
  if (arguments_.stats_path || explains()) counting.emplace();
  if (monitor_) monitor_->begin(plan, options);
  Job job(plan, scheduler, environment_, options);
  const int64_t start_ns = clock_.steady_ns();
  if (resumes && !quiet) notify(describe_start(*resumption));
  const size_t printing = count_printing_sinks(plan);
  const JobOutcome outcome =
      supervise(job, scheduler,
                {terminal_, memory_, live_table.get(), printing, plan.sinks.size() - printing,
                 !quiet, monitor_ ? &*monitor_ : nullptr, options.latencies});
  if (monitor_) {
    monitor_->end(job,
                  outcome.failure         ? QueryState::Failed
                  : outcome.stopped_early ? QueryState::Stopped
                                          : QueryState::Finished,
                  outcome.failure ? render_failure(outcome.failure) : "");
  }
  environment_.run_id = mix(environment_.run_id);
  reports_.push_back(outcome.report);

  const bool is_closed =
      explains() && !outcome.failure && print_operators(outcome.report, true) == Ending::Stopped;
  if (explains() && !outcome.failure && !arguments_.dot && !is_closed)
    print(explain_findings(job, start_ns, clock_.steady_ns(), outcome.stopped_early));
  if (outcome.failure) terminal_.tell(render_failure(outcome.failure));
  terminal_.tell(outcome.losses);
  if (!quiet) terminal_.tell(outcome.summary);
  if (outcome.failure) return Ending::Failed;
  return outcome.stopped_early || is_closed ? Ending::Stopped : Ending::Finished;
}

Runner::Ending Runner::print(std::string_view text) {
  return terminal_.print(text) ? Ending::Finished : Ending::Stopped;
}

Runner::Ending Runner::print_operators(const JobReport& report, bool measured) {
  return print(arguments_.dot ? explain_as_dot(report, measured)
                              : explain_as_tree(report, measured));
}

ExitStatus report_errors(Terminal& terminal, const std::function<ExitStatus()>& action) {
  try {
    return action();
  } catch (const SqlError& error) {
    terminal.tell(render(error));
    return kBadUsage;
  } catch (...) {
    terminal.tell(render_failure(std::current_exception()));
    return kFailed;
  }
}

}  // namespace weir
