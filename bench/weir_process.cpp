#include "bench/weir_process.h"

#include <unistd.h>

#include <filesystem>
#include <stdexcept>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace weir::bench {
namespace {

WeirRun read_stats(const std::string& path, const Cost& cost) {
  const nlohmann::json stats = nlohmann::json::parse(content_of(path));
  if (stats.at("late_rows") != 0 || stats.at("bad_rows") != 0) {
    throw std::runtime_error("rows were dropped");
  }
  WeirRun run{cost, stats.at("rows_written")};
  if (const auto found = stats.find("checkpoints"); found != stats.end()) {
    run.checkpoints = {found->at("count"), found->at("bytes"), found->at("longest_freeze_ns"),
                       found->at("longest_duration_ns")};
  }
  return run;
}

}  // namespace

WeirRun run_weir(const Settings& settings, const std::string& script, int threads,
                 const LineHandler& on_line, const WeirOptions& options) {
  const std::string stats = fmt::format("{}/stats-{}.json", settings.folder, gettid());
  const std::string messages = fmt::format("{}/messages-{}.txt", settings.folder, gettid());
  const std::string state = fmt::format("{}/state-{}", settings.folder, gettid());
  std::vector<std::string> command = {
      settings.weir, "run", "--quiet", "--threads", std::to_string(threads),
      "--stats",     stats, "-e",      script};
  if (!options.checkpoint_every.empty()) {
    command.insert(command.end(),
                   {"--state", state, "--checkpoint-every", options.checkpoint_every});
  }
  std::filesystem::remove_all(state);
  try {
    return read_stats(stats, run_program(command, messages, on_line, options.most_seconds));
  } catch (const TimedOut&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}\n{}", error.what(), content_of(messages)));
  }
}

}  // namespace weir::bench
