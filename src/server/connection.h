#pragma once

#include <chrono>
#include <memory>

#include <httplib.h>

namespace weir {

// One request's socket, plain or under TLS. The library's own would read headers of any size, and
// for any time; this one ends once it has given `most_bytes`, or a request has taken too long.
class HttpConnection final : public httplib::Stream {
 public:
  // Closes the socket in the end. `tls` may be null.
  HttpConnection(socket_t socket, SSL_CTX* tls, size_t most_bytes);
  HttpConnection(const HttpConnection&) = delete;
  ~HttpConnection() override;

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* bytes, size_t size) override;
  ssize_t write(const char* bytes, size_t size) override;
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return socket_; }

  void allow(size_t more_bytes) { allowed_ += more_bytes; }

 private:
  socket_t socket_;
  std::unique_ptr<SSL, decltype(&SSL_free)> tls_;
  size_t allowed_;
  std::chrono::steady_clock::time_point deadline_;
  std::string buffer_;
  size_t next_ = 0;
};

}  // namespace weir
