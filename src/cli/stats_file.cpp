#include "cli/stats_file.h"

#include <algorithm>
#include <cerrno>
#include <numeric>

#include <nlohmann/json.hpp>

#include "base/io_error.h"

namespace weir {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const JobReport::Operator& step, size_t first_index) {
  Json inputs = Json::array();
  for (const size_t input : step.inputs) inputs.push_back(first_index + input);
  return {{"name", step.name},
          {"details", step.details},
          {"line", step.line},
          {"inputs", inputs},
          {"instances", step.instances},
          {"rows_in", step.rows_in},
          {"rows_out", step.rows_out},
          {"late_rows", step.late_rows},
          {"bad_rows", step.bad_rows},
          {"cpu_ns", step.cpu_ns},
          {"state_bytes", step.state_bytes},
          {"shed_rows", step.shed_rows},
          {"instances_created", step.instances_created},
          {"instances_left", step.instances_left},
          {"instructions", step.events ? Json(step.events->instructions) : Json()},
          {"cycles", step.events ? Json(step.events->cycles) : Json()}};
}

Json checkpoints_of(std::span<const JobReport> jobs) {
  JobReport::Checkpoints all;
  for (const JobReport& job : jobs) {
    const JobReport::Checkpoints one = job.checkpoints.value_or(JobReport::Checkpoints());
    all.count += one.count;
    all.bytes += one.bytes;
    all.cpu_ns += one.cpu_ns;
    all.longest_freeze_ns = std::max(all.longest_freeze_ns, one.longest_freeze_ns);
    all.longest_duration_ns = std::max(all.longest_duration_ns, one.longest_duration_ns);
  }
  return {{"count", all.count},
          {"bytes", all.bytes},
          {"cpu_ns", all.cpu_ns},
          {"longest_freeze_ns", all.longest_freeze_ns},
          {"longest_duration_ns", all.longest_duration_ns}};
}

Json latency_of(std::span<const JobReport> jobs) {
  Latencies::Counts all{};
  for (const JobReport& job : jobs)
    std::ranges::transform(all, job.latencies, all.begin(), std::plus());
  const auto quantile = [&](double share) {
    const std::optional<int64_t> nanos = Latencies::quantile_ns(all, share);
    return nanos ? Json(*nanos) : Json();
  };
  return {{"results", std::reduce(all.begin(), all.end())},
          {"p50_ns", quantile(0.5)},
          {"p99_ns", quantile(0.99)}};
}

void check(const std::ofstream& file, const std::string& path) {
  if (!file) throw io_error("write", path, std::system_error(errno, std::generic_category()));
}

}  // namespace

StatsFile::StatsFile(std::string path) : path_(std::move(path)), file_(path_) {
  before_start({}, [&] { check(file_, path_); });
}

void StatsFile::write(std::span<const JobReport> jobs, int64_t wall_ns) {
  Json operators = Json::array();
  for (const JobReport& job : jobs) {
    const size_t first_index = operators.size();
    for (const JobReport::Operator& step : job.operators) {
      operators.push_back(to_json(step, first_index));
    }
  }
  const auto total = [&](int64_t JobReport::* figure) {
    int64_t sum = 0;
    for (const JobReport& job : jobs) sum += job.*figure;
    return sum;
  };
  const Json stats = {{"operators", operators},
                      {"rows_read", total(&JobReport::rows_read)},
                      {"rows_written", total(&JobReport::rows_written)},
                      {"late_rows", total(&JobReport::late_rows)},
                      {"bad_rows", total(&JobReport::bad_rows)},
                      {"shed_rows", total(&JobReport::shed_rows)},
                      {"cpu_ns", total(&JobReport::cpu_ns)},
                      {"checkpoints", checkpoints_of(jobs)},
                      {"latency", latency_of(jobs)},
                      {"wall_ns", wall_ns}};
  file_ << stats.dump(2, ' ', false, Json::error_handler_t::replace) << '\n' << std::flush;
  check(file_, path_);
}

}  // namespace weir
