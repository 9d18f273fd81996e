#include <map>
#include <stdexcept>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "bench/input_file.h"
#include "bench/probe/parts.h"
#include "bench/trade_data.h"
#include "bench/weir_process.h"
#include "bench/ysb_queries.h"

namespace weir::bench {
namespace {

using Json = nlohmann::json;

struct FileJob {
  std::string name;
  std::string script;
  double bytes;  // Of all that it reads.
};

std::vector<FileJob> file_jobs(const Settings& settings) {
  const int links = settings.quick ? 4 : 20;
  const ysb::Load load{kStartMs, 10'000, false};
  const std::string trades = settings.folder + "/trades.json",
                    events = settings.folder + "/events.json";
  if (!std::filesystem::exists(trades)) {
    write_trades(trades, 2'000'000);
    write_input(events, 500'000, [&](FILE* file, int64_t i) { ysb::write_event(file, load, i); });
    for (const std::string& file : {trades, events}) link_many_times(file, links);
  }
  const auto size_of = [](const std::string& path) {
    return static_cast<double>(std::filesystem::file_size(path));
  };
  const std::string tables =
      ysb::make_tables(load, ysb::from_file(events + ".links"), settings.folder);
  const auto yahoo = [&](const Query& query) {
    return FileJob{"ysb " + query.name, script(tables, query, kBlackhole),
                   links * size_of(events) + size_of(settings.folder + "/ads.csv")};
  };
  const std::string hop = fmt::format(
      "{}\nCREATE TABLE results (ticker STRING, n BIGINT) WITH ({});\n"
      "INSERT INTO results SELECT LOWER(ticker), COUNT(*) FROM {} GROUP BY window_start, "
      "window_end, LOWER(ticker)",
      trades_table(fmt::format("'connector' = 'filesystem', 'format' = 'json', 'path' = '{}.links'",
                               trades)),
      kBlackhole, windows_of(kShortHop));
  return {{"trades hop", hop, links * size_of(trades)},
          yahoo(ysb::updating_query(load)),
          yahoo(ysb::windowed_query(load))};
}

struct ProbedRun {
  Json stats;
  Json profile;
};

ProbedRun run_job(const Settings& settings, const FileJob& job, int threads, bool is_probed) {
  const std::string stats = settings.folder + "/stats.json",
                    messages = settings.folder + "/messages.txt";
  std::vector<std::string> command = {
      settings.weir, "run", "--quiet", "--threads", std::to_string(threads),
      "--stats",     stats, "-e",      job.script};
  if (is_probed) command.insert(command.begin(), {probe_program(settings), "--json", "--"});
  std::string output;
  try {
    run_program(command, messages, [&](std::string_view line) { output += line; });
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}\n{}", error.what(), content_of(messages)));
  }
  return {Json::parse(content_of(stats)), is_probed ? Json::parse(output) : Json()};
}

// Stacks tell kinds of operator apart, and not two of a kind.
std::string kind_of(const std::string& name) {
  const std::string kind = name.substr(0, name.find_first_of("(:"));
  return kind.ends_with("Join") && kind != "LookupJoin" ? "Join" : kind;
}

}  // namespace

void compare_with_meters(const Settings& settings, Report& report) {
  Sheet sheet{"Shares of Weir's CPU time, in percent",
              {"job", "threads", "operator", "meters", "probe", "difference"}};
  double worst_share = 0;
  std::optional<double> worst_bytes;
  for (const FileJob& job : file_jobs(settings)) {
    for (const int threads : {1, 2}) {
      const auto [stats, profile] = run_job(settings, job, threads, true);
      std::map<std::string, std::pair<double, double>> shares;
      for (const Json& step : stats.at("operators"))
        shares[kind_of(step.at("name"))].first +=
            step.at("cpu_ns").get<double>() / 1e7 / profile.at("cpu_seconds").get<double>();
      for (const Json& operation : profile.at("operations")) {
        const std::string kind = kind_of(operation.at("name"));
        if (shares.contains(kind) || operation.at("side") == "application")
          shares[kind].second += 100 * operation.at("share").get<double>();
      }
      for (const auto& [kind, both] : shares) {
        worst_share = std::max(worst_share, std::abs(both.second - both.first));
        sheet.rows.push_back(
            {job.name, int64_t{threads}, kind, both.first, both.second, both.second - both.first});
      }
      if (profile.at("bytes").is_null()) continue;
      worst_bytes =
          std::max(worst_bytes.value_or(0),
                   100 * std::abs(profile.at("bytes").at("total").get<double>() / job.bytes - 1));
    }
  }
  if (!worst_bytes) sheet.note = "Bytes were not counted, which takes root.";
  report.sheets.push_back(sheet);
  report.figures.push_back({"worst difference in a share, points", worst_share, 5});
  if (worst_bytes)
    report.figures.push_back({"worst difference from the input's bytes, percent", *worst_bytes, 2});
}

// By Weir's own clock, which leaves out the probe's start and its report.
void measure_probe_overhead(const Settings& settings, Report& report) {
  const FileJob job = file_jobs(settings)[0];
  for (const int threads : {1, 2}) {
    std::vector<double> ratios(settings.quick ? 3 : 15);
    for (size_t round = 0; round < ratios.size(); ++round) {
      double wall_ns[2];
      for (const bool is_probed : {round % 2 == 0, round % 2 != 0})
        wall_ns[is_probed] = run_job(settings, job, threads, is_probed).stats.at("wall_ns");
      ratios[round] = wall_ns[1] / wall_ns[0];
    }
    std::ranges::sort(ratios);
    report.figures.push_back(
        {fmt::format("percent slower, {} thread(s), median of {} pairs", threads, ratios.size()),
         100 * (ratios[ratios.size() / 2] - 1), 3});
  }
}

}  // namespace weir::bench
