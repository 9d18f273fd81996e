#include "connectors/jdbc/connection.h"

#include <netdb.h>
#include <poll.h>

#include <algorithm>
#include <vector>

#include <fmt/core.h>
#include <libpq-fe.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/unavailable.h"

namespace weir {
namespace {

constexpr int kLookMs = 100;
constexpr const char* kReachHint = "check that the server runs, and the host and port in 'url'";

int64_t now_ms() { return SystemClock().steady_ns() / kNanosPerMilli; }

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string first_line(std::string_view text) {
  return std::string(trim(text.substr(0, text.find('\n'))));
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

std::string field_of(const PGresult* result, int field) {
  const char* text = PQresultErrorField(result, field);
  return text ? text : "";
}

// The first line of a detail or a hint, without its full stop.
std::string sentence_of(const PGresult* result, int field) {
  std::string line = first_line(field_of(result, field));
  if (line.ends_with('.')) line.pop_back();
  return line;
}

// As numbers. A Unix socket has one, which is empty.
std::vector<std::string> addresses_of(const std::string& host) {
  if (host.starts_with('/') || host.starts_with('@')) return {""};
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int code = getaddrinfo(host.c_str(), nullptr, &wanted, &first); code != 0)
    throw Unavailable(fmt::format("cannot find the host {}: {}", host, gai_strerror(code)),
                      kReachHint);
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> all(first, freeaddrinfo);
  std::vector<std::string> found;
  for (const addrinfo* one = first; one; one = one->ai_next) {
    char text[NI_MAXHOST] = "";
    getnameinfo(one->ai_addr, one->ai_addrlen, text, sizeof text, nullptr, 0, NI_NUMERICHOST);
    found.emplace_back(text);
  }
  return found;
}

// Stops at the first for which `attempt` does not throw Unavailable, or throws the last one's.
template <typename T, typename Attempt>
void try_in_turn(const std::vector<T>& choices, const Attempt& attempt) {
  for (const T& choice : choices) {
    try {
      return attempt(choice);
    } catch (const Unavailable&) {
      if (&choice == &choices.back()) throw;
    }
  }
}

// The server is going down, coming up, out of room, or a replica that has yet to be promoted.
bool means_away(std::string_view sqlstate) {
  return (sqlstate.starts_with("08") && sqlstate != "08P01") || sqlstate.starts_with("57P") ||
         (sqlstate.starts_with("53") && sqlstate != "53400") || sqlstate == "25006" ||
         sqlstate == "25P03";
}

// Why a login failed. libpq gives only text, which has a line for each way that it tried:
//   connection to server at "host", port 5432 failed: FATAL:  28P01: password authentication ...
struct LoginFault {
  explicit LoginFault(std::string_view text) {
    constexpr std::string_view kFailed = "failed: ";
    constexpr std::string_view kCodeFollows = ":  ";
    if (text.starts_with("connection to server") && contains(text, kFailed)) {
      text.remove_prefix(text.find(kFailed) + kFailed.size());
    }
    cause = first_line(text);
    const size_t code = cause.find(kCodeFollows) + kCodeFollows.size();
    if (contains(cause, kCodeFollows) && cause.size() > code + 7 && cause[code + 5] == ':') {
      sqlstate = cause.substr(code, 5);
      cause.erase(0, code + 7);
    }
  }

  // Waiting would not help.
  bool is_lasting() const {
    // PgBouncer has this one code for a wrong login, a full pool and a server that is down.
    if (sqlstate == "08P01")
      return contains_any(cause,
                          {"authentication", "no such", "unsupported", "not allowed", "required"});
    if (!sqlstate.empty()) return !means_away(sqlstate);
    // An IPv6 address is "not supported" on a machine that has only IPv4.
    return !cause.starts_with("could not create socket") &&
           contains_any(cause, {"certificate", "private key", "does not support", "channel binding",
                                "invalid", "no password", "GSSAPI", "not supported"});
  }

  std::string sqlstate;
  std::string cause;
};

}  // namespace

PgResult::PgResult(pg_result* result) : result_(result, PQclear) {}

size_t PgResult::rows() const { return PQntuples(result_.get()); }

bool PgResult::is_null(size_t row, size_t column) const {
  return PQgetisnull(result_.get(), row, column) != 0;
}

std::string_view PgResult::text(size_t row, size_t column) const {
  return {PQgetvalue(result_.get(), row, column),
          static_cast<size_t>(PQgetlength(result_.get(), row, column))};
}

// libpq's own walk through the hosts and their addresses has no time-outs unless it may block.
PgConnection::PgConnection(const PgAddress& address, Watch watch)
    : watch_(std::move(watch)), connection_(nullptr, PQfinish) {
  try_in_turn(address.hosts, [&](const PgAddress::Host& host) {
    try_in_turn(addresses_of(host.name),
                [&](const std::string& ip) { connect(address, host, ip); });
  });
  set_up(address);
}

void PgConnection::connect(const PgAddress& address, const PgAddress::Host& host,
                           const std::string& ip) {
  std::map<std::string, std::string> all = address.keywords;
  all.insert({{"host", host.name},
              {"hostaddr", ip},
              {"port", host.port},
              {"client_encoding", "UTF8"},
              {"fallback_application_name", "weir"},
              {"keepalives_idle", "10"},
              {"keepalives_interval", "5"},
              {"keepalives_count", "4"}});
  std::vector<const char*> keywords, values;
  for (const auto& [keyword, value] : all) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);

  const int64_t started_ms = now_ms();
  connection_.reset(PQconnectStartParams(keywords.data(), values.data(), /*expand_dbname=*/0));
  if (!connection_) throw std::bad_alloc();
  PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  PQsetErrorVerbosity(connection_.get(), PQERRORS_VERBOSE);
  for (auto state = PGRES_POLLING_WRITING; state != PGRES_POLLING_OK;) {
    if (PQstatus(connection_.get()) == CONNECTION_BAD) refuse_login();
    await(state == PGRES_POLLING_READING ? POLLIN : POLLOUT, started_ms,
          address.connect_timeout_ms);
    state = PQconnectPoll(connection_.get());
  }
  PQsetErrorVerbosity(connection_.get(), PQERRORS_TERSE);
  if (PQsetnonblocking(connection_.get(), 1) != 0) lose();
}

void PgConnection::refuse_login() const {
  const LoginFault fault(PQerrorMessage(connection_.get()));
  if (!fault.is_lasting()) throw Unavailable(fault.cause, fault.sqlstate.empty() ? kReachHint : "");
  const bool is_about_user = fault.sqlstate.starts_with("28") ||
                             contains(fault.cause, "authentication") ||
                             PQconnectionNeedsPassword(connection_.get());
  throw PgRefusal(fault.sqlstate, "cannot log in: " + fault.cause,
                  is_about_user ? "check 'username' and 'password', and the server's pg_hba.conf"
                                : "check the database's name and the parameters in 'url'");
}

// What is read has one spelling, no time goes into compiling short statements, and what was
// committed outlives a crash of the server, and is on its synchronous standbys.
void PgConnection::set_up(const PgAddress& address) {
  run("SET DateStyle = 'ISO, YMD'; SET TimeZone = 'UTC'; SET extra_float_digits = 3; "
      "SET bytea_output = hex; SET array_nulls = on; SET jit = off; "
      "SELECT set_config('synchronous_commit', 'on', false) "
      "WHERE current_setting('synchronous_commit') = 'off'");
  if (address.search_path.empty()) return;
  run("SELECT set_config('search_path', $1, false)", std::span(&address.search_path, 1));
}

void PgConnection::begin() { run("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '60s'"); }

PgResult PgConnection::run(const std::string& sql, std::span<const std::string> parameters) {
  PGconn* const connection = connection_.get();
  std::vector<const char*> values(parameters.size());
  std::ranges::transform(parameters, values.begin(), &std::string::c_str);
  const int64_t started_ms = now_ms();
  const int sent = parameters.empty()
                       ? PQsendQuery(connection, sql.c_str())
                       : PQsendQueryParams(connection, sql.c_str(), std::ssize(values), nullptr,
                                           values.data(), nullptr, nullptr, 0);
  if (sent == 0) lose();
  for (int unsent = PQflush(connection); unsent != 0; unsent = PQflush(connection)) {
    if (unsent < 0) lose();
    await(POLLIN | POLLOUT, started_ms);
    receive();
  }

  PgResult last(nullptr);
  while (true) {
    while (PQisBusy(connection) != 0) {
      await(POLLIN, started_ms);
      receive();
    }
    PgResult next(PQgetResult(connection));
    if (!next.result_) break;
    last = std::move(next);
  }
  // An error ends the statements, so it is the last result.
  check(last);
  return last;
}

void PgConnection::await(short events, int64_t started_ms, int64_t limit_ms) {
  pollfd socket{PQsocket(connection_.get()), events};
  if (socket.fd < 0) lose();
  while (poll(&socket, 1, kLookMs) <= 0) {
    const int64_t waited_ms = now_ms() - started_ms;
    if (limit_ms > 0 && waited_ms >= limit_ms)
      throw Unavailable("no connection within " + format_duration(limit_ms), kReachHint);
    watch_(waited_ms);
  }
}

void PgConnection::receive() {
  if (PQconsumeInput(connection_.get()) == 0) lose();
}

void PgConnection::lose() const {
  throw Unavailable(first_line(PQerrorMessage(connection_.get())));
}

void PgConnection::check(const PgResult& result) const {
  const PGresult* const raw = result.result_.get();
  const ExecStatusType status = PQresultStatus(raw);
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return;
  std::string sqlstate = field_of(raw, PG_DIAG_SQLSTATE);
  if (sqlstate.empty()) lose();
  std::string message = field_of(raw, PG_DIAG_MESSAGE_PRIMARY);
  if (sqlstate == "25006")
    throw Unavailable(message, "if 'url' names several hosts, add targetServerType=primary to it");
  if (means_away(sqlstate)) throw Unavailable(message);
  if (const std::string detail = sentence_of(raw, PG_DIAG_MESSAGE_DETAIL); !detail.empty())
    message += fmt::format(" ({})", detail);
  throw PgRefusal(std::move(sqlstate), std::move(message), {},
                  sentence_of(raw, PG_DIAG_MESSAGE_HINT));
}

std::string pg_identifier(std::string_view name) {
  std::string out = "\"";
  for (const char c : name) out.append(c == '"' ? 2 : 1, c);
  return out + '"';
}

}  // namespace weir
