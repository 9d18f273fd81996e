#include "connectors/kafka/broker_link.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>

#include "connectors/kafka/wire.h"

namespace weir {
namespace {

constexpr size_t kFirstBufferBytes = 256 << 10;
constexpr size_t kMostKeptBytes = 8 << 20;

bool must_wait() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

BrokerLink::BrokerLink(const BrokerAddress& address, size_t most_response_bytes)
    : most_response_bytes_(most_response_bytes),
      addresses_(address.resolved),
      received_(kFirstBufferBytes) {
  connect_to_next();
}

void BrokerLink::connect_to_next() {
  while (const addrinfo* address = untried_) {
    untried_ = address->ai_next;
    socket_ = Descriptor(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!socket_) continue;
    const int on = 1;
    setsockopt(socket_.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(socket_.number(), address->ai_addr, address->ai_addrlen) == 0 ||
        errno == EINPROGRESS)
      return;
  }
  throw FetchTrouble("the broker cannot be reached");
}

void BrokerLink::send(std::string request) {
  unsent_ = std::move(request);
  received_bytes_ = 0;
  if (received_.size() > kMostKeptBytes) received_ = Buffer(kFirstBufferBytes);
  if (is_connected_) send_more();
}

pollfd BrokerLink::wanted() const {
  return {.fd = socket_.number(),
          .events = static_cast<int16_t>(unsent_.empty() ? POLLIN : POLLOUT)};
}

// A connection that was refused shows so here.
void BrokerLink::send_more() {
  const ssize_t sent = ::send(socket_.number(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    is_connected_ = true;
    unsent_.erase(0, sent);
  } else if (!must_wait()) {
    if (is_connected_) throw FetchTrouble("the connection is lost");
    connect_to_next();
  }
}

std::optional<std::string_view> BrokerLink::go_on() {
  if (!unsent_.empty()) {
    send_more();
    return std::nullopt;
  }
  const ssize_t count = recv(socket_.number(), received_.data() + received_bytes_,
                             received_.size() - received_bytes_, 0);
  if (count < 0 && must_wait()) return std::nullopt;
  if (count <= 0) throw FetchTrouble("the connection is lost");
  received_bytes_ += count;
  if (received_bytes_ < sizeof(uint32_t)) return std::nullopt;

  WireReader in({received_.data(), received_bytes_});
  const size_t size = in.number<uint32_t>();
  if (size > most_response_bytes_ || in.rest().size() > size) WireReader::malformed();
  if (in.rest().size() == size) return in.rest();
  const size_t whole = sizeof(uint32_t) + size;
  if (whole > received_.size()) received_ = received_.resized(whole + whole / 4, received_bytes_);
  return std::nullopt;
}

}  // namespace weir
