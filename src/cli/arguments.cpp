#include "cli/arguments.h"

#include <algorithm>
#include <cstdio>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/command_help.h"
#include "cli/option_values.h"
#include "cli/settle_arguments.h"
#include "weir/version.h"

namespace weir {
namespace {

void add_state_options(CLI::App& command, Arguments& arguments, Words& words) {
  command
      .add_option("--state", arguments.state_path,
                  "Keep checkpoints in this folder, and go on from the last one")
      ->type_name("DIR");
  command.add_option("--checkpoint-every", words.checkpoint_every, "How often; by default 10s")
      ->type_name("TIME");
  command
      .add_option("--from-savepoint", arguments.savepoint_path,
                  "Start from a copy that 'weir state' has made")
      ->type_name("DIR");
  command
      .add_option("--drop-state", arguments.dropped_states,
                  "Do without a saved state that no longer fits the script")
      ->allow_extra_args(false)
      ->type_name("NAME");
}

CLI::App* add_state_command(CLI::App& app, Arguments& arguments, Words& words) {
  CLI::App* state = app.add_subcommand("state", "List checkpoints, or copy one as a savepoint");
  state->add_option("folder", arguments.state_path, "A state folder or a savepoint")
      ->type_name("DIR");
  state->add_option("--savepoint", arguments.savepoint_path, "Copy a checkpoint to this new folder")
      ->type_name("DIR");
  state->add_option("--checkpoint", words.checkpoint, "Which one; by default the newest")
      ->type_name("N");
  state->add_flag("--json", arguments.json, "List them as JSON");
  return state;
}

void add_script_options(CLI::App& command, Arguments& arguments, Words& words) {
  command
      .add_option("script", arguments.script_path, "The SQL script; - reads it from standard input")
      ->type_name("FILE");
  command.add_option("-e", words.sql, "The script itself, in place of a file")->type_name("SQL");
}

void add_run_options(CLI::App& command, Arguments& arguments, Words& words) {
  add_script_options(command, arguments, words);
  command.add_flag("--no-share", arguments.no_share,
                   "Run each statement by itself, though they could share work");
  command
      .add_option("--stats", arguments.stats_path, "At exit, write every operator's meter as JSON")
      ->type_name("FILE");
}

void add_engine_options(CLI::App& command, Words& words) {
  command.add_option("--threads", words.threads, "Workers; by default one per core")
      ->type_name("N");
  command.add_option("--batch-rows", words.batch_rows, "The most rows in a batch")->type_name("N");
  command
      .add_option("--memory", words.memory,
                  "The most state, such as 512MB; by default a share of what is free")
      ->type_name("SIZE");
}

void add_plugin_option(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--plugin", arguments.plugins, "Load elements and functions from this library")
      ->allow_extra_args(false)
      ->type_name("LIB");
}

void add_output_options(CLI::App& command, Arguments& arguments, Words& words) {
  command.add_option("--format", words.format, "How a SELECT prints; by default as a table")
      ->type_name("table|csv|jsonl|changelog");
  command.add_flag("--final", arguments.final_only,
                   "Print only the last table of a result that updates");
  command.add_flag("-q,--quiet", arguments.quiet, "Show no progress and no summary, only warnings");
}

void add_token_option(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--token-file", arguments.token_path,
                  "Has the node's token; by default that is WEIR_TOKEN")
      ->type_name("FILE");
}

void add_forecast_options(CLI::App& command, Arguments& arguments, Words& words) {
  const auto option = [&](const char* name, auto& value, const char* type, const char* help) {
    command.add_option(name, value, help)->type_name(type);
  };
  add_script_options(command, arguments, words);
  option("--rate", words.rate, "N", "Rows a second, over all its sources, such as 250k or 2M");
  add_engine_options(command, words);
  option("--nodes", words.nodes, "N", "What if it ran on this many, with --threads each");
  option("--link-delay-ms", words.link_delay, "N", "One way between nodes; by default 0.2");
  option("--link-gbits", words.link_speed, "N", "Each node's gigabits a second; by default 10");
  option("--sample", words.sample, "TIME", "How long to measure; by default 4s");
  option("--html", arguments.plots_path, "FILE", "Also write a page of plots");
  command.add_flag("--json", arguments.json, "Print the forecast as JSON");
}

CLI::App* add_serve_command(CLI::App& app, Arguments& arguments, Words& words) {
  CLI::App* serve = app.add_subcommand("serve", "Run a node, which queries are submitted to");
  const auto option = [&](const char* name, auto& value, const char* type, const char* help) {
    return serve->add_option(name, value, help)->type_name(type)->allow_extra_args(false);
  };
  option("--state", arguments.state_path, "DIR",
         "Keep tables, queries and checkpoints in this folder; in a cluster, a shared one or "
         "s3://...");
  option("--http", arguments.http_address, "HOST:PORT",
         "Where to listen; by default 127.0.0.1:8470");
  option("--files", arguments.files_path, "DIR", "The only folder that queries may read and write");
  option("--checkpoint-every", words.checkpoint_every, "TIME", "How often; by default 10s");
  add_engine_options(*serve, words);
  option("--quota", words.quota, "SIZE",
         "How far a query may lag behind shared work; by default 64MiB");
  serve->add_flag("--no-share", arguments.no_share, "Share no work between queries");
  serve->add_flag("--no-admission", arguments.no_admission,
                  "Take every query, whatever becomes of the targets");
  add_plugin_option(*serve, arguments);
  add_token_option(*serve, arguments);
  CLI::Option* certificate = option("--tls-cert", arguments.certificate_path, "FILE",
                                    "Serve HTTPS with this PEM certificate");
  certificate->needs(
      option("--tls-key", arguments.key_path, "FILE", "And this key")->needs(certificate));
  option("--allow-host", arguments.host_names, "NAME", "A name that clients may call the node by");
  option("--allow-env", arguments.variables, "NAME", "A variable that queries may read as ${NAME}");
  CLI::Option* zookeeper =
      option("--zookeeper", arguments.zookeeper, "HOST:PORT,...", "Be a member of a cluster");
  for (CLI::Option* detail :
       {option("--cluster", arguments.cluster, "NAME", "Which one; by default weir"),
        option("--listen", arguments.listen_address, "HOST:PORT",
               "Where other nodes reach it; by default any free port on 127.0.0.1"),
        option("--advertise", arguments.advertised, "HOST[:PORT]", "What they dial, if not that"),
        option("--zookeeper-timeout", words.zookeeper_timeout, "TIME",
               "After how long a silent node is lost; by default 6s"),
        option("--link-tls", words.link_tls, "on|off",
               "Encrypt between nodes; by default on unless --listen is loopback")})
    detail->needs(zookeeper);
  return serve;
}

std::vector<CLI::App*> add_client_commands(CLI::App& app, Arguments& arguments, Words& words) {
  CLI::App* submit = app.add_subcommand("submit", "Have a node run a script");
  add_script_options(*submit, arguments, words);
  submit->add_option("--name", arguments.query_name, "The query's; by default the file's")
      ->type_name("NAME");
  submit->add_option("--latency", words.latency, "Its p99 target, such as 50ms")->type_name("TIME");
  submit->add_option("--nodes", words.nodes, "In a cluster, run it on at most this many")
      ->type_name("N");
  submit->add_flag("--replace", arguments.replace,
                   "Take over from the query of that name, with its state");
  submit
      ->add_option("--drop-state", arguments.dropped_states,
                   "Do without a saved state that no longer fits")
      ->allow_extra_args(false)
      ->type_name("NAME");
  submit->add_flag("--dry-run", arguments.dry_run, "Give the verdict, and change nothing");
  CLI::App* list = app.add_subcommand("ls", "List a node's queries, or show one");
  list->add_flag("--tables", arguments.tables, "List its tables and views instead");
  list->add_flag("--nodes", arguments.nodes, "List its cluster's nodes instead")
      ->excludes("--tables");
  CLI::App* cancel = app.add_subcommand("cancel", "End a query, and drop its state");
  CLI::App* stop = app.add_subcommand("stop", "End a query, and keep its state");
  CLI::App* resume = app.add_subcommand("resume", "Go on with a query that has stopped or failed");
  CLI::App* top = app.add_subcommand("top", "Watch each query's latency and CPU");
  CLI::App* watch =
      app.add_subcommand("watch", "Print a query's results as they come, as JSON lines");
  CLI::App* drain =
      app.add_subcommand("drain", "Move all work off a node of a cluster, while it runs");
  drain
      ->add_option("node", arguments.node_name,
                   "As `weir ls --nodes` names it; by default the one that is asked")
      ->type_name("NODE");
  drain->add_flag("--undo", arguments.undo, "Let it take work again");
  for (CLI::App* command : {list, cancel, stop, resume, watch}) {
    command->add_option("name", arguments.query_name, "The query")
        ->type_name("NAME")
        ->required(command != list);
  }
  for (CLI::App* command : {submit, list, resume})
    command->add_flag("--json", arguments.json, "Print the node's answer as JSON");
  std::vector<CLI::App*> all = {submit, list, cancel, stop, resume, top, watch, drain};
  for (CLI::App* command : all) {
    command
        ->add_option("--server", arguments.server_url,
                     "The node; by default WEIR_SERVER, or http://127.0.0.1:8470")
        ->type_name("URL");
    add_token_option(*command, arguments);
    command->add_option("--ca", arguments.authority_path, "Trust this PEM certificate for HTTPS")
        ->type_name("FILE");
  }
  return all;
}

// In the order of Arguments::Command.
std::vector<CLI::App*> add_commands(CLI::App& app, Arguments& arguments, Words& words) {
  CLI::App* run = app.add_subcommand("run", "Run a script in this process");
  add_run_options(*run, arguments, words);
  add_output_options(*run, arguments, words);
  add_engine_options(*run, words);
  add_state_options(*run, arguments, words);
  run->add_option("--http", arguments.http_address,
                  "Serve a console there; port 0 takes any that is free")
      ->type_name("HOST:PORT");
  add_token_option(*run, arguments);

  CLI::App* explain = app.add_subcommand("explain", "Show a script's operators");
  add_run_options(*explain, arguments, words);
  explain->add_flag("--analyze", arguments.analyze,
                    "Run it without writing, and show each one's cost");
  explain->add_flag("--dot", arguments.dot, "Print a graph for Graphviz");
  add_engine_options(*explain, words);

  CLI::App* describe = app.add_subcommand("describe", "Infer a CREATE TABLE from CSV or JSON data");
  describe
      ->add_option("data", words.data_path, "A file, folder or quoted glob; - is standard input")
      ->type_name("PATH");

  CLI::App* shell = app.add_subcommand("shell", "Run statements as they are typed");
  shell->add_option("script", arguments.script_path, "A script to run first")->type_name("FILE");
  add_output_options(*shell, arguments, words);
  add_engine_options(*shell, words);

  CLI::App* state = add_state_command(app, arguments, words);
  CLI::App* predict =
      app.add_subcommand("predict", "Measure a job, and say what it needs at a rate");
  add_forecast_options(*predict, arguments, words);
  for (CLI::App* command : {run, explain, shell, predict}) add_plugin_option(*command, arguments);
  std::vector<CLI::App*> all = {
      run, explain, describe, shell, state, predict, add_serve_command(app, arguments, words)};
  std::ranges::copy(add_client_commands(app, arguments, words), std::back_inserter(all));
  app.footer(examples_text("") + "\n\nMore: weir COMMAND --help, and man weir");
  for (CLI::App* command : all) command->footer(examples_text(command->get_name()));
  return all;
}

// How it is typed: "weir run".
std::string name_of(const CLI::App& command) {
  const CLI::App* parent = command.get_parent();
  return (parent ? parent->get_name() + " " : "") + command.get_name();
}

void refuse_extras(const CLI::App& app) {
  const std::vector<std::string> extras = app.remaining();
  if (extras.empty()) return;
  const std::string& word = extras[0];
  const bool is_option = word.starts_with('-');
  const bool at_top = !app.get_subcommands({}).empty();
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) names.push_back(option->get_name());
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());

  std::string hint = did_you_mean(word.substr(0, word.find('=')), names);
  if (at_top && word.ends_with(".sql")) hint = "run it with: weir run " + word;
  if (!is_option && app.get_name() == "describe") hint = "put a glob in quotes: 'logs/*.csv'";
  if (hint.empty()) hint = fmt::format("see: {} --help", name_of(app));
  if (!is_option && !at_top) refuse(fmt::format("{} is one argument too many", quote(word)), hint);
  refuse(fmt::format("there is no {} {}", is_option ? "option" : "command", quote(word)), hint);
}

// `finish` looks at what was parsed.
template <typename Finish>
std::variant<Arguments, ExitStatus> parse(CLI::App& app, int argc, const char* const* argv,
                                          Finish finish) {
  try {
    app.parse(argc, argv);
    refuse_extras(app);
    return finish();
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kDone;
  } catch (const CLI::ParseError& error) {
    const CLI::App& command = app.get_subcommands().empty() ? app : *app.get_subcommands()[0];
    std::fputs(render(SqlError({}, error.what(), "see: " + name_of(command) + " --help")).c_str(),
               stderr);
  } catch (const SqlError& error) {
    std::fputs(render(error).c_str(), stderr);
  }
  return kBadUsage;
}

}  // namespace

std::variant<Arguments, ExitStatus> parse_arguments(int argc, const char* const* argv,
                                                    bool has_app) {
  Arguments arguments;
  Words words;
  CLI::App app(std::string(kWeirSummary), "weir");
  app.set_version_flag("--version", "weir " WEIR_VERSION);
  app.allow_extras();
  app.require_subcommand(0, 1);
  const std::vector<CLI::App*> commands = add_commands(app, arguments, words);
  return parse(app, argc, argv, [&]() -> std::variant<Arguments, ExitStatus> {
    const auto chosen = std::ranges::find(commands, true, &CLI::App::parsed);
    if (chosen == commands.end()) {
      std::fputs(app.help().c_str(), stderr);
      return kBadUsage;
    }
    refuse_extras(**chosen);
    arguments.command = static_cast<Arguments::Command>(chosen - commands.begin());
    if (has_app && !arguments.plugins.empty())
      refuse("a program with elements of its own takes no plugin",
             "make those a plugin too, and use `weir serve`");
    settle_arguments(arguments, words, has_app || !arguments.plugins.empty());
    return arguments;
  });
}

std::vector<CommandHelp> describe_commands() {
  Arguments arguments;
  Words words;
  CLI::App app;
  std::vector<CommandHelp> commands;
  for (const CLI::App* command : add_commands(app, arguments, words)) {
    CommandHelp& help =
        commands.emplace_back(CommandHelp{command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) {
      OptionHelp described{.value = option->get_expected_min() > 0 ? option->get_type_name() : "",
                           .description = option->get_description()};
      for (const std::string& name : option->get_snames()) described.names.push_back("-" + name);
      for (const std::string& name : option->get_lnames()) described.names.push_back("--" + name);
      help.options.push_back(std::move(described));
    }
  }
  return commands;
}

std::variant<Arguments, ExitStatus> parse_app_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  Words words;
  const std::string path = argv[0];
  CLI::App app("Runs on Weir " WEIR_VERSION
               ". A script adds its statements to the program's own. With `serve` first, it is a "
               "node that has them; with `predict` first, it says what it needs at a rate.",
               path.substr(path.rfind('/') + 1));
  app.allow_extras();
  add_run_options(app, arguments, words);
  add_output_options(app, arguments, words);
  add_engine_options(app, words);
  add_state_options(app, arguments, words);
  const CLI::Option* explain = app.add_flag("--explain")
                                   ->description("Show the operators, and run nothing")
                                   ->excludes("--state", "--from-savepoint");
  return parse(app, argc, argv, [&] {
    if (explain->count() > 0) arguments.command = Arguments::Command::Explain;
    settle_arguments(arguments, words, true);
    return arguments;
  });
}

}  // namespace weir
