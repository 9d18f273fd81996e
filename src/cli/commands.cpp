#include "cli/commands.h"

#include "api/plugins.h"
#include "base/file_limit.h"
#include "base/local_storage.h"
#include "cli/client_commands.h"
#include "cli/node_client.h"
#include "cli/predict.h"
#include "cli/runner.h"
#include "cli/serve.h"
#include "cli/shell.h"
#include "cli/signals.h"
#include "cli/state_command.h"
#include "cli/stats_file.h"
#include "connectors/catalog.h"
#include "engine/describe_file.h"
#include "plan/optimize.h"
#include "server/http_server.h"
#include "weir/run.h"

namespace weir {
namespace {

// `weir run`, `weir explain` and `weir predict`.
ExitStatus run_script(const Arguments& arguments, Terminal& terminal, const GraphPtr& app) {
  const SystemClock clock;
  const int64_t start_ns = clock.steady_ns();
  Runner runner(arguments, terminal);
  CompiledScript script = compile_script(
      arguments.script_path ? runner.read_script(*arguments.script_path)
                            : std::make_shared<Script>(Script{"-e", arguments.script_text}),
      builtin_connectors(), runner.file_describer(), app);
  for (CompiledScript::Job& job : script.jobs) {
    if (arguments.no_share) job.plan = optimize_apart(job.as_written);
  }
  runner.check(script);
  if (arguments.command == Arguments::Command::Predict)
    return run_predict(arguments, terminal, runner, script);
  std::optional<StatsFile> stats;
  if (arguments.stats_path && arguments.stats_path->ends_with(".sql")) {
    throw SqlError({}, "--stats would write over a script",
                   "name another file: --stats stats.json");
  }
  if (arguments.stats_path) stats.emplace(*arguments.stats_path);
  if (script.jobs.empty()) terminal.tell("notice: the script has no SELECT or INSERT to run\n");

  catch_signals(Insistence::EndsProcess);
  std::optional<HttpServer> console;
  if (arguments.http_address) {
    console.emplace(HttpSettings{*arguments.http_address, token_of(arguments)});
    console->start([&monitor = runner.start_monitor()](const HttpCall& call) {
      return answer(monitor, call);
    });
    terminal.tell("the console is at " + console->url() + "\n");
  }
  const ExitStatus status = runner.run(script);
  if (stats) stats->write(runner.reports(), clock.steady_ns() - start_ns);
  return status;
}

}  // namespace

ExitStatus run_command(const Arguments& arguments, GraphPtr app) {
  raise_open_file_limit();  // A checkpoint is read with all its files open.
  Terminal terminal;
  return report_errors(terminal, [&] {
    if (arguments.command > Arguments::Command::Serve) return run_client(arguments, terminal);
    if (!app) app = app_of(load_plugins(arguments.plugins));
    if (arguments.command == Arguments::Command::Serve) return run_node(arguments, terminal, app);
    if (arguments.command == Arguments::Command::Shell) return run_shell(arguments, terminal, app);
    if (arguments.command == Arguments::Command::State)
      return run_state_command(arguments, terminal);
    if (arguments.command != Arguments::Command::Describe)
      return run_script(arguments, terminal, app);
    terminal.print(describe_file(arguments.data_path, *make_local_storage()));
    return kDone;
  });
}

int run_main(const App& app, int argc, const char* const* argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  const auto parsed = first == "serve" || first == "predict" ? parse_arguments(argc, argv, true)
                                                             : parse_app_arguments(argc, argv);
  const auto* arguments = std::get_if<Arguments>(&parsed);
  return arguments ? run_command(*arguments, detail::graph_of(app))
                   : *std::get_if<ExitStatus>(&parsed);
}

}  // namespace weir
