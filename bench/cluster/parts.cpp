#include "bench/cluster/parts.h"

#include <stdexcept>

#include <fmt/core.h>

namespace weir::bench {
namespace {

struct Part {
  std::string_view name;
  void (*run)(const Settings&, const ZooKeeper&, Report&);
};

constexpr Part kParts[] = {{"failover", measure_failover},
                           {"moves", measure_moves},
                           {"throughput", compare_throughput},
                           {"ping-pong", compare_ping_pong}};

}  // namespace

Report run_cluster(const Settings& settings) {
  for (const std::string& name : settings.parts) {
    if (std::ranges::count(kParts, name, &Part::name) == 0)
      throw std::invalid_argument(fmt::format("cluster has no part '{}'", name));
  }
  if (settings.keys.value_or(0) % 10'000 != 0)
    throw std::invalid_argument("--keys takes a multiple of 10000");
  Report report{"cluster",
                "nodes of one thread, each a process, with ZooKeeper, all on this machine's "
                "loopback and without TLS"};
  const ZooKeeper zookeeper(settings.folder);
  for (const Part& part : kParts) {
    if (settings.has_part(part.name)) part.run(settings, zookeeper, report);
  }
  return report;
}

}  // namespace weir::bench
