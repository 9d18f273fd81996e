#include "wire.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstddef>
#include <system_error>

namespace s4 {
namespace {

// A packet ends with its payload.
struct Packet {
  int64_t pair;
  int64_t seq;
  int64_t sent_ns;
  char payload[kLongestPayload];
};
constexpr size_t kHeadBytes = offsetof(Packet, payload);

[[noreturn]] void fail(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

}  // namespace

// It waits only while it has nothing to send on, and never for so long that a stop is held up.
weir::Flow WireReader::read(weir::AdapterContext& context) {
  constexpr int kPatienceMs = 100;
  pollfd wanted{socket, POLLIN, 0};
  poll(&wanted, 1, kPatienceMs);
  for (; balls_left > 0; --balls_left) {
    Packet packet;
    const ssize_t size = recv(socket, &packet, sizeof packet, MSG_DONTWAIT);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return weir::Flow::Wait;
    if (size < 0) fail("cannot receive");
    if (size < static_cast<ssize_t>(kHeadBytes))
      throw std::runtime_error("the other process has gone");
    context.emit(Ball{static_cast<int32_t>(packet.pair),
                      packet.seq,
                      packet.sent_ns,
                      {packet.payload, size - kHeadBytes}});
  }
  return weir::Flow::End;
}

void WireWriter::on(const Ball& ball) const {
  Packet packet{ball.pair, ball.seq, ball.sent_ns, {}};
  const size_t size = kHeadBytes + ball.payload.copy(packet.payload, kLongestPayload);
  while (send(socket, &packet, size, MSG_NOSIGNAL) < 0) {
    if (errno != EINTR) fail("cannot send");
  }
}

int start_other_process(const std::function<void(int socket)>& play) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0) fail("cannot make a socket");
  const pid_t child = fork();
  if (child < 0) fail("cannot start a process");
  close(ends[child == 0 ? 0 : 1]);
  if (child > 0) return ends[0];
  try {
    play(ends[1]);
  } catch (const weir::Failure&) {
    _exit(1);  // The parent has gone, or will see that this has.
  }
  _exit(0);
}

}  // namespace s4
