#pragma once

#include <compare>
#include <string>

namespace weir {

struct BrokerAddress {
  std::string host;
  int port = 0;

  auto operator<=>(const BrokerAddress&) const = default;
};

}  // namespace weir
