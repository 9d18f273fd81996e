#include "server/connection.h"

#include <poll.h>

#include <algorithm>
#include <array>

namespace weir {

// The listener has given the socket time-outs.
HttpConnection::HttpConnection(socket_t socket, SSL_CTX* tls, size_t most_bytes)
    : socket_(socket),
      tls_(tls ? SSL_new(tls) : nullptr, SSL_free),
      allowed_(most_bytes),
      deadline_(std::chrono::steady_clock::now() + std::chrono::seconds(30)) {
  if (tls && (!tls_ || SSL_set_fd(tls_.get(), socket) != 1 || SSL_accept(tls_.get()) != 1)) {
    allowed_ = 0;
    shutdown(socket_, SHUT_RDWR);
  }
}

HttpConnection::~HttpConnection() {
  if (tls_) SSL_shutdown(tls_.get());
  // Closing with bytes unread, or still to come, would reset the connection and take the answer
  // with it. So the client hangs up first, unless it takes too long.
  shutdown(socket_, SHUT_WR);
  const auto patience = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  std::array<char, 16 << 10> unwanted{};
  for (pollfd wait{socket_, POLLIN, 0}; std::chrono::steady_clock::now() < patience;) {
    if (poll(&wait, 1, 500) != 1 || recv(socket_, unwanted.data(), unwanted.size(), 0) <= 0) break;
  }
  close(socket_);
}

ssize_t HttpConnection::read(char* bytes, size_t size) {
  constexpr int kBufferBytes = 16 << 10;
  if (allowed_ == 0) return -1;
  if (next_ == buffer_.size()) {
    if (std::chrono::steady_clock::now() > deadline_) return -1;
    buffer_.resize(kBufferBytes);
    const ssize_t count = tls_ ? SSL_read(tls_.get(), buffer_.data(), kBufferBytes)
                               : recv(socket_, buffer_.data(), kBufferBytes, 0);
    buffer_.resize(std::max<ssize_t>(count, 0));
    next_ = 0;
    if (count <= 0) return count;
  }
  const size_t count = buffer_.copy(bytes, std::min(size, allowed_), next_);
  next_ += count;
  allowed_ -= count;
  return static_cast<ssize_t>(count);
}

ssize_t HttpConnection::write(const char* bytes, size_t size) {
  for (size_t sent = 0; sent < size;) {
    const ssize_t count = tls_ ? SSL_write(tls_.get(), bytes + sent,
                                           static_cast<int>(std::min<size_t>(size - sent, 1 << 20)))
                               : send(socket_, bytes + sent, size - sent, MSG_NOSIGNAL);
    if (count <= 0) return -1;
    sent += count;
  }
  return static_cast<ssize_t>(size);
}

}  // namespace weir
