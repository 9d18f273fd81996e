#include "cli/serve.h"

#include <unistd.h>

#include <cstdlib>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/local_storage.h"
#include "base/secrets.h"
#include "base/text.h"
#include "cli/node_client.h"
#include "cli/serving.h"
#include "cli/signals.h"
#include "connectors/catalog.h"
#include "engine/cpu_watch.h"
#include "engine/memory_limit.h"
#include "runtime/worker_threads.h"
#include "server/confinement.h"

namespace weir {
namespace {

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

ExitStatus serve_alone(Serving& serving, NodeSettings settings) {
  StateFolder folder = StateFolder::claim(serving.storage, *serving.arguments.state_path,
                                          settings.environment.run_id);
  const WorkerThreads threads(serving.scheduler, Serving::kMostBlockingThreads);
  Node node(serving.scheduler, folder, std::move(settings));
  serving.run_until_signalled(node);
  node.shut_down();
  serving.exit(node.await([&] { return node.is_at_rest(); }, Serving::kShutDownMs),
               "stopped; the queries go on at the next start\n");
}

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

  const uint64_t run_id = random_number();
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
  Serving serving{arguments, terminal, *storage, scheduler, server};
  return arguments.zookeeper ? serve_in_cluster(serving, std::move(settings))
                             : serve_alone(serving, std::move(settings));
}

void Serving::run_until_signalled(Service& service) {
  server->start([&service](const HttpCall& call) {
    return was_interrupted() && call.path == "/readyz"
               ? Answer{503, "text/plain", "shutting down\n"}
               : answer(service, call);
  });
  terminal.tell(fmt::format("serving on {}\n", server->url()));
  while (!service.await(was_interrupted, 200)) {
  }
}

// A thread may be stuck in a write for good, and all that matters is durable.
void Serving::exit(bool is_stored, std::string_view words) {
  server.reset();
  terminal.tell(is_stored ? words
                          : "error: the last checkpoints could not be stored; the queries go on "
                            "from those before\n");
  std::quick_exit(is_stored ? kDone : kFailed);
}

}  // namespace weir
