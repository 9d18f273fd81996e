#include "cluster/mesh.h"

#include <algorithm>
#include <utility>

#include "data/bytes.h"
#include "engine/node/segment.h"

namespace weir {
namespace {

constexpr int64_t kRedialNs = 200 * kNanosPerMilli;
constexpr int64_t kPingNs = 1'000 * kNanosPerMilli;
constexpr int64_t kPingsPerTrial = 60;

enum PingLength : uint8_t { kShort, kLong };

std::string message_of(WireKind kind, std::initializer_list<int64_t> numbers) {
  std::string message(1, static_cast<char>(kind));
  for (const int64_t number : numbers) put_number(message, number);
  return message;
}

}  // namespace

Mesh::Mesh(Network& network, Runnable& bell, Errands& errands, Carrier carrier,
           std::function<void(const std::string&)> warn, size_t trial_bytes)
    : network_(network),
      bell_(bell),
      errands_(errands),
      carrier_(std::move(carrier)),
      warn_(std::move(warn)),
      trial_bytes_(trial_bytes) {
  network_.listen(*this);
}

void Mesh::become(NodeId self) {
  const std::lock_guard lock(mutex_);
  self_ = self;
  while (!peers_.empty()) drop(peers_.begin()->first);
  for (const auto& [node, call] : std::exchange(calls_, {})) {
    if (call.connection) call.connection->close();
  }
  events_.clear();
}

int64_t Mesh::tend(const ClusterView& view, int64_t now_ns) {
  const std::lock_guard lock(mutex_);
  int64_t next_ns = INT64_MAX;
  std::vector<NodeId> gone;
  for (auto& [node, peer] : peers_) {
    if (!view.member(node) && peer.was_member) gone.push_back(node);
    peer.was_member = view.member(node) != nullptr;
    if (peer.pings == 0 || now_ns >= peer.measured_ns + kPingNs) measure(peer, now_ns);
    next_ns = std::min(next_ns, peer.measured_ns + kPingNs);
  }
  for (const NodeId node : gone) drop(node);
  std::erase_if(calls_, [&](const auto& call) { return !view.member(call.first); });
  if (!view.member(self_)) return next_ns;
  for (const auto& [node, listed] : view.members) {
    if (listed.entry->created >= view.members.at(self_).entry->created) continue;
    Call& call = calls_[node];
    if (call.is_dialing || call.connection) continue;
    if (now_ns < call.next_ns) {
      next_ns = std::min(next_ns, call.next_ns);
      continue;
    }
    call = {true, now_ns + kRedialNs};
    dial(node, listed.record->address);
  }
  return next_ns;
}

void Mesh::dial(NodeId node, const std::string& address) {
  errands_.start([this, node, address, self = self_] {
    const ConnectionPtr connection = network_.dial(address);
    std::unique_lock lock(mutex_);
    const auto call = calls_.find(node);
    if (call == calls_.end() || self != self_) {
      if (connection) connection->close();
      return false;
    }
    call->second.is_dialing = false;
    if (!connection || connection->is_broken()) return false;
    call->second.connection = connection;
    greet(*connection, node);
    lock.unlock();
    network_.flush();
    return true;
  });
}

void Mesh::greet(Connection& connection, NodeId node) const {
  connection.send(
      message_of(WireKind::Hello, {static_cast<int64_t>(self_), static_cast<int64_t>(node)}));
}

void Mesh::hear_greeting(const ConnectionPtr& connection, ByteReader in) {
  const auto node = static_cast<NodeId>(in.number());
  if (static_cast<NodeId>(in.number()) != self_) return connection->close();
  if (peers_.contains(node)) drop(node);
  const auto call = calls_.find(node);
  if (call == calls_.end() || call->second.connection != connection) greet(*connection, node);
  peers_[node] = {connection};
  callers_[connection.get()] = node;
  has_news_ = true;
  bell_.wake();
}

void Mesh::drop(NodeId node) {
  const ConnectionPtr connection = peers_.extract(node).mapped().connection;
  callers_.erase(connection.get());
  connection->close();
  events_.push_back({node});
  has_news_ = true;
  bell_.wake();
}

void Mesh::on_close(const ConnectionPtr& connection, const std::string& fault) {
  const std::lock_guard lock(mutex_);
  if (const auto caller = callers_.find(connection.get()); caller != callers_.end())
    drop(caller->second);
  for (auto& [node, call] : calls_) {
    if (call.connection != connection) continue;
    call.connection = nullptr;
    bell_.wake();
  }
  constexpr size_t kMostFaults = 100;
  if (!fault.empty() && faults_.size() < kMostFaults && faults_.insert(fault).second) warn_(fault);
}

void Mesh::on_message(const ConnectionPtr& connection, std::string_view message) try {
  ByteReader in(message);
  const WireKind kind{in.byte()};
  std::unique_lock lock(mutex_);
  const auto caller = callers_.find(connection.get());
  if (caller == callers_.end())
    return kind == WireKind::Hello ? hear_greeting(connection, in) : connection->close();
  Peer& peer = peers_.at(caller->second);
  if (kind == WireKind::Ping) {
    connection->send(message_of(WireKind::Pong, {in.number(), in.number()}));
  } else if (kind == WireKind::Pong) {
    hear_pong(peer, in);
  } else if (kind == WireKind::Control) {
    events_.push_back({caller->second, std::string(message)});
    bell_.wake();
  } else {
    const auto delay_ns = static_cast<int64_t>(peer.figures.delay * 1e9);
    lock.unlock();
    carrier_(connection, message, delay_ns);
  }
} catch (const RunError&) {
  connection->close();
}

void Mesh::measure(Peer& peer, int64_t now_ns) const {
  const int64_t carried = peer.connection->bytes_carried();
  const double seconds = in_seconds(now_ns - std::exchange(peer.measured_ns, now_ns));
  const auto bits = static_cast<double>(8 * (carried - std::exchange(peer.carried_bytes, carried)));
  LinkFigures& link = peer.figures;
  if (peer.pings > 0) {
    link.traffic += kWeightOfNews * (bits / seconds - link.traffic);
    link.capacity = std::max(link.capacity, link.traffic);
  }
  peer.connection->send(message_of(WireKind::Ping, {kShort, now_ns}));
  if (peer.pings++ % kPingsPerTrial > 1) return;
  peer.connection->send(message_of(WireKind::Ping, {kLong, now_ns}).append(trial_bytes_, '\0'));
  // Both sides make them.
  peer.carried_bytes += static_cast<int64_t>(2 * trial_bytes_);
}

// An answer may have waited at either end, so the best of late counts for more than the worst.
void Mesh::hear_pong(Peer& peer, ByteReader in) const {
  const int64_t length = in.number();
  const int64_t now_ns = bell_.scheduler().clock().steady_ns();
  const double seconds = in_seconds(std::max<int64_t>(now_ns - in.number(), 1));
  LinkFigures& link = peer.figures;
  if (length == kShort) {
    const double delay = seconds / 2;
    link.delay += (link.delay == 0 || delay < link.delay ? 1 : 0.1) * (delay - link.delay);
    return;
  }
  const double capacity =
      static_cast<double>(8 * trial_bytes_) / std::max(seconds - 2 * link.delay, seconds / 2);
  link.capacity += (capacity > link.capacity ? 1 : kWeightOfNews) * (capacity - link.capacity);
}

std::deque<Mesh::Event> Mesh::take_events() {
  const std::lock_guard lock(mutex_);
  return std::exchange(events_, {});
}

ConnectionPtr Mesh::connection_to(NodeId node) const {
  const std::lock_guard lock(mutex_);
  const auto peer = peers_.find(node);
  return peer == peers_.end() ? nullptr : peer->second.connection;
}

void Mesh::send(NodeId to, const std::string& message) {
  if (const ConnectionPtr connection = connection_to(to)) return connection->send(message);
  const std::lock_guard lock(mutex_);
  if (to != self_) return;
  events_.push_back({to, message});
  bell_.wake();
}

std::map<NodeId, LinkFigures> Mesh::links() const {
  const std::lock_guard lock(mutex_);
  std::map<NodeId, LinkFigures> links;
  for (const auto& [node, peer] : peers_) links[node] = peer.figures;
  return links;
}

}  // namespace weir
