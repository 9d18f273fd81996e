#include "cluster/tcp_network.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "data/parse_value.h"

namespace weir {
namespace {

// How long a busy worker lets messages gather, in either direction.
constexpr int64_t kLookNs = 250'000;
constexpr size_t kMostConnections = 2048;

using Found = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

std::pair<std::string, std::string> split(const std::string& address) {
  const size_t colon = address.rfind(':');
  if (colon == std::string::npos || address.ends_with(']')) return {address, ""};
  const bool is_bracketed = address.starts_with('[') && colon >= 2;
  return {address.substr(is_bracketed, colon - 2 * size_t{is_bracketed}),
          address.substr(colon + 1)};
}

Found resolve(const std::string& address) {
  const auto [host, port] = split(address);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int64_t number = parse_integer(port).value_or(-1);
  const char* name = host.empty() || host == "localhost" ? "127.0.0.1" : host.c_str();
  if (number < 0 || number > UINT16_MAX || getaddrinfo(name, port.c_str(), &hints, &found) != 0)
    return {nullptr, freeaddrinfo};
  return {found, freeaddrinfo};
}

int open_socket(const addrinfo& address) {
  return socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

void turn_on(int socket, int level, int option) {
  const int yes = 1;
  setsockopt(socket, level, option, &yes, sizeof yes);
}

std::pair<std::string, std::string> in_numbers(const sockaddr_storage& address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(reinterpret_cast<const sockaddr*>(&address), sizeof address, host.data(), host.size(),
              port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), port.data()};
}

}  // namespace

TcpPort::TcpPort(const std::string& address, const std::optional<std::string>& advertised) {
  const Found found = resolve(address);
  if (!found)
    throw SqlError({}, quote(address) + " is no address", "write HOST:PORT, as in 127.0.0.1:8471");
  socket_ = open_socket(*found);
  turn_on(socket_, SOL_SOCKET, SO_REUSEADDR);
  sockaddr_storage bound{};
  socklen_t size = sizeof bound;
  const bool listens = bind(socket_, found->ai_addr, found->ai_addrlen) == 0 &&
                       listen(socket_, SOMAXCONN) == 0 &&
                       getsockname(socket_, reinterpret_cast<sockaddr*>(&bound), &size) == 0;
  const auto [number, port] = in_numbers(bound);
  if (!listens || (!advertised && (number == "0.0.0.0" || number == "::"))) {
    close(socket_);
    throw listens ? SqlError({}, "other nodes cannot dial " + quote(address),
                             "add --advertise with this machine's name or address")
                  : SqlError({}, "cannot listen on " + quote(address),
                             "another process may have that port; choose one with --listen");
  }
  is_loopback_ = number.starts_with("127.") || number == "::1";
  auto [host, named_port] = advertised ? split(*advertised) : std::pair(split(address).first, port);
  if (host.empty()) host = number;
  const bool needs_brackets = host.find(':') != std::string::npos && !host.starts_with('[');
  name_ = fmt::format(fmt::runtime(needs_brackets ? "[{}]:{}" : "{}:{}"), host,
                      named_port.empty() ? port : named_port);
}

TcpPort::~TcpPort() { close(socket_); }

TcpNetwork::TcpNetwork(const TcpPort& port, const Clock& clock, std::string secret, bool encrypts,
                       int64_t patience_ms)
    : port_(port),
      clock_(clock),
      trust_(std::move(secret), encrypts),
      patience_ns_(patience_ms * kNanosPerMilli),
      interruptions_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  // TLS writes with no flag against it.
  std::signal(SIGPIPE, SIG_IGN);
}

TcpNetwork::~TcpNetwork() {
  stand_in_ = {};
  for (const auto& connection : *connections_) connection->close();
  close(interruptions_);
}

void TcpNetwork::listen(Listener& listener) {
  listener_ = &listener;
  interrupt();
  stand_in_ = std::jthread([this](const std::stop_token& stop) { stand_in(stop); });
}

std::shared_ptr<const TcpNetwork::Connections> TcpNetwork::connections() const {
  const std::lock_guard lock(mutex_);
  return connections_;
}

void TcpNetwork::change_connections(const std::function<void(Connections&)>& change) {
  const std::lock_guard lock(mutex_);
  auto changed = std::make_shared<Connections>(*connections_);
  change(*changed);
  connections_ = std::move(changed);
}

std::shared_ptr<TcpConnection> TcpNetwork::adopt(int socket, bool has_dialed, std::string peer) {
  turn_on(socket, IPPROTO_TCP, TCP_NODELAY);
  auto connection = std::make_shared<TcpConnection>(
      socket, has_dialed, std::move(peer), static_cast<Owner&>(*this), trust_, clock_.steady_ns());
  change_connections([&](Connections& all) { all.push_back(connection); });
  interrupt();
  return connection;
}

ConnectionPtr TcpNetwork::dial(const std::string& address) {
  const Found found = resolve(address);
  const int socket = found ? open_socket(*found) : -1;
  if (socket < 0) return nullptr;
  if (connect(socket, found->ai_addr, found->ai_addrlen) == 0 || errno == EINPROGRESS)
    return adopt(socket, true, address);
  close(socket);
  return nullptr;
}

// Out of descriptors, it would be told of the same caller without end.
void TcpNetwork::accept_callers() {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  const int socket = accept4(port_.socket(), reinterpret_cast<sockaddr*>(&address), &size,
                             SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (socket >= 0) adopt(socket, false, in_numbers(address).first);
  if ((socket < 0 && errno != EAGAIN) || connections()->size() >= kMostConnections)
    accepts_ = false;
}

void TcpNetwork::note_output(std::shared_ptr<TcpConnection> connection) {
  const std::lock_guard lock(mutex_);
  unflushed_.push_back(std::move(connection));
  has_output_ = true;
}

void TcpNetwork::flush() {
  while (has_output_.load(std::memory_order_relaxed)) {
    std::unique_lock lock(mutex_);
    if (unflushed_.empty()) return;
    const std::shared_ptr<TcpConnection> connection = std::move(unflushed_.back());
    unflushed_.pop_back();
    has_output_ = !unflushed_.empty();
    lock.unlock();
    connection->flush();
  }
}

void TcpNetwork::tend(bool is_idle) {
  if (!is_idle && clock_.steady_ns() < next_look_ns_.load(std::memory_order_relaxed)) return;
  flush();
  if (!is_idle) look();
}

void TcpNetwork::look() { pump(0, nullptr); }

void TcpNetwork::sleep(std::optional<int64_t> nanos, std::atomic<bool>& asleep) {
  pump(nanos, &asleep);
}

void TcpNetwork::interrupt() { eventfd_write(interruptions_, 1); }

void TcpNetwork::pump(std::optional<int64_t> nanos, std::atomic<bool>* asleep) {
  constexpr int64_t kPerSecond = kNanosPerMilli * kMillisPerSecond;
  Listener* listener = listener_;
  const std::shared_ptr<const Connections> all = connections();
  thread_local std::vector<pollfd> waits;
  waits = {{asleep ? interruptions_ : -1, POLLIN},
           {listener && accepts_ ? port_.socket() : -1, POLLIN}};
  for (const auto& connection : *all)
    waits.push_back({connection->socket(),
                     static_cast<short>(POLLIN | (connection->awaits_room() ? POLLOUT : 0))});
  const int64_t most_ns = std::max<int64_t>(nanos.value_or(0), 0);
  const timespec timeout{most_ns / kPerSecond, most_ns % kPerSecond};
  const int ready = ppoll(waits.data(), waits.size(), nanos ? &timeout : nullptr, nullptr);
  if (asleep) *asleep = false;
  const int64_t now_ns = clock_.steady_ns();
  next_look_ns_.store(now_ns + kLookNs, std::memory_order_relaxed);
  if (ready <= 0) return;
  if (eventfd_t count = 0; waits[0].revents != 0) eventfd_read(interruptions_, &count);
  const std::unique_lock lock(handling_, std::try_to_lock);
  if (!lock) return std::this_thread::yield();
  if (waits[1].revents != 0) accept_callers();
  for (size_t i = 0; i < all->size(); ++i) {
    const std::shared_ptr<TcpConnection>& connection = (*all)[i];
    if (waits[2 + i].revents & POLLOUT) connection->flush();
    if (waits[2 + i].revents & ~POLLOUT) {
      connection->receive(
          now_ns, [&](std::string_view message) { listener->on_message(connection, message); });
    }
    if (!connection->is_broken()) continue;
    bool was_there = false;
    change_connections([&](Connections& left) { was_there = std::erase(left, connection) > 0; });
    if (was_there) listener->on_close(connection, connection->fault());
  }
  flush();
}

void TcpNetwork::stand_in(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "weir-links");
  while (!stop.stop_requested()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    if (connections()->size() < kMostConnections && !accepts_.exchange(true)) interrupt();
    // After this process has stood still, what has come meanwhile counts first.
    const int64_t now_ns = clock_.steady_ns();
    if (now_ns >= next_look_ns_) look();
    if (const std::lock_guard lock(handling_); true) {
      const std::shared_ptr<const Connections> all = connections();
      for (const auto& connection : *all) connection->keep_alive(now_ns, patience_ns_);
    }
    flush();
  }
}

}  // namespace weir
