#include "cli/settle_arguments.h"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/text.h"
#include "cli/option_values.h"
#include "engine/job.h"
#include "runtime/worker_threads.h"

namespace weir {
namespace {

constexpr size_t kMostBatchRows = 1 << 20;

void settle_state(Arguments& arguments, const Words& words) {
  if (arguments.command == Arguments::Command::State && !arguments.state_path) {
    refuse("there is no state folder to look at", "give one, as in: weir state job-state");
  }
  if (arguments.command == Arguments::Command::Serve && !arguments.state_path) {
    refuse("there is no folder for the node's state",
           "give one, as in: weir serve --state node-state");
  }
  if (arguments.command == Arguments::Command::Run && arguments.no_share &&
      (arguments.state_path || arguments.savepoint_path)) {
    refuse("--no-share would change what checkpoints hold",
           "leave out one of the two; or use weir serve, which takes both");
  }
  if (arguments.state_path == "" || arguments.savepoint_path == "") {
    refuse("a folder's name is empty", "name a folder");
  }
  if (words.checkpoint_every && !arguments.state_path) {
    refuse("there is no folder for the checkpoints", "add --state DIR");
  }
  if (arguments.command != Arguments::Command::Submit && !arguments.dropped_states.empty() &&
      !arguments.state_path && !arguments.savepoint_path) {
    refuse("there is no state to drop from", "add --state DIR");
  }
  if (words.checkpoint_every)
    arguments.checkpoint_every_ms = parse_interval("--checkpoint-every", *words.checkpoint_every);
  if (words.checkpoint) {
    arguments.checkpoint = parse_count("--checkpoint", *words.checkpoint, INT64_MAX);
  }
}

void settle_cluster(Arguments& arguments, const Words& words) {
  const std::string& name = arguments.cluster;
  if (name.empty() || name.size() > 64 || !std::ranges::all_of(name, [](char c) {
        return is_letter_or_digit(c) || c == '-' || c == '_';
      }))
    refuse(quote(name) + " cannot be the name of a cluster",
           "use up to 64 letters, digits, - and _");
  if (arguments.state_path && arguments.state_path->starts_with("s3://") && !arguments.zookeeper) {
    refuse("only a cluster can keep its state in S3, which has no locks",
           "name a folder; or add --zookeeper to `weir serve`, for which one node is enough");
  }
  if (words.link_tls && words.link_tls != "on" && words.link_tls != "off")
    refuse(quote(*words.link_tls) + " is no valid value for --link-tls", "write on or off");
  if (words.link_tls) arguments.link_tls = words.link_tls == "on";
  if (words.nodes) arguments.most_nodes = parse_count("--nodes", *words.nodes, 10'000);
  if (!words.zookeeper_timeout) return;
  const int64_t millis = arguments.zookeeper_timeout_ms =
      parse_interval("--zookeeper-timeout", *words.zookeeper_timeout);
  if (millis < 500 || millis > 10 * kMillisPerMinute)
    refuse("--zookeeper-timeout is out of range", "give from 500ms to 10min");
}

void settle_forecast(Arguments& arguments, const Words& words) {
  if (!words.rate)
    refuse("there is no rate to forecast for", "give rows a second, as in: --rate 250k");
  arguments.rate = parse_amount("--rate", *words.rate, 0.001, 1e10);
  if (words.link_delay)
    arguments.link_delay_ms = parse_amount("--link-delay-ms", *words.link_delay, 0, 10'000);
  if (words.link_speed)
    arguments.link_gbits = parse_amount("--link-gbits", *words.link_speed, 0.001, 10'000);
  if (words.sample) arguments.sample_ms = parse_interval("--sample", *words.sample);
  if (arguments.sample_ms < 200 || arguments.sample_ms > 10 * kMillisPerMinute)
    refuse("--sample is out of range", "give from 200ms to 10min");
  arguments.forecast_nodes = std::max<size_t>(arguments.most_nodes, 1);
  if (arguments.forecast_nodes * arguments.threads > kMostWorkers) {
    refuse(fmt::format("a forecast is for at most {} threads in all", kMostWorkers),
           "lower --nodes or --threads");
  }
  const std::string page = ascii_lower(arguments.plots_path.value_or(".html"));
  std::error_code unknown;
  if (!page.ends_with(".html") && !page.ends_with(".htm") &&
      std::filesystem::is_regular_file(*arguments.plots_path, unknown))
    refuse("--html would write over " + quote(*arguments.plots_path) + ", which is no page",
           "name another file: --html forecast.html");
}

}  // namespace

void settle_arguments(Arguments& arguments, const Words& words, bool has_app) {
  using enum Arguments::Command;
  if (arguments.command == Describe && !words.data_path) {
    refuse("there is nothing to describe", "give a file, as in: weir describe trades.csv");
  }
  const bool needs_script =
      !has_app && (arguments.command == Run || arguments.command == Explain ||
                   arguments.command == Submit || arguments.command == Predict);
  if (words.sql ? arguments.script_path.has_value() : needs_script && !arguments.script_path) {
    refuse(words.sql ? "there are two scripts" : "there is no script",
           "give either a file, as in: weir run job.sql, or the SQL itself with -e");
  }
  settle_state(arguments, words);
  settle_cluster(arguments, words);
  arguments.script_text = words.sql.value_or("");
  arguments.data_path = words.data_path.value_or("");
  if (words.memory) arguments.memory_bytes = parse_size("--memory", *words.memory);
  if (words.quota) arguments.quota_bytes = parse_size("--quota", *words.quota);
  if (words.latency) arguments.latency_ms = parse_interval("--latency", *words.latency);
  arguments.format = parse_format(words.format);
  arguments.threads = words.threads ? parse_count("--threads", *words.threads, kMostWorkers)
                                    : std::min(available_cores(), kMostWorkers);
  arguments.batch_rows = words.batch_rows
                             ? parse_count("--batch-rows", *words.batch_rows, kMostBatchRows)
                             : JobOptions().batch_rows;
  if (arguments.command == Predict) settle_forecast(arguments, words);
}

}  // namespace weir
