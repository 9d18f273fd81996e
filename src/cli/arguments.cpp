#include "cli/arguments.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"
#include "engine/job.h"
#include "runtime/worker_threads.h"
#include "weir/version.h"

namespace weir {
namespace {

constexpr size_t kMostBatchRows = 1 << 20;

[[noreturn]] void refuse(std::string message, std::string hint) {
  throw SqlError({}, std::move(message), std::move(hint));
}

// Values are taken as text, so that all errors are in our own words.
struct Words {
  std::optional<std::string> sql;
  std::optional<std::string> threads;
  std::optional<std::string> batch_rows;
  std::optional<std::string> memory;
  std::optional<std::string> data_path;
  std::optional<std::string> checkpoint_every;
  std::optional<std::string> checkpoint;
  std::string format = "table";
};

size_t parse_count(std::string_view option, const std::string& text, size_t most) {
  size_t count = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (status == std::errc() && *end == '\0' && count >= 1 && count <= most) return count;
  refuse(fmt::format("{} is no valid value for {}", quote(text), option),
         fmt::format("give a whole number from 1 to {}", most));
}

ResultFormat parse_format(const std::string& name) {
  const std::vector<std::string> names = {"table", "csv", "jsonl", "changelog"};
  constexpr ResultFormat kFormats[] = {ResultFormat::Table, ResultFormat::Csv,
                                       ResultFormat::JsonLines, ResultFormat::Changelog};
  for (size_t i = 0; i < names.size(); ++i) {
    if (equals_ignoring_case(name, names[i])) return kFormats[i];
  }
  refuse(fmt::format("{} is no valid value for --format", quote(name)), "use " + list_of(names));
}

// "512MB" is in powers of 1,000, as sizes are shown, and "512MiB" in powers of 1,024.
int64_t parse_size(const std::string& text) {
  constexpr double kLeast = 1e3;
  constexpr double kMost = 1e18;
  double size = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), size).ptr;
  const std::string unit = ascii_lower(trim(end));
  const size_t prefix = unit.empty() ? unit.npos : std::string_view("kmgt").find(unit[0]);
  const std::string rest = unit.substr(prefix == unit.npos ? 0 : 1);
  const bool is_binary = prefix != unit.npos && (rest == "i" || rest == "ib");
  if (prefix != unit.npos) size *= std::pow(is_binary ? 1024 : 1000, prefix + 1);
  if ((is_binary || rest.empty() || rest == "b") && size >= kLeast && size <= kMost) {
    return static_cast<int64_t>(size);
  }
  refuse(fmt::format("{} is no valid value for --memory", quote(text)),
         "give a size with its unit, such as 512MB or 1.5GB");
}

int64_t parse_interval(const std::string& text) {
  constexpr std::string_view kOption = "--checkpoint-every";
  OptionReader reader({{std::string(kOption), text}}, {});
  // A bare number would be milliseconds, which nobody means.
  const bool has_unit = text.find_first_not_of("0123456789 ") != std::string::npos;
  const int64_t millis = has_unit ? reader.duration_ms(kOption).value_or(0) : 0;
  if (millis > 0) return millis;
  refuse(fmt::format("{} is no valid value for {}", quote(text), kOption),
         "give a time with its unit, such as 500ms, 10s or 5min");
}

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
  command.add_option("-e,--execute", words.sql, "The script itself, in place of a file")
      ->type_name("SQL");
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
  command
      .add_option("--format", words.format, "How a SELECT prints: table, csv, jsonl or changelog")
      ->type_name("NAME");
  command.add_flag("--final", arguments.final_only,
                   "Print only the last table of a result that updates");
  command.add_flag("-q,--quiet", arguments.quiet, "Show no progress and no summary, only warnings");
}

// In the order of Arguments::Command.
std::vector<CLI::App*> add_commands(CLI::App& app, Arguments& arguments, Words& words) {
  CLI::App* run = app.add_subcommand("run", "Run a script in this process");
  add_script_options(*run, arguments, words);
  add_output_options(*run, arguments, words);
  add_engine_options(*run, words);
  add_state_options(*run, arguments, words);

  CLI::App* explain = app.add_subcommand("explain", "Show a script's operators");
  add_script_options(*explain, arguments, words);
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
  for (CLI::App* command : {run, explain, shell}) add_plugin_option(*command, arguments);
  return {run, explain, describe, shell, add_state_command(app, arguments, words)};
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

void settle_state(Arguments& arguments, const Words& words) {
  if (arguments.command == Arguments::Command::State && !arguments.state_path) {
    refuse("there is no state folder to look at", "give one, as in: weir state job-state");
  }
  if (arguments.state_path == "" || arguments.savepoint_path == "") {
    refuse("a folder's name is empty", "name a folder");
  }
  if (words.checkpoint_every && !arguments.state_path) {
    refuse("there is no folder for the checkpoints", "add --state DIR");
  }
  if (!arguments.dropped_states.empty() && !arguments.state_path && !arguments.savepoint_path) {
    refuse("there is no state to drop from", "add --state DIR");
  }
  if (words.checkpoint_every)
    arguments.checkpoint_every_ms = parse_interval(*words.checkpoint_every);
  if (words.checkpoint) {
    arguments.checkpoint = parse_count("--checkpoint", *words.checkpoint, INT64_MAX);
  }
}

void settle(Arguments& arguments, const Words& words, bool has_app) {
  using enum Arguments::Command;
  if (arguments.command == Describe && !words.data_path) {
    refuse("there is nothing to describe", "give a file, as in: weir describe trades.csv");
  }
  const bool needs_script = !has_app && (arguments.command == Run || arguments.command == Explain);
  if (words.sql ? arguments.script_path.has_value() : needs_script && !arguments.script_path) {
    refuse(words.sql ? "there are two scripts" : "there is no script",
           "give either a file, as in: weir run job.sql, or the SQL itself with -e");
  }
  settle_state(arguments, words);
  arguments.script_text = words.sql.value_or("");
  arguments.data_path = words.data_path.value_or("");
  if (words.memory) arguments.memory_bytes = parse_size(*words.memory);
  arguments.format = parse_format(words.format);
  arguments.threads = words.threads ? parse_count("--threads", *words.threads, kMostWorkers)
                                    : std::min(available_cores(), kMostWorkers);
  arguments.batch_rows = words.batch_rows
                             ? parse_count("--batch-rows", *words.batch_rows, kMostBatchRows)
                             : JobOptions().batch_rows;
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

std::variant<Arguments, ExitStatus> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  Words words;
  CLI::App app("Weir runs Flink-dialect SQL on streams of events.", "weir");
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
    settle(arguments, words, !arguments.plugins.empty());
    return arguments;
  });
}

std::variant<Arguments, ExitStatus> parse_app_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  Words words;
  const std::string path = argv[0];
  CLI::App app("Runs on Weir " WEIR_VERSION ". A script adds its statements to the program's own.",
               path.substr(path.rfind('/') + 1));
  app.allow_extras();
  add_script_options(app, arguments, words);
  add_output_options(app, arguments, words);
  add_engine_options(app, words);
  add_state_options(app, arguments, words);
  const CLI::Option* explain = app.add_flag("--explain")
                                   ->description("Show the operators, and run nothing")
                                   ->excludes("--state", "--from-savepoint");
  return parse(app, argc, argv, [&] {
    if (explain->count() > 0) arguments.command = Arguments::Command::Explain;
    settle(arguments, words, true);
    return arguments;
  });
}

}  // namespace weir
