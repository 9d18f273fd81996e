#include <filesystem>
#include <thread>

#include <fmt/core.h>

#include "api/plugins.h"
#include "base/digest.h"
#include "base/text.h"
#include "base/unavailable.h"
#include "cli/serving.h"
#include "cli/signals.h"
#include "cluster/member.h"
#include "cluster/s3_storage.h"
#include "cluster/tcp_network.h"
#include "cluster/zookeeper.h"
#include "runtime/worker_threads.h"
#include "state/stored_file.h"
#include "weir/detail/graph.h"

namespace weir {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// A plugin is known by its bytes. A program's own app is by those, and by what it has built.
Components components_of(const Serving& serving, const GraphPtr& app) {
  if (!app) return {};
  if (serving.arguments.plugins.empty()) {
    std::string text = read_whole_file(serving.storage, "/proc/self/exe");
    for (const detail::GraphNode& node : app->nodes) text += node.name + "\n";
    return {{{to_hex(sha256(text)), fs::read_symlink("/proc/self/exe").filename()}},
            [app](const std::vector<std::string>&) { return app; }};
  }
  struct Apps {
    std::map<std::string, Plugin> plugins;
    std::mutex mutex;
    std::map<std::vector<std::string>, GraphPtr> made;
  };
  const auto apps = std::make_shared<Apps>();
  Components components{.app_of = [apps](const std::vector<std::string>& hashes) {
    const std::lock_guard lock(apps->mutex);
    std::vector<Plugin> chosen(hashes.size());
    for (size_t i = 0; i < hashes.size(); ++i) chosen[i] = apps->plugins.at(hashes[i]);
    GraphPtr& made = apps->made[hashes];
    return made ? made : made = app_of(chosen);
  }};
  for (const Plugin& plugin : load_plugins(serving.arguments.plugins)) {
    const std::string hash = to_hex(sha256(read_whole_file(serving.storage, plugin.path)));
    apps->plugins[hash] = plugin;
    components.names[hash] = fs::path(plugin.path).filename();
  }
  return components;
}

// One that listens on every address is called by the host that it advertises.
std::string url_for_others(std::string url, const std::string& name) {
  const size_t start = url.find("//") + 2;
  const std::string host = url.substr(start, url.rfind(':') - start);
  if (host != "0.0.0.0" && host != "[::]") return url;
  return url.replace(start, host.size(), name.substr(0, name.rfind(':')));
}

// Nothing if a signal comes first.
std::optional<ClusterStore> await_store(Serving& serving, Directory& directory, Storage& storage,
                                        const std::string& path) {
  const auto start = std::chrono::steady_clock::now();
  for (bool has_warned = false; !was_interrupted(); std::this_thread::sleep_for(10ms)) {
    try {
      return ClusterStore::open(directory, storage, path, serving.arguments.cluster);
    } catch (const Unavailable& cause) {
      if (std::chrono::steady_clock::now() > start + 1s && !std::exchange(has_warned, true))
        serving.terminal.tell(fmt::format("warning: waiting, since {}\n", cause.message));
    } catch (const RunError& error) {
      throw SqlError({}, error.message, error.hint);
    }
  }
  return std::nullopt;
}

}  // namespace

ExitStatus serve_in_cluster(Serving& serving, NodeSettings settings) {
  const Arguments& arguments = serving.arguments;
  const Clock& clock = serving.scheduler.clock();
  std::string path = *arguments.state_path;
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  const TcpPort port(arguments.listen_address, arguments.advertised);
  const std::unique_ptr<Storage> bucket =
      arguments.state_path->starts_with(kS3Scheme)
          ? make_s3_storage(*arguments.state_path, S3Settings::from_environment(), clock)
          : nullptr;
  const Components components = components_of(serving, settings.app);
  const std::unique_ptr<Directory> directory =
      open_zookeeper(*arguments.zookeeper, arguments.cluster, arguments.zookeeper_timeout_ms);
  const std::optional<ClusterStore> store =
      await_store(serving, *directory, bucket ? *bucket : serving.storage, path);
  if (!store) return kDone;
  if (std::error_code ignored; !bucket)
    fs::permissions(store->folder, fs::perms::others_all, fs::perm_options::remove, ignored);

  TcpNetwork network(port, clock, store->secret, arguments.link_tls.value_or(!port.is_loopback()),
                     arguments.zookeeper_timeout_ms);
  serving.scheduler.set_poller(network);
  const WorkerThreads threads(serving.scheduler, Serving::kMostBlockingThreads);
  Member member(serving.scheduler, *directory, network,
                {std::move(settings), *store, components,
                 url_for_others(serving.server->url(), port.name())});
  while (!member.await([&] { return member.is_member() || was_interrupted(); }, 200)) {
  }
  serving.terminal.tell(
      fmt::format("joined the cluster {} as {}\n", quote(arguments.cluster), port.name()));
  serving.run_until_signalled(member);

  member.leave();
  member.await([&] { return member.has_left() || !member.is_member(); }, Serving::kShutDownMs);
  const bool has_left = member.has_left();
  // So that the others have heard that it is not needed, before they miss it.
  std::this_thread::sleep_for(100ms);
  directory->resign();
  serving.exit(has_left, "left the cluster; its queries go on elsewhere, or when a node is back\n");
}

}  // namespace weir
