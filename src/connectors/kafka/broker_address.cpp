#include "connectors/kafka/broker_address.h"

#include <netdb.h>

namespace weir {

void BrokerAddress::resolve() {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found) == 0)
    resolved.reset(found, freeaddrinfo);
}

}  // namespace weir
