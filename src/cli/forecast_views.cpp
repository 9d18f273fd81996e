#include "cli/forecast_views.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "simulate/plots.h"

namespace weir {
namespace {

using forecast::Bottleneck;
using forecast::Forecast;
using forecast::Stage;
using Json = nlohmann::ordered_json;

constexpr double kNoticeableSkew = 0.05;

std::string name_with_line(const Stage& stage) {
  return printable(stage.line == 0 ? stage.name
                                   : fmt::format("{} [line {}]", stage.name, stage.line));
}

std::string bytes_in_words(double bytes) {
  return format_bytes(static_cast<uint64_t>(std::min(bytes, 0x1p63)));
}

// To three digits, with no exponent.
std::string plain(double value) {
  return fmt::format(
      "{:.{}f}", value,
      std::clamp(2 - static_cast<int>(std::floor(std::log10(std::max(value, 1e-4)))), 0, 4));
}

std::string time_in_words(double seconds) {
  return seconds < 10 ? plain(1e3 * seconds) + " ms" : plain(seconds) + " s";
}

std::string memory_in_words(const Forecast& at) {
  double growth = 0;
  for (const Forecast::Part& part : at.parts) growth += part.state_growth;
  const std::string memory = bytes_in_words(at.memory_bytes);
  return growth > 0 ? fmt::format("{} after an hour, and then growing by {} an hour", memory,
                                  bytes_in_words(3'600 * growth))
                    : memory;
}

// One key is all that an operator without keys has.
bool is_skewed(const Stage& stage) {
  return stage.keys.hottest_share() >= kNoticeableSkew && stage.keys.distinct_in(1e6) > 1;
}

std::string explain_bottleneck(const Prediction& prediction) {
  const Bottleneck& found = prediction.forecast.capacity.bottleneck;
  const Stage& stage = prediction.model.pipeline.stages[found.stage];
  switch (found.kind) {
    case Bottleneck::Kind::AllWorkers: return "takes the most, and all cores fill up";
    case Bottleneck::Kind::OneNode: return "takes the most of one node, while others have room";
    case Bottleneck::Kind::OwnThreads:
      return "fills its own thread, which more workers cannot help";
    case Bottleneck::Kind::Link: return "has its input fill a node's link";
    case Bottleneck::Kind::Outside:
      return "waits for something outside Weir, while workers are idle";
    case Bottleneck::Kind::OneWorker: break;
  }
  if (stage.inputs.empty()) return "fills the one worker that hands its rows on in order";
  if (stage.place != Stage::Place::ByKey || stage.keys.distinct_in(1e6) <= 1)
    return "fills one worker, while others have room";
  return fmt::format("fills one worker, which gets {:.0f}% of its rows",
                     100 * std::ranges::max(stage.keys.shares(prediction.machines.workers())));
}

// Empty if one instance will do.
std::string advice_for(const Stage& stage, const Forecast::Part& part) {
  if (part.indivisible_cores <= forecast::kComfortableLoad)
    return part.instances > 1 ? fmt::format("needs {} workers", part.instances) : "";
  if (is_skewed(stage)) {
    return fmt::format(
        "needs {:.2f} cores for its hottest key alone, which more workers cannot share: use a "
        "finer key",
        part.indivisible_cores);
  }
  return fmt::format("needs {:.2f} cores on one thread: {}", part.indivisible_cores,
                     stage.inputs.empty() ? "split the input among several tables or nodes"
                     : stage.keys.rows_by_group.empty() ? "reduce its input"
                                                        : "give it a key, or reduce its input");
}

std::string describe_machines(const forecast::Machines& machines) {
  const std::string threads = counted(machines.threads, "thread");
  return machines.nodes == 1 ? threads : fmt::format("{} nodes of {}", machines.nodes, threads);
}

std::string summary_of(const Prediction& prediction) {
  const Forecast& at = prediction.forecast;
  const double load = at.rate / at.capacity.rate;
  std::string text = fmt::format("At {} rows/s on {}, it {}.\n\n", short_number(at.rate),
                                 describe_machines(prediction.machines),
                                 load >= 1                           ? "falls behind"
                                 : load > forecast::kComfortableLoad ? "barely keeps up"
                                                                     : "keeps up");
  const auto add = [&](std::string_view name, const std::string& value) {
    text += fmt::format("  {:<14}{}\n", name, value);
  };
  add("cores", plain(at.cores));
  add("memory", memory_in_words(at));
  add("highest rate", fmt::format("{} rows/s; this is {}% of it", short_number(at.capacity.rate),
                                  load < 0.01 ? "under 1" : fmt::format("{:.0f}", 100 * load)));
  add("latency", at.p99
                     ? fmt::format("p50 {}, p99 {}", time_in_words(*at.p50), time_in_words(*at.p99))
                 : load >= 1 ? "grows without end"
                             : "unknown, since the sample had no results");
  add("bottleneck", name_with_line(prediction.model.pipeline.stages[at.capacity.bottleneck.stage]) +
                        " " + explain_bottleneck(prediction));
  add("threads",
      prediction.threads_needed
          ? fmt::format("{}{} would stay under 80% of the highest rate", *prediction.threads_needed,
                        prediction.machines.nodes > 1 ? " on each node" : "")
          : "no number stays under 80% of the highest rate");
  const char* heading = "replicate";
  for (size_t i = 0; i < at.parts.size(); ++i) {
    const Stage& stage = prediction.model.pipeline.stages[i];
    const std::string advice = advice_for(stage, at.parts[i]);
    if (!advice.empty()) add(std::exchange(heading, ""), name_with_line(stage) + " " + advice);
  }
  if (*heading) add(heading, "nothing: each operator fits on one worker");
  return text;
}

std::string table_of(const Prediction& prediction) {
  const std::vector<Stage>& stages = prediction.model.pipeline.stages;
  size_t width = 20;
  for (const Stage& stage : stages) width = std::max(width, character_count(name_with_line(stage)));
  std::string text =
      fmt::format("  {:<{}} {:>8} {:>8} {:>9}\n", "operator", width, "rows/s", "cores", "state");
  for (size_t i = 0; i < stages.size(); ++i) {
    const Forecast::Part& part = prediction.forecast.parts[i];
    std::string line = fmt::format("  {:<{}} {:>8} {:>8.4f} {:>9}", name_with_line(stages[i]),
                                   width, short_number(part.rows_per_second), part.cores,
                                   part.state_bytes >= 1 ? bytes_in_words(part.state_bytes) : "");
    if (part.state_growth > 0)
      line +=
          fmt::format("  still growing, by {} an hour", bytes_in_words(3'600 * part.state_growth));
    if (is_skewed(stages[i]))
      line +=
          fmt::format("  one key has {:.0f}% of the rows", 100 * stages[i].keys.hottest_share());
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text + fmt::format("  {:<{}} {:>8} {:>8.4f}\n", "waking and waiting", width, "",
                            prediction.forecast.resting_cores);
}

Json in_ms(const std::optional<double>& seconds) { return seconds ? Json(1e3 * *seconds) : Json(); }

std::vector<Plot> plots_by_rate(const Prediction& prediction) {
  const char* const x_name = "rows a second";
  Plot cores{"Cores", x_name, {{"cores"}}};
  Plot latency{"Latency, ms", x_name, {{"p50"}, {"p99"}}, true};
  Plot memory{"Memory, bytes", x_name, {{"memory"}}};
  for (const double load : {0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95}) {
    const Forecast at = make_forecast(prediction.model, prediction.machines,
                                      load * prediction.forecast.capacity.rate);
    cores.lines[0].points.emplace_back(at.rate, at.cores);
    memory.lines[0].points.emplace_back(at.rate, at.memory_bytes);
    if (!at.p99) continue;
    latency.lines[0].points.emplace_back(at.rate, 1e3 * *at.p50);
    latency.lines[1].points.emplace_back(at.rate, 1e3 * *at.p99);
  }
  return {cores, latency, memory};
}

Plot plot_by_threads(const Prediction& prediction) {
  Plot plot{
      "Highest rate, rows a second", "threads on each node", {{"highest rate"}, {"asked for"}}};
  const size_t most =
      std::max<size_t>({16, prediction.machines.threads, prediction.threads_needed.value_or(0)});
  for (size_t threads = 1; threads <= most; threads += std::max<size_t>(threads / 3, 1)) {
    plot.lines[0].points.emplace_back(
        threads, find_capacity(prediction.model, with_threads(prediction.machines, threads)).rate);
    plot.lines[1].points.emplace_back(threads, prediction.forecast.rate);
  }
  return plot;
}

}  // namespace

std::string prediction_as_text(const Prediction& prediction) {
  return summary_of(prediction) + "\n" + table_of(prediction);
}

std::string prediction_as_json(const Prediction& prediction) {
  const Forecast& at = prediction.forecast;
  const std::vector<Stage>& stages = prediction.model.pipeline.stages;
  Json operators = Json::array(), replicate = Json::array();
  for (size_t i = 0; i < stages.size(); ++i) {
    const Forecast::Part& part = at.parts[i];
    const bool has_keys =
        stages[i].keys.distinct_in(1e6) > 1 && !stages[i].keys.rows_by_group.empty();
    operators.push_back(
        {{"name", stages[i].name},
         {"line", stages[i].line},
         {"rows_per_second", part.rows_per_second},
         {"cores", part.cores},
         {"state_bytes", std::round(part.state_bytes)},
         {"state_bytes_per_hour", std::round(3'600 * part.state_growth)},
         {"hottest_key_share", has_keys ? Json(stages[i].keys.hottest_share()) : Json()}});
    if (const std::string advice = advice_for(stages[i], part); !advice.empty())
      replicate.push_back({{"name", stages[i].name},
                           {"line", stages[i].line},
                           {"instances", part.instances},
                           {"advice", advice}});
  }
  const Stage& bottleneck = stages[at.capacity.bottleneck.stage];
  const Json json = {
      {"rate", at.rate},
      {"threads", prediction.machines.threads},
      {"nodes", prediction.machines.nodes},
      {"keeps_up", at.rate < at.capacity.rate},
      {"cores", at.cores},
      {"memory_bytes", std::round(at.memory_bytes)},
      {"max_rate", at.capacity.rate},
      {"p50_ms", in_ms(at.p50)},
      {"p99_ms", in_ms(at.p99)},
      {"bottleneck", bottleneck.name},
      {"bottleneck_line", bottleneck.line},
      {"bottleneck_reason", explain_bottleneck(prediction)},
      {"threads_needed", prediction.threads_needed ? Json(*prediction.threads_needed) : Json()},
      {"replicate", replicate},
      {"operators", operators},
      {"notices", prediction.model.caveats}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string prediction_as_page(const Prediction& prediction, const std::string& job_name) {
  std::string text = prediction_as_text(prediction);
  for (const std::string& caveat : prediction.model.caveats) text += "\nNotice: " + caveat;
  std::vector<Plot> plots = plots_by_rate(prediction);
  plots.push_back(plot_by_threads(prediction));
  return page_of_plots("Forecast for " + job_name, {{"", text, {}}, {"What if", "", plots}});
}

}  // namespace weir
