// Weir beside other engines, on one machine and with the same input, cores and checks.
#include "bench/race/race.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <system_error>

#include <fmt/format.h>

#include "bench/kafka_broker.h"
#include "bench/race/peer.h"

namespace weir::bench {
namespace {

void require_known(std::string_view option, const std::vector<std::string>& given,
                   const std::vector<std::string_view>& known) {
  for (const std::string& name : given) {
    if (std::ranges::count(known, name) == 0)
      throw std::invalid_argument(fmt::format("{} takes {}", option, fmt::join(known, ", ")));
  }
}

std::string commit_of_sources(const Settings& settings) {
  std::string commit = "unknown";
  try {
    run_program({"git", "-C", std::filesystem::path(peer_program()).parent_path(), "describe",
                 "--always", "--dirty"},
                settings.folder + "/git.txt", [&](std::string_view line) { commit = line; });
  } catch (const std::runtime_error&) {
    log_progress("git does not know the sources' commit");
  }
  return commit;
}

void race_through_kafka(Race& race) {
  const Settings& settings = race.settings;
  if (!settings.has_part("kafka") && !settings.has_part("ysb")) return;
  std::optional<KafkaBroker> broker;
  if (settings.kafka.empty()) broker.emplace(settings.folder);
  const std::string& address = broker ? broker->address() : settings.kafka;
  if (settings.has_part("kafka")) race_trades_through_kafka(race, address);
  if (settings.has_part("ysb")) race_ysb(race, address);
}

void save_json(const Report& report, const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "w"), std::fclose);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  print_json(report, file.get());
}

}  // namespace

std::string Spread::range() const {
  const auto text = [](double value) {
    return fmt::format("{:.{}f}", value, value >= 100 ? 0 : value >= 10 ? 1 : 2);
  };
  return text(values_.front()) + " to " + text(values_.back());
}

void log_progress(const std::string& text) { fmt::print(stderr, "{}\n", text); }

Report run_race(const Settings& settings) {
  require_known("--part", settings.parts,
                {"kafka", "generator", "ysb", "nexmark", "file", "layouts", "keys"});
  require_known("--engine", settings.engines, {"weir", "flink", "jet", "spark", "duckdb"});
  if (!settings.output.empty()) std::filesystem::create_directories(settings.output);
  Race race{settings};
  race.report.workload = "race";
  race.report.method = "Weir at commit " + commit_of_sources(settings);
  if (settings.has_part("file")) race_file(race);
  if (settings.has_part("layouts")) race_layouts(race);
  if (settings.has_part("keys")) race_keys(race);
  if (settings.has_part("nexmark")) race_nexmark(race);
  if (settings.has_part("generator")) race_trades_from_generators(race);
  race_through_kafka(race);

  for (const auto& [engine, version] : race.entries.versions())
    race.report.method += ", " + version;
  race.report.method +=
      fmt::format("; medians of {}{}", race.runs(), settings.quick ? "; a smoke test" : "");
  if (!settings.output.empty()) save_json(race.report, settings.output + "/race.json");
  return std::move(race.report);
}

}  // namespace weir::bench
