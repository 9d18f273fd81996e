#include "bench/cluster/bare_tcp.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <string>
#include <system_error>

#include "bench/process.h"

namespace weir::bench {
namespace {

ssize_t checked(ssize_t result) {
  if (result >= 0) return result;
  throw std::system_error(errno, std::generic_category(), "a bare TCP ping-pong has failed");
}

class Socket {
 public:
  explicit Socket(int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))
      : descriptor_(static_cast<int>(checked(descriptor))) {
    const int on = 1;
    setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  Socket(const Socket&) = delete;
  ~Socket() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  void put(const std::string& message) const {
    checked(send(descriptor_, message.data(), message.size(), MSG_NOSIGNAL));
  }

  void take(std::string& message, Waiting waiting) const {
    for (size_t got = 0; got < message.size();) {
      const ssize_t count = recv(descriptor_, &message[got], message.size() - got,
                                 waiting == Waiting::Spins ? MSG_DONTWAIT : 0);
      if (count == 0) throw std::runtime_error("the other player has gone");
      if (count > 0 || errno != EAGAIN) got += checked(count);
    }
  }

 private:
  int descriptor_;
};

}  // namespace

double bare_round_trip_us(int64_t trips, size_t bytes, Waiting waiting) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const place = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const Socket listener;
  checked(bind(listener.descriptor(), place, size));
  checked(listen(listener.descriptor(), 1));
  checked(getsockname(listener.descriptor(), place, &size));

  std::string received(bytes, 0);
  const Background echo([&] {
    const Socket far;
    checked(connect(far.descriptor(), place, size));
    for (int64_t trip = 0; trip < trips; ++trip) {
      far.take(received, waiting);
      far.put(received);
    }
  });
  const Socket near(accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
  std::string sent;
  const int64_t start_us = wall_clock_us();
  for (int64_t trip = 0; trip < trips; ++trip) {
    near.put(sent.assign(bytes, static_cast<char>('a' + trip % 26)));
    near.take(received, waiting);
    if (received != sent) throw std::runtime_error("a message came back changed");
  }
  return static_cast<double>(wall_clock_us() - start_us) / static_cast<double>(trips);
}

}  // namespace weir::bench
