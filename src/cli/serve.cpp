#include "cli/serve.h"

#include <unistd.h>

#include <cstdlib>
#include <random>

#include <fmt/core.h>

#include "base/local_storage.h"
#include "base/secrets.h"
#include "base/text.h"
#include "cli/node_client.h"
#include "cli/signals.h"
#include "connectors/catalog.h"
#include "engine/cpu_watch.h"
#include "engine/memory_limit.h"
#include "runtime/worker_threads.h"
#include "server/confinement.h"
#include "server/http_server.h"

namespace weir {
namespace {

// Each sink that is stuck holds one.
constexpr size_t kMostBlockingThreads = 2048;
constexpr int64_t kShutDownMs = 20'000;

// libpq would lend any query the operator's own logins.
// NOLINTBEGIN(concurrency-mt-unsafe): no thread has started.
void keep_environment_from_queries(const std::vector<std::string>& allowed) {
  restrict_variables(allowed);
  std::vector<std::string> names;
  for (char** entry = environ; *entry; ++entry)
    names.emplace_back(*entry, std::string_view(*entry).find('='));
  for (const std::string& name : names) {
    if (name.starts_with("PG") && std::ranges::count(allowed, name) == 0) unsetenv(name.c_str());
  }
  for (const char* file : {"PGPASSFILE", "PGSSLCERT", "PGSSLKEY"}) setenv(file, "/nonexistent", 0);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

ExitStatus run_node(const Arguments& arguments, Terminal& terminal, GraphPtr app) {
  catch_signals(Insistence::EndsProcess);
  const std::string token = token_of(arguments);
  keep_environment_from_queries(arguments.variables);
  std::optional<HttpServer> server(
      std::in_place,
      HttpSettings{arguments.http_address.value_or("127.0.0.1:8470"), token,
                   arguments.certificate_path, arguments.key_path, arguments.host_names});
  std::vector<std::string> closed = {*arguments.state_path};
  for (const auto& path : {arguments.token_path, arguments.key_path}) {
    if (path) closed.push_back(*path);
  }
  const Confinement confinement(arguments.files_path, closed);
  const std::unique_ptr<Storage> storage = make_local_storage();
  const std::unique_ptr<Storage> files = confinement.confine(*storage);
  const std::unique_ptr<ConnectorCatalog> connectors = confinement.confine(builtin_connectors());
  const auto warn = [&](const std::string& text) {
    terminal.tell(fmt::format("warning: {}\n", hide_secrets(text)));
  };
  const MemoryLimit memory =
      choose_memory_limit(arguments.memory_bytes, find_memory_bounds(*storage, arguments.threads));
  if (!memory.warning.empty()) warn(memory.warning);
  if (!server->is_loopback() && !arguments.certificate_path)
    warn("the token crosses the network in the clear; add --tls-cert and --tls-key");

  std::random_device entropy;
  const uint64_t run_id = uint64_t{entropy()} << 32 | entropy();
  StateFolder folder = StateFolder::claim(*storage, *arguments.state_path, run_id);
  const SystemClock clock;
  NodeSettings settings{.connectors = *connectors,
                        .environment = {*files, terminal, warn, run_id},
                        .app = std::move(app),
                        .memory_bytes = memory.state_bytes,
                        .batch_rows = arguments.batch_rows,
                        .shares = !arguments.no_share,
                        .admits_all = arguments.no_admission,
                        .cpu_use = watch_cpu(*storage, clock)};
  if (arguments.checkpoint_every_ms)
    settings.checkpoint_interval_ms = *arguments.checkpoint_every_ms;
  if (arguments.quota_bytes) settings.quota_bytes = *arguments.quota_bytes;
  Scheduler scheduler(arguments.threads, clock);
  const WorkerThreads threads(scheduler, kMostBlockingThreads);
  Node node(scheduler, folder, std::move(settings));
  server->start([&](const HttpCall& call) {
    return was_interrupted() && call.path == "/readyz"
               ? Answer{503, "text/plain", "shutting down\n"}
               : answer(node, call);
  });
  terminal.tell(fmt::format("serving on {}\n", server->url()));

  while (!node.await(was_interrupted, 200)) {
  }
  node.shut_down();
  const bool is_stored = node.await([&] { return node.is_at_rest(); }, kShutDownMs);
  server.reset();
  terminal.tell(is_stored ? "stopped; the queries go on at the next start\n"
                          : "error: the last checkpoints could not be stored; the queries go on "
                            "from those before\n");
  // A thread may be stuck in a write for good, and all that matters is durable.
  std::quick_exit(is_stored ? kDone : kFailed);
}

}  // namespace weir
