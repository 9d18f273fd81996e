#include <chrono>
#include <fstream>
#include <future>
#include <sstream>
#include <stdexcept>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "bench/kafka_broker.h"
#include "bench/kafka_topic.h"
#include "bench/probe/parts.h"
#include "bench/race/peer.h"
#include "bench/weir_process.h"
#include "bench/ysb_feed.h"
#include "bench/ysb_queries.h"

namespace weir::bench {
namespace {

using Json = nlohmann::json;

// Flink works off a backlog first, so that its compiler has settled when the probe begins.
constexpr int64_t kBacklogMs = 300'000;
constexpr int64_t kWarmUpSeconds = 90;

class Engine {
 public:
  Engine(const Settings& settings, std::string name, const std::vector<std::string>& command)
      : settings_(settings),
        name_(std::move(name)),
        base_(settings.folder + "/" + name_),
        process_(command, base_ + ".errors", base_ + ".rows") {}

  Json probe(int64_t seconds, int64_t rate) const {
    if (process_.has_ended())
      throw std::runtime_error(name_ + " has ended\n" + content_of(base_ + ".errors"));
    const std::string kept = fmt::format(
        "{}/{}-{}", settings_.output.empty() ? settings_.folder : settings_.output, name_, rate);
    std::string output;
    run_program(
        {probe_program(settings_), "--pid", std::to_string(process_.id()), "--seconds",
         std::to_string(seconds), "--json", "--flame", kept + ".svg", "--folded", kept + ".folded"},
        base_ + ".probe", [&](std::string_view line) { output.append(line) += '\n'; });
    std::ofstream(kept + ".json") << output;
    return Json::parse(output);
  }

  // Every window that ended well before now must be there, and be right.
  void check(const ysb::Load& load) const {
    const int64_t elapsed_ms = wall_clock_us() / 1000 - load.start_ms;
    std::map<std::string, int64_t> due = ysb::windowed_rows(load, elapsed_ms);
    const std::string rows = content_of(base_ + ".rows");
    std::istringstream lines(rows.substr(0, rows.rfind('\n') + 1));
    for (std::string line; std::getline(lines, line);) {
      if (due.erase(line) == 0)
        throw std::runtime_error(fmt::format("{} gave the wrong row {}", name_, line));
    }
    for (const auto& [row, end_ms] : due) {
      if (end_ms + 5'000 < load.start_ms + elapsed_ms)
        throw std::runtime_error(fmt::format("{} did not give {}", name_, row));
    }
  }

 private:
  const Settings& settings_;
  std::string name_;
  std::string base_;
  Background process_;
};

void add_rows(Sheet& sheet, const std::string& engine, const Json& profile, int64_t rate) {
  const double events = profile.at("seconds").get<double>() * static_cast<double>(rate);
  const auto figure = [](const Json& value) {
    return value.is_null() ? Sheet::Cell() : value.get<double>();
  };
  const auto add = [&](const std::string& name, const Json& part) {
    const Json& margin = part.at("share_margin");
    sheet.rows.push_back({engine, name, 100 * part.at("share").get<double>(),
                          margin.is_null() ? Sheet::Cell() : 100 * margin.get<double>(),
                          1e6 * part.at("cpu_seconds").get<double>() / events,
                          figure(part.at("cpu_ns_per_byte")),
                          figure(part.at("instructions_per_byte"))});
  };
  for (const Json& side : profile.at("sides")) {
    add(side.at("name"), side);
    for (const Json& operation : profile.at("operations")) {
      if (operation.at("side") == side.at("name"))
        add("  " + operation.at("name").get<std::string>(), operation);
    }
  }
  sheet.note +=
      fmt::format("{}{}: {:.3f} cores, {} samples", sheet.note.empty() ? "" : "\n", engine,
                  profile.at("cpu_seconds").get<double>() / profile.at("seconds").get<double>(),
                  profile.at("samples").get<int64_t>());
  if (!profile.at("bytes").is_null())
    sheet.note += fmt::format(", {:.0f} bytes consumed an event",
                              profile.at("bytes").at("total").get<double>() / events);
  for (const Json& gap : profile.at("not_measured"))
    sheet.note += "\n  not measured: " + gap.at("what").get<std::string>();
}

// Both read the same topic at the same time, with the same script.
Sheet probe_both(const Settings& settings, const std::string& broker, int64_t rate,
                 Report& report) {
  KafkaTopic topic(broker, 1);
  const ysb::Load load{wall_clock_us() / 1000 - kBacklogMs, rate, false};
  const Query query = ysb::windowed_query(load);
  const std::string options = topic.source_options();
  const std::string path = settings.folder + "/ysb.sql";
  std::ofstream(path) << script(ysb::make_tables(load, options, settings.folder), query, kPrint);
  const Engine flink(settings, "flink",
                     {peer_program(), "flink", "--goal", "probe", "threads=1",
                      "folder=" + settings.folder, "script=" + path});
  const Engine weir(settings, "weir", {settings.weir, "run", "--quiet", "--threads", "1", path});
  // If it fails, the checks do.
  const std::jthread feeder([&](const std::stop_token& stop) {
    try {
      ysb::feed(topic, load, stop);
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "{}\n", error.what());
    }
  });
  std::this_thread::sleep_for(std::chrono::seconds(kWarmUpSeconds));
  const int64_t seconds = settings.seconds.value_or(60);
  std::future<Json> of_weir =
      std::async(std::launch::async, [&] { return weir.probe(seconds, rate); });
  const Json profiles[] = {flink.probe(seconds, rate), of_weir.get()};
  flink.check(load);
  weir.check(load);
  Sheet sheet{fmt::format("The Yahoo benchmark through Kafka, at {} events a second for {} s", rate,
                          seconds),
              {"engine", "operation", "percent", "margin", "us an event", "ns a byte",
               "instructions a byte"}};
  add_rows(sheet, "Flink", profiles[0], rate);
  add_rows(sheet, "Weir", profiles[1], rate);
  report.figures.push_back(
      {fmt::format("Flink's CPU over Weir's, at {} a second", rate),
       profiles[0].at("cpu_seconds").get<double>() / profiles[1].at("cpu_seconds").get<double>()});
  return sheet;
}

}  // namespace

void probe_ysb(const Settings& settings, Report& report) {
  const std::string messages = settings.folder + "/messages.txt";
  try {
    run_program({peer_program(), "flink", "--fetch"}, messages, [](std::string_view) {});
  } catch (const std::runtime_error&) {
    throw std::runtime_error("cannot fetch Flink\n" + content_of(messages));
  }
  if (!settings.output.empty()) std::filesystem::create_directories(settings.output);
  std::optional<KafkaBroker> broker;
  if (settings.kafka.empty()) broker.emplace(settings.folder);
  for (const int64_t rate : {2'000, 4'000})
    report.sheets.push_back(
        probe_both(settings, broker ? broker->address() : settings.kafka, rate, report));
}

}  // namespace weir::bench
