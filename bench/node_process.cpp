#include "bench/node_process.h"

#include <ctime>
#include <filesystem>
#include <thread>

#include <fmt/core.h>
#include <httplib.h>

namespace weir::bench {
namespace {

std::vector<std::string> serving_in_new(const std::string& folder, const Settings& settings,
                                        const std::vector<std::string>& options) {
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  std::vector<std::string> command = {settings.weir, "serve",
                                      "--state",     folder + "/state",
                                      "--files",     folder,
                                      "--http",      "127.0.0.1:0",
                                      "--threads",   std::to_string(settings.threads_or_cores())};
  command.insert(command.end(), options.begin(), options.end());
  return command;
}

}  // namespace

NodeProcess::NodeProcess(const Settings& settings, const std::string& name,
                         const std::vector<std::string>& options, const std::string& output_path)
    : NodeProcess(serving_in_new(settings.folder + "/" + name, settings, options),
                  settings.folder + "/" + name + "/log", output_path) {}

NodeProcess::NodeProcess(const std::vector<std::string>& command, std::string log_path,
                         const std::string& output_path)
    : log_path_(std::move(log_path)), process_(command, log_path_, output_path) {
  constexpr int64_t kPatienceUs = 60'000'000;
  for (const int64_t start_us = wall_clock_us(); url_.empty(); sleep_for(0.01)) {
    const std::string log = content_of(log_path_);
    if (process_.has_ended() || wall_clock_us() > start_us + kPatienceUs)
      throw std::runtime_error("the node did not start\n" + log);
    const size_t start = log.find("http://");
    if (const size_t end = log.find('\n', start); end != log.npos)
      url_ = log.substr(start, end - start);
  }
}

NodeProcess::Json NodeProcess::call(const std::string& method, const std::string& route,
                                    const Json& body) const {
  httplib::Client client(url_);
  client.set_read_timeout(std::chrono::minutes(3));
  client.set_tcp_nodelay(true);
  httplib::Request request;
  request.method = method;
  request.path = "/api/v1/" + route;
  if (!body.is_null()) request.body = body.dump();
  request.set_header("Accept-Encoding", "identity");
  const httplib::Result result = client.send(request);
  if (result && (result->status == 200 || result->status == 422)) return Json::parse(result->body);
  throw std::runtime_error(fmt::format("{} {} has failed: {}\n{}", method, route,
                                       result ? result->body : "no answer", content_of(log_path_)));
}

NodeProcess::Json NodeProcess::submit(const std::string& name, const std::string& sql,
                                      std::optional<int64_t> latency_ms) const {
  return call(
      "POST", "queries",
      {{"name", name}, {"sql", sql}, {"latency_ms", latency_ms ? Json(*latency_ms) : Json()}});
}

double NodeProcess::cores_over(double seconds) const {
  clockid_t clock = 0;
  if (clock_getcpuclockid(process_.id(), &clock) != 0)
    throw std::runtime_error("the node has ended");
  const auto used_us = [&] {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000 + time.tv_nsec / 1'000;
  };
  const int64_t start_us = wall_clock_us();
  const int64_t before_us = used_us();
  sleep_for(seconds);
  return static_cast<double>(used_us() - before_us) /
         static_cast<double>(wall_clock_us() - start_us);
}

void sleep_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

std::string live_trades(int64_t rate, int64_t start_ms, int64_t tickers, int64_t seed) {
  return fmt::format(
      "CREATE TABLE t (`time` BIGINT, ticker STRING, price INT, quantity INT, ts AS "
      "TO_TIMESTAMP_LTZ(`time`, 3),\n"
      "  WATERMARK FOR ts AS ts - INTERVAL '0.001' SECOND)\n"
      "WITH ('connector' = 'trades', 'rows-per-second' = '{}', 'start-time' = '{}', 'tickers' = "
      "'{}',\n"
      "  'values' = 'varied', 'seed' = '{}', 'scan.startup.mode' = 'latest-offset');\n",
      rate, start_ms, tickers, seed);
}

}  // namespace weir::bench
