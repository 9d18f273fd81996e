#include "bench/report.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace weir::bench {
namespace {

std::vector<double> sorted(const Measurement& measurement, double Cost::* figure) {
  std::vector<double> values;
  values.reserve(measurement.runs.size());
  for (const Cost& run : measurement.runs) values.push_back(run.*figure);
  std::ranges::sort(values);
  return values;
}

std::string processor_name() {
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown processor";
}

double cpu_ns_per_row(const Measurement& measurement) {
  return measurement.median(&Cost::cpu_s) * 1e9 / static_cast<double>(measurement.rows);
}

double rows_per_cpu_s(const Measurement& measurement) { return 1e9 / cpu_ns_per_row(measurement); }

using Json = nlohmann::ordered_json;

constexpr double kPercentiles[] = {50, 90, 99, 99.9, 99.99};

// In milliseconds, with null for what there are too few samples to say.
Json summary(const Histogram& latency) {
  const auto millis = [&](std::optional<int64_t> micros) {
    return micros && latency.count() > 0 ? Json(static_cast<double>(*micros) / 1000) : Json();
  };
  Json json = {{"count", latency.count()},
               {"min", millis(latency.least())},
               {"mean", latency.count() > 0 ? Json(latency.mean() / 1000) : Json()}};
  for (const double percent : kPercentiles) {
    json[fmt::format("p{}", percent)] = millis(latency.percentile(percent));
  }
  json["max"] = millis(latency.most());
  return json;
}

double cores_of(const LiveRun& run) { return run.cost.cpu_s / static_cast<double>(run.seconds); }

void print_live_run(const LiveRun& run) {
  fmt::print("\n{}, {} a second, {} s with {} s of warm-up{}\n", run.name, run.rate, run.seconds,
             run.warm_up_s, run.is_smoke_test ? " (a smoke test)" : "");
  if (run.was_abandoned) return fmt::print("  given up {} ms behind\n", run.backlog_ms);
  const Json rows = {{"computed", summary(run.computed)}, {"visible", summary(run.visible)}};
  fmt::print("  {:<14}", "latency in ms");
  for (const auto& column : rows.front().items()) fmt::print(" {:>8}", column.key());
  for (const auto& row : rows.items()) {
    fmt::print("\n  {:<14}", row.key());
    for (const Json& cell : row.value()) {
      fmt::print(" {:>8}", cell.is_number_float() ? fmt::format("{:.1f}", cell.get<double>())
                           : cell.is_null()       ? "-"
                                                  : cell.dump());
    }
  }
  fmt::print(
      "\n  {}backlog {} ms, {:.1f} CPU s ({:.2f} cores), {:.0f} MB, "
      "{} checkpoints\n",
      run.slope_ms_per_s ? fmt::format("slope {:.2f} ms/s, ", *run.slope_ms_per_s) : "",
      run.backlog_ms, run.cost.cpu_s, cores_of(run), run.cost.peak_mb, run.checkpoints.count);
  if (run.broker_stall_ms)
    fmt::print("  the broker took up to {} ms to accept a trade\n", *run.broker_stall_ms);
}

Json to_json(const LiveRun& run) {
  Json json = {{"name", run.name},
               {"rate", run.rate},
               {"seconds", run.seconds},
               {"warm_up_s", run.warm_up_s},
               {"smoke_test", run.is_smoke_test},
               {"keeps_up", run.keeps_up()},
               {"backlog_ms", run.backlog_ms}};
  if (run.broker_stall_ms) json["broker_stall_ms"] = *run.broker_stall_ms;
  if (run.was_abandoned) return json;
  json.update({{"slope_ms_per_s", run.slope_ms_per_s ? Json(*run.slope_ms_per_s) : Json()},
               {"computed_ms", summary(run.computed)},
               {"visible_ms", summary(run.visible)},
               {"cpu_s", run.cost.cpu_s},
               {"cores", cores_of(run)},
               {"peak_mb", run.cost.peak_mb},
               {"checkpoints", run.checkpoints.count}});
  return json;
}

void print_measurements(const std::vector<Measurement>& measurements) {
  fmt::print("\n{:<40} {:>22} {:>22} {:>11} {:>13} {:>8}\n", "median (range)", "CPU s", "wall s",
             "CPU ns/row", "M rows/CPU s", "peak MB");
  for (const Measurement& measurement : measurements) {
    const auto spread = [&](double Cost::* figure) {
      const std::vector<double> values = sorted(measurement, figure);
      return fmt::format("{:.3f} ({:.3f}-{:.3f})", measurement.median(figure), values.front(),
                         values.back());
    };
    fmt::print("{:<40} {:>22} {:>22} {:>11.1f} {:>13.2f} {:>8.1f}\n", measurement.name,
               spread(&Cost::cpu_s), spread(&Cost::wall_s), cpu_ns_per_row(measurement),
               rows_per_cpu_s(measurement) / 1e6, measurement.median(&Cost::peak_mb));
  }
}

std::string text_of(const Sheet::Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* count = std::get_if<int64_t>(&cell)) return std::to_string(*count);
  const auto* figure = std::get_if<double>(&cell);
  if (!figure) return "-";
  const double size = std::abs(*figure);
  return fmt::format("{:.{}f}", *figure, size >= 100 ? 0 : size >= 10 ? 1 : 2);
}

void print_sheet(const Sheet& sheet) {
  std::vector<std::vector<std::string>> lines(sheet.rows.size() + 1);
  for (size_t column = 0; column < sheet.columns.size(); ++column) {
    bool is_text = false;
    lines[0].push_back(sheet.columns[column]);
    for (size_t row = 0; row < sheet.rows.size(); ++row) {
      const bool has_cell = column < sheet.rows[row].size();
      is_text |= has_cell && std::holds_alternative<std::string>(sheet.rows[row][column]);
      lines[row + 1].push_back(has_cell ? text_of(sheet.rows[row][column]) : "");
    }
    size_t width = 0;
    for (const auto& line : lines) width = std::max(width, line.back().size());
    for (auto& line : lines) {
      std::string& cell = line.back();
      cell.insert(is_text ? cell.size() : 0, width - cell.size(), ' ');
    }
  }
  fmt::print("\n{}\n", sheet.title);
  for (const auto& line : lines) {
    std::string text;
    for (const std::string& cell : line) text.append("  ").append(cell);
    fmt::print("{}\n", text.substr(0, text.find_last_not_of(' ') + 1));
  }
  if (!sheet.note.empty()) fmt::print("{}\n", sheet.note);
}

Json to_json(const Sheet& sheet) {
  Json json = {{"title", sheet.title}, {"note", sheet.note}, {"rows", Json::array()}};
  for (const std::vector<Sheet::Cell>& row : sheet.rows) {
    Json& entry = json["rows"].emplace_back();
    for (size_t column = 0; column < sheet.columns.size(); ++column) {
      Json& value = entry[sheet.columns[column]];
      if (column >= row.size()) continue;
      std::visit(
          [&]<typename Value>(const Value& cell) {
            if constexpr (!std::is_same_v<Value, std::monostate>) value = cell;
          },
          row[column]);
    }
  }
  return json;
}

}  // namespace

double Measurement::median(double Cost::* figure) const {
  return sorted(*this, figure)[runs.size() / 2];
}

void print_table(const Report& report) {
  fmt::print("{}: {}\n{}, {} cores, {} build.{}\n", report.workload, report.method,
             processor_name(), std::thread::hardware_concurrency(), WEIR_BUILD_TYPE,
             report.checks_answers ? " Every answer was checked." : "");
  for (const LiveRun& run : report.live_runs) print_live_run(run);
  if (!report.measurements.empty()) print_measurements(report.measurements);
  for (const Sheet& sheet : report.sheets) print_sheet(sheet);
  if (report.figures.empty()) return;
  fmt::print("\n");
  size_t width = 0;
  for (const Figure& figure : report.figures) width = std::max(width, figure.name.size());
  for (const Figure& figure : report.figures) {
    fmt::print("{:<{}} {:>7.2f}", figure.name, width, figure.value);
    if (figure.bound) {
      fmt::print("   at {:<5} {:<4} {}", figure.is_upper_bound ? "most" : "least", *figure.bound,
                 figure.is_met() ? "met" : "MISSED");
    }
    fmt::print("\n");
  }
}

void print_json(const Report& report, FILE* file) {
  Json json = {{"workload", report.workload},
               {"method", report.method},
               {"processor", processor_name()},
               {"cores", std::thread::hardware_concurrency()},
               {"build", WEIR_BUILD_TYPE}};
  for (const Measurement& measurement : report.measurements) {
    json["measurements"].push_back({{"name", measurement.name},
                                    {"rows", measurement.rows},
                                    {"cpu_ns_per_row", cpu_ns_per_row(measurement)},
                                    {"rows_per_cpu_s", rows_per_cpu_s(measurement)},
                                    {"cpu_s", sorted(measurement, &Cost::cpu_s)},
                                    {"wall_s", sorted(measurement, &Cost::wall_s)},
                                    {"peak_mb", sorted(measurement, &Cost::peak_mb)}});
  }
  for (const LiveRun& run : report.live_runs) json["live_runs"].push_back(to_json(run));
  for (const Sheet& sheet : report.sheets) json["tables"].push_back(to_json(sheet));
  for (const Figure& figure : report.figures) {
    Json entry = {{"name", figure.name}, {"value", figure.value}};
    if (figure.bound) {
      entry[figure.is_upper_bound ? "at_most" : "at_least"] = *figure.bound;
      entry["met"] = figure.is_met();
    }
    json[figure.bound ? "targets" : "figures"].push_back(entry);
  }
  fmt::print(file, "{}\n", json.dump(2));
}

}  // namespace weir::bench
