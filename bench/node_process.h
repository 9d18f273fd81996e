#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "bench/process.h"
#include "bench/workloads.h"

namespace weir::bench {

// `weir serve`, with a new state folder, for as long as this lives. Methods throw
// std::runtime_error.
class NodeProcess {
 public:
  using Json = nlohmann::json;

  NodeProcess(const Settings& settings, const std::string& name,
              const std::vector<std::string>& options = {},
              const std::string& output_path = "/dev/null");
  // Any command that serves on a free port.
  NodeProcess(const std::vector<std::string>& command, std::string log_path,
              const std::string& output_path);

  const Background& process() const { return process_; }

  // A refusal by admission is an answer.
  Json submit(const std::string& name, const std::string& sql,
              std::optional<int64_t> latency_ms = {}) const;
  Json get(const std::string& route) const { return call("GET", route); }
  Json call(const std::string& method, const std::string& route, const Json& body = {}) const;

  // The cores that the whole process uses in that time, by the kernel's count.
  double cores_over(double seconds) const;

 private:
  std::string log_path_;
  Background process_;
  std::string url_;
};

void sleep_for(double seconds);
inline int64_t this_second_ms() { return wall_clock_us() / 1'000'000 * 1'000; }

// Declares t: trades that have begun at a whole second of the past, and are read from the present.
// Tables with different seeds share nothing.
std::string live_trades(int64_t rate, int64_t start_ms, int64_t tickers, int64_t seed = 1);

}  // namespace weir::bench
