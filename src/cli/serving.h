#pragma once

#include "cli/arguments.h"
#include "cli/terminal.h"
#include "engine/node/node.h"
#include "server/http_server.h"

namespace weir {

// What `weir serve` has set up, whether or not it is in a cluster.
struct Serving {
  // Each sink that is stuck holds one.
  static constexpr size_t kMostBlockingThreads = 2048;
  static constexpr int64_t kShutDownMs = 20'000;

  void run_until_signalled(Service& service);
  [[noreturn]] void exit(bool is_stored, std::string_view words);

  const Arguments& arguments;
  Terminal& terminal;
  Storage& storage;
  Scheduler& scheduler;
  std::optional<HttpServer>& server;
};

// In serve_in_cluster.cpp.
ExitStatus serve_in_cluster(Serving& serving, NodeSettings settings);

}  // namespace weir
