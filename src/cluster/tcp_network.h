#pragma once

#include <thread>
#include <vector>

#include "base/clock.h"
#include "cluster/tcp_connection.h"
#include "runtime/poller.h"

namespace weir {

// A socket that listens. It is taken before all else, so that a port in use is found out at once.
class TcpPort {
 public:
  // HOST:PORT, where port 0 takes any that is free. `advertised` is the host, or the address, that
  // others must dial if not that. Throws SqlError.
  TcpPort(const std::string& address, const std::optional<std::string>& advertised);
  TcpPort(const TcpPort&) = delete;
  ~TcpPort();

  int socket() const { return socket_; }
  const std::string& name() const { return name_; }
  bool is_loopback() const { return is_loopback_; }

 private:
  int socket_ = -1;
  std::string name_;
  bool is_loopback_ = false;
};

// The real network. Workers drive it, and a thread of its own stands in while they are all busy.
class TcpNetwork final : public Network, public Poller, private TcpConnection::Owner {
 public:
  // The port and the clock outlive it. A connection breaks after `patience_ms` of silence.
  TcpNetwork(const TcpPort& port, const Clock& clock, std::string secret, bool encrypts,
             int64_t patience_ms);
  ~TcpNetwork() override;

  std::string address() const override { return port_.name(); }
  void listen(Listener& listener) override;
  ConnectionPtr dial(const std::string& address) override;
  void flush() override;

  void tend(bool is_idle) override;
  void look() override;
  void sleep(std::optional<int64_t> nanos, std::atomic<bool>& asleep) override;
  void interrupt() override;

 private:
  using Connections = std::vector<std::shared_ptr<TcpConnection>>;

  void note_output(std::shared_ptr<TcpConnection> connection) override;
  std::shared_ptr<const Connections> connections() const;
  void change_connections(const std::function<void(Connections&)>& change);
  std::shared_ptr<TcpConnection> adopt(int socket, bool has_dialed, std::string peer);
  // Only the one that sleeps takes interruptions.
  void pump(std::optional<int64_t> nanos, std::atomic<bool>* asleep);
  void accept_callers();
  void stand_in(const std::stop_token& stop);

  const TcpPort& port_;
  const Clock& clock_;
  TcpTrust trust_;
  int64_t patience_ns_;
  int interruptions_;
  std::atomic<Listener*> listener_ = nullptr;
  std::atomic<int64_t> next_look_ns_ = 0;
  std::atomic<bool> has_output_ = false;
  std::atomic<bool> accepts_ = true;

  mutable std::mutex mutex_;
  std::shared_ptr<const Connections> connections_ = std::make_shared<Connections>();
  Connections unflushed_;
  std::mutex handling_;
  std::jthread stand_in_;
};

}  // namespace weir
