#include "simulate/forecast/wire_costs.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "base/io_error.h"
#include "data/serialized_batch.h"
#include "simulate/forecast/rest_log.h"

namespace weir::forecast {
namespace {

int checked(ssize_t result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return static_cast<int>(result);
}

struct Socket {
  explicit Socket(int result = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))
      : descriptor(checked(result)) {}
  Socket(const Socket&) = delete;
  ~Socket() { close(descriptor); }

  int descriptor;
};

// The median of a few tries.
template <typename Work>
double cpu_of(const Work& work) {
  std::vector<double> tries(15);
  for (double& cpu : tries) {
    const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    work();
    cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
  }
  std::ranges::sort(tries);
  return tries[tries.size() / 2];
}

SocketCosts time_loopback() {
  const Socket listener, sender;
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int on = 1;
  checked(bind(listener.descriptor, generic, size));
  checked(listen(listener.descriptor, 1));
  checked(getsockname(listener.descriptor, generic, &size));
  checked(connect(sender.descriptor, generic, size));
  checked(setsockopt(sender.descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on));
  const Socket receiver(accept4(listener.descriptor, nullptr, nullptr, SOCK_CLOEXEC));
  // Little enough for one thread to be both ends.
  std::string buffer(32 << 10, 'x');
  const auto cpu_for = [&](size_t bytes) {
    return cpu_of([&] {
      const int sent =
          checked(send(sender.descriptor, buffer.data(), bytes, MSG_DONTWAIT | MSG_NOSIGNAL));
      pollfd readable{receiver.descriptor, POLLIN, 0};
      checked(poll(&readable, 1, 100));
      checked(recv(receiver.descriptor, buffer.data(), sent, MSG_DONTWAIT));
    });
  };
  const double small = cpu_for(1);
  return {small,
          std::max(cpu_for(buffer.size()) - small, 0.0) / static_cast<double>(buffer.size())};
}

}  // namespace

SocketCosts measure_socket_costs() {
  return while_doing("time a connection over", "loopback", time_loopback);
}

WireCosts measure_wire_costs(const Element& rows, const SocketCosts& socket) {
  size_t bytes = rows.events.size();
  double cpu = 0;
  if (!rows.events) {
    std::vector<Type> types;
    types.reserve(rows.batch.columns.size());
    for (const ColumnPtr& column : rows.batch.columns) types.push_back(column->type());
    cpu = cpu_of([&] {
      std::string packed;
      serialize_with_changes(rows.batch, packed);
      ByteReader in(packed);
      deserialize_with_changes(in, types);
      bytes = packed.size();
    });
  }
  const auto count = static_cast<double>(rows.batch.rows);
  return {static_cast<double>(bytes) / count,
          (cpu + socket.per_byte * static_cast<double>(bytes)) / count};
}

}  // namespace weir::forecast
