#include "cli/predict.h"

#include <mutex>
#include <set>

#include <fmt/core.h>

#include "base/output_file.h"
#include "base/secrets.h"
#include "base/text.h"
#include "cli/forecast_views.h"
#include "cli/option_values.h"
#include "simulate/forecast/fit.h"

namespace weir {
namespace {

const Plan& only_plan(const CompiledScript& script) {
  std::vector<const Plan*> plans;
  for (const CompiledScript::Job& job : script.jobs) {
    if (!job.explain_only && !job.is_listing) plans.push_back(&job.plan);
  }
  if (plans.empty()) refuse("the script has no SELECT or INSERT to measure", "add one");
  if (plans.size() > 1) {
    throw SqlError(plans[1]->sinks[0]->span, "a forecast is for one job, and this is a second",
                   "keep one SELECT; or make them all INSERTs, which run together");
  }
  return *plans[0];
}

}  // namespace

ExitStatus run_predict(const Arguments& arguments, Terminal& terminal, const Runner& runner,
                       const CompiledScript& script) {
  const Plan& plan = only_plan(script);
  std::optional<OutputFile> page;
  if (arguments.plots_path) page.emplace(*arguments.plots_path);
  const forecast::Machines machines =
      forecast::with_threads({.nodes = arguments.forecast_nodes,
                              .link_delay = arguments.link_delay_ms / 1e3,
                              .link_bytes_per_second = arguments.link_gbits * 1e9 / 8},
                             arguments.threads);
  // A job has the same operators for any number of workers above one.
  const size_t workers = std::min(machines.workers(), std::max<size_t>(available_cores(), 2));
  const double seconds = static_cast<double>(arguments.sample_ms) / 1e3;
  // Each warning would come once for every sample.
  RunEnvironment environment = runner.environment();
  std::mutex mutex;
  std::set<std::string> warnings;
  environment.warn = [&](const std::string& message) {
    const std::lock_guard lock(mutex);
    if (warnings.insert(message).second) runner.environment().warn(message);
  };
  if (terminal.can_show_status())
    terminal.show_status(fmt::format("measuring for {}", format_duration(arguments.sample_ms)));
  const forecast::Model model =
      forecast::measure({plan, environment, runner.memory(), workers, arguments.batch_rows},
                        arguments.rate, seconds, machines.nodes > 1);
  if (terminal.can_show_status()) terminal.show_status("");

  Prediction prediction{model, machines, make_forecast(model, machines, arguments.rate),
                        threads_needed(model, machines, arguments.rate)};
  if (arguments.rate >= prediction.forecast.capacity.rate &&
      prediction.threads_needed <= machines.threads)
    prediction.threads_needed.reset();
  terminal.print(arguments.json ? prediction_as_json(prediction) : prediction_as_text(prediction));
  for (const std::string& caveat : model.caveats)
    terminal.tell(fmt::format("notice: {}\n", printable(hide_secrets(caveat))));
  if (page) page->write(prediction_as_page(prediction, arguments.script_path.value_or("a job")));
  return kDone;
}

}  // namespace weir
