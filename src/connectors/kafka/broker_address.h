#pragma once

#include <memory>
#include <string>
#include <tuple>

struct addrinfo;

namespace weir {

struct BrokerAddress {
  // Blocks. Leaves `resolved` null if the name is not known.
  void resolve();
  bool operator==(const BrokerAddress& other) const {
    return host == other.host && port == other.port;
  }
  bool operator<(const BrokerAddress& other) const {
    return std::tie(host, port) < std::tie(other.host, other.port);
  }

  std::string host;
  int port = 0;
  std::shared_ptr<const addrinfo> resolved;
};

}  // namespace weir
