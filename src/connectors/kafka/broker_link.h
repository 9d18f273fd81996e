#pragma once

#include <poll.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/descriptor.h"
#include "connectors/kafka/broker_address.h"

namespace weir {

// A plain TCP connection to a broker, with one request at a time. It never blocks.
// Everything throws FetchTrouble, after which the link is of no use.
class BrokerLink {
 public:
  // Requires: the address is resolved.
  BrokerLink(const BrokerAddress& address, size_t most_response_bytes);

  // Requires: the last one has been answered.
  void send(std::string request);
  // What go_on() waits for.
  pollfd wanted() const;
  // Gives the response once it is whole, without its length. That lasts until the next request.
  std::optional<std::string_view> go_on();

 private:
  void connect_to_next();
  void send_more();

  size_t most_response_bytes_;
  std::shared_ptr<const addrinfo> addresses_;
  const addrinfo* untried_ = addresses_.get();
  Descriptor socket_;
  bool is_connected_ = false;
  std::string unsent_;
  Buffer received_;
  size_t received_bytes_ = 0;
};

}  // namespace weir
