#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/command_help.h"
#include "formats/result_format.h"

namespace weir {

enum ExitStatus : int { kDone = 0, kFailed = 1, kBadUsage = 2, kRefused = 3 };

struct Arguments {
  enum class Command {
    Run,
    Explain,
    Describe,
    Shell,
    State,
    Predict,
    Serve,
    Submit,
    List,
    Cancel,
    Stop,
    Resume,
    Top,
    Watch,
    Drain
  };

  Command command = Command::Run;
  std::optional<std::string> script_path;
  std::string script_text;  // If there is no path.
  std::string data_path;    // What to describe.
  std::vector<std::string> plugins;

  ResultFormat format = ResultFormat::Table;
  bool final_only = false;
  std::optional<int64_t> memory_bytes;
  size_t threads = 1;
  size_t batch_rows = 0;
  std::optional<std::string> stats_path;
  bool quiet = false;

  std::optional<std::string> state_path;
  std::optional<int64_t> checkpoint_every_ms;
  std::optional<std::string> savepoint_path;  // To start from or, for `weir state`, to make.
  std::vector<std::string> dropped_states;
  std::optional<int64_t> checkpoint;  // The one to show or save, if not the newest.
  bool json = false;

  bool analyze = false;
  bool dot = false;
  bool no_share = false;

  // For a forecast.
  double rate = 0;
  size_t forecast_nodes = 1;
  int64_t sample_ms = 4'000;
  double link_delay_ms = 0.2;
  double link_gbits = 10;
  std::optional<std::string> plots_path;

  // For a node.
  std::optional<std::string> http_address;
  std::optional<std::string> files_path;
  std::optional<std::string> token_path;  // For its clients too.
  std::optional<std::string> certificate_path;
  std::optional<std::string> key_path;
  std::vector<std::string> host_names;
  std::vector<std::string> variables;
  std::optional<int64_t> quota_bytes;
  bool no_admission = false;

  // For a member of a cluster.
  std::optional<std::string> zookeeper;
  std::string cluster = "weir";
  std::string listen_address = "127.0.0.1:0";
  std::optional<std::string> advertised;
  int64_t zookeeper_timeout_ms = 6'000;
  std::optional<bool> link_tls;

  // For its clients.
  std::optional<std::string> server_url;
  std::optional<std::string> authority_path;
  std::string query_name;
  std::optional<int64_t> latency_ms;
  bool replace = false;
  bool dry_run = false;
  bool tables = false;
  size_t most_nodes = 0;
  bool nodes = false;
  std::string node_name;
  bool undo = false;
};

// Gives a status instead if it has printed help, the version or an error.
std::variant<Arguments, ExitStatus> parse_arguments(int argc, const char* const* argv,
                                                    bool has_app = false);
// The same for a program that has an App of its own, and takes the flags of `weir run`.
std::variant<Arguments, ExitStatus> parse_app_arguments(int argc, const char* const* argv);

// Every command of `weir`, as its --help has it.
std::vector<CommandHelp> describe_commands();

}  // namespace weir
