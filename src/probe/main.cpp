#include <csignal>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include "base/file_limit.h"
#include "base/io_error.h"
#include "base/output_file.h"
#include "base/text.h"
#include "probe/command.h"
#include "probe/embedded.h"
#include "probe/proc_files.h"
#include "probe/recorder.h"
#include "probe/views.h"
#include "weir/version.h"

namespace weir::probe {
namespace {

volatile std::sig_atomic_t was_interrupted = 0;

struct Options {
  Recording recording;
  std::vector<std::string> command;
  std::vector<std::string> rule_paths;
  std::optional<std::string> engine, rules_to_print, folded_path, flame_path;
  bool as_json = false;
  bool avoids_bpf = false;
};

void declare(CLI::App& app, Options& options) {
  constexpr double kYear = 365.0 * 24 * 3'600;
  Recording& recording = options.recording;
  const auto option = [&](const char* name, auto& value, const char* type, const char* help) {
    return app.add_option(name, value, help)->type_name(type)->allow_extra_args(false);
  };
  const auto from = [](double least, double most) {
    return [=](const std::string& text) {
      const double value = std::strtod(text.c_str(), nullptr);
      return value >= least && value <= most
                 ? ""
                 : fmt::format("give a number from {} to {}", least, most);
    };
  };
  app.set_version_flag("--version", "weir-probe " WEIR_VERSION);
  app.footer("In place of --pid, `-- COMMAND...` starts a program and measures that.");
  option("-p,--pid", recording.root, "PID", "The process to measure, with all that descend from it")
      ->check(from(1, INT32_MAX));
  option("-s,--seconds", recording.seconds, "S",
         "For how long; by default until it ends, or Ctrl-C")
      ->check(from(0.001, kYear));
  option("--delay", recording.delay_seconds, "S", "Wait this long first")->check(from(0, kYear));
  option("--frequency", recording.frequency, "HZ", "Samples in a second of CPU; by default 999")
      ->check(from(1, 10'000));
  option("--rules", options.rule_paths, "FILE", "Rules of your own, which go before the engine's");
  option("--engine", options.engine, "NAME", "Use these rules: weir, flink, jet, spark or jvm");
  option("--print-rules", options.rules_to_print, "NAME",
         "Print one of those, and measure nothing");
  app.add_flag("--json", options.as_json, "Print JSON in place of the table");
  option("--folded", options.folded_path, "FILE", "Also write folded stacks");
  option("--flame", options.flame_path, "FILE", "Also write a flame graph, as SVG");
  app.add_flag("--no-bpf", options.avoids_bpf, "Use perf_event_open, as it does without root");
}

std::optional<OutputFile> output_at(const std::optional<std::string>& path,
                                    const Options& options) {
  if (!path) return std::nullopt;
  std::error_code unknown;
  for (const std::string& rules : options.rule_paths) {
    if (std::filesystem::equivalent(*path, rules, unknown))
      throw SqlError({}, "that would write over the rules in " + quote(rules), "name another file");
  }
  return OutputFile(*path);
}

Rules read_rules(const std::string& path) {
  std::ifstream file(path);
  std::string text(1 << 20, '\0');
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  if (file.eof() && !file.bad()) return {path, text};
  if (file)
    throw SqlError({}, quote(path) + " is too long for a file of rules",
                   "they may take up to 1 MB");
  const RunError error = io_error("read", path, std::system_error(errno, std::generic_category()));
  throw SqlError({}, error.message, error.hint);
}

void check_target(Options& options) {
  pid_t& root = options.recording.root;
  if (options.command.empty() == (root == 0))
    throw SqlError({},
                   root == 0 ? "there is nothing to measure" : "there are two things to measure",
                   "give either --pid PID, or a program after --");
  if (root == 0) return;
  const std::optional<ProcessStatus> status = status_of(root);
  if (!status || status->is_zombie)
    throw SqlError({}, fmt::format("there is no process {}", root),
                   "`pgrep -a NAME` lists those of a name");
  // A thread stands for its process.
  const std::string process(proc_field(read_proc_file(root, "status"), "Tgid"));
  if (!process.empty()) root = std::stoi(process);
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw io_error("write", "standard output", std::system_error(errno, std::generic_category()));
}

void measure(Options& options) {
  check_target(options);
  if (options.engine) shipped_rules_for(*options.engine);
  std::vector<Rules> rules;
  std::ranges::transform(options.rule_paths, std::back_inserter(rules), read_rules);
  const auto folded = output_at(options.folded_path, options),
             flame = output_at(options.flame_path, options);
  Recording& recording = options.recording;
  std::optional<Command> command;
  if (!options.command.empty()) {
    recording.root = command.emplace(options.command).id();
    recording.release = [&] { command->release(); };
  } else if (!recording.seconds) {
    std::fputs("measuring until the process ends, or Ctrl-C\n", stderr);
  }
  raise_open_file_limit();  // Each thread may take a descriptor for each processor.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { was_interrupted = 1; });
  recording.is_interrupted = [] { return was_interrupted != 0; };
  recording.may_use_bpf = !options.avoids_bpf;

  Profile profile = record(recording);
  std::vector<pid_t> running;
  for (const Profile::Member& process : profile.processes) {
    if (process.is_running) running.push_back(process.id);
  }
  const std::optional<std::string> failure = command ? command->finish(running) : std::nullopt;
  const Attribution attribution = attribute(profile, rules, options.engine);
  if (attribution.samples == 0 && profile.method != "none")
    profile.gaps.push_back(
        {"operations: no sample fell on it", "measure for longer, while it has work"});
  print(options.as_json ? as_json(profile, attribution) : as_table(profile, attribution));
  if (folded) folded->write(as_folded_stacks(profile));
  if (flame) flame->write(as_flame_graph(profile, attribution));
  if (failure && !was_interrupted) throw RunError(*failure);
}

int run(std::span<char*> words) {
  Options options;
  CLI::App app(
      "Measures what a running stream processor spends its CPU on, for each byte that it consumes.",
      "weir-probe");
  declare(app, options);
  const auto divider = std::ranges::find(words, std::string_view("--"));
  if (divider != words.end()) options.command.assign(divider + 1, words.end());
  try {
    app.parse(static_cast<int>(divider - words.begin()), words.data());
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw SqlError({}, error.what(), "see: weir-probe --help");
  }
  if (!options.rules_to_print) {
    measure(options);
    return 0;
  }
  const std::string name = shipped_rules_for(*options.rules_to_print).name();
  print(std::ranges::find(shipped_rules(), name, &RuleText::name)->text);
  return 0;
}

}  // namespace
}  // namespace weir::probe

int main(int argc, char** argv) {
  try {
    return weir::probe::run(std::span(argv, argc));
  } catch (const weir::SqlError& error) {
    std::fputs(weir::render(error).c_str(), stderr);
    return 2;
  } catch (...) {
    std::fputs(weir::render_failure(std::current_exception()).c_str(), stderr);
    return 1;
  }
}
