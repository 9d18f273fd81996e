#include "bench/cluster/zookeeper.h"

#include <stdexcept>

#include "bench/process.h"

namespace weir::bench {

ZooKeeper::ZooKeeper(const std::string& folder) : guard_("zookeeper", folder + "/services") {
  const std::string messages = folder + "/services.txt";
  const auto read_address = [&](std::string_view line) {
    constexpr std::string_view kLead = "zookeeper: ";
    if (line.starts_with(kLead)) address_ = line.substr(0, line.find(',')).substr(kLead.size());
  };
  try {
    run_program(
        {services_tool(), "start", "zookeeper", "--dir", folder + "/services", "--free-ports"},
        messages, read_address);
  } catch (const std::runtime_error&) {
    throw std::runtime_error("cannot start ZooKeeper\n" + content_of(messages));
  }
}

}  // namespace weir::bench
