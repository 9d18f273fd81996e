#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "base/network.h"

struct ssl_ctx_st;
struct ssl_st;

namespace weir {

// What all the connections of one node have in common.
class TcpTrust {
 public:
  TcpTrust(std::string secret, bool encrypts);
  TcpTrust(const TcpTrust&) = delete;
  ~TcpTrust();

  const std::string& secret() const { return secret_; }
  // Null without TLS. That needs no certificate, since its key comes from the secret.
  ssl_ctx_st* tls() const { return tls_; }

 private:
  std::string secret_;
  ssl_ctx_st* tls_ = nullptr;
};

// A message is one or more frames, each its size in four bytes and at most a megabyte. An empty one
// is a sign of life. Each side first sends its version and a random number, and then a proof that
// it knows the cluster's secret. Nothing else is sent, or taken, before the other's proof.
class TcpConnection final : public Connection, public std::enable_shared_from_this<TcpConnection> {
 public:
  class Owner {
   public:
    virtual void note_output(std::shared_ptr<TcpConnection> connection) = 0;
    // What it waits for has changed.
    virtual void interrupt() = 0;

   protected:
    ~Owner() = default;
  };

  // Takes the socket, which may still be connecting. The owner and the trust outlive its use.
  TcpConnection(int socket, bool has_dialed, std::string peer, Owner& owner, const TcpTrust& trust,
                int64_t now_ns);
  TcpConnection(const TcpConnection&) = delete;
  ~TcpConnection() override;

  void send(std::string_view message) override;
  void close() override;
  bool is_broken() const override { return is_broken_; }
  int64_t bytes_carried() const override { return carried_; }

  int socket() const { return socket_; }
  bool awaits_room() const { return awaits_room_; }
  // Requires: it is broken.
  std::string fault();
  void flush();
  // One thread at a time for these two.
  void receive(int64_t now_ns, const std::function<void(std::string_view)>& take);
  void keep_alive(int64_t now_ns, int64_t patience_ns);

 private:
  // These need the mutex. The first two give 0 if they would block, or have broken it.
  size_t read_some(char* bytes, size_t size);
  size_t write_some(std::string_view bytes);
  size_t settle(int64_t result, bool is_read);
  void write_out();
  void break_off(std::string_view why = {});
  void hear_handshake(std::string_view frame);
  std::string proof(bool is_dialers) const;

  void take_frames(const std::function<void(std::string_view)>& take);

  int socket_;
  bool has_dialed_;
  std::string peer_;
  Owner& owner_;
  const TcpTrust& trust_;
  std::atomic<bool> is_broken_ = false;
  std::atomic<bool> awaits_room_ = true;
  std::atomic<int64_t> carried_ = 0;

  std::mutex mutex_;
  ssl_st* tls_ = nullptr;
  std::string greeting_, peer_greeting_;
  std::atomic<bool> is_trusted_ = false;
  std::string held_;  // Until then.
  std::string out_;
  size_t written_ = 0;
  bool is_noted_ = false;
  std::string fault_;

  std::string in_;
  size_t received_ = 0;
  std::string message_;  // That has come in part.
  int64_t heard_ns_;
  int64_t signed_ns_ = 0;
};

}  // namespace weir
