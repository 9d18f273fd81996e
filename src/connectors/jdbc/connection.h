#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "connectors/jdbc/url.h"

struct pg_conn;
struct pg_result;

namespace weir {

// The server turned down a login or a statement, and not because it is away.
class PgRefusal : public RunError {
 public:
  PgRefusal(std::string sqlstate, std::string message, std::string hint = {},
            std::string servers_hint = {})
      : RunError(std::move(message), std::move(hint)),
        sqlstate(std::move(sqlstate)),
        servers_hint(std::move(servers_hint)) {}

  // A deadlock, a serialization failure, or one of the server's time-outs.
  bool may_pass() const {
    return sqlstate.starts_with("40") || sqlstate == "55P03" || sqlstate == "57014";
  }

  std::string sqlstate;
  std::string servers_hint;
};

// The rows of an answer, as text.
class PgResult {
 public:
  explicit PgResult(pg_result* result);

  size_t rows() const;
  bool is_null(size_t row, size_t column) const;
  // Empty for NULL.
  std::string_view text(size_t row, size_t column) const;

 private:
  friend class PgConnection;

  std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
};

// A session with the server, in UTF-8 and UTC. Its calls block, but never without a way out. They
// throw Unavailable or PgRefusal, and only after the second can the connection be used again.
class PgConnection {
 public:
  // Called several times a second while the server is silent, with how long the present call has
  // taken. It throws to give up.
  using Watch = std::function<void(int64_t waited_ms)>;

  PgConnection(const PgAddress& address, Watch watch);

  // Parameters hold no NUL. Without any, `sql` may be several statements, and the last answers.
  PgResult run(const std::string& sql, std::span<const std::string> parameters = {});
  // Starts a transaction whose locks the server frees if this process is cut off from it.
  void begin();
  void commit() { run("COMMIT"); }

 private:
  void connect(const PgAddress& address, const PgAddress::Host& host, const std::string& ip);
  [[noreturn]] void refuse_login() const;
  void set_up(const PgAddress& address);
  void await(short events, int64_t started_ms, int64_t limit_ms = 0);
  void receive();
  [[noreturn]] void lose() const;
  void check(const PgResult& result) const;

  Watch watch_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

// In double quotes, so that any name stays a name.
std::string pg_identifier(std::string_view name);

}  // namespace weir
