#pragma once

#include <deque>
#include <mutex>

#include "base/network.h"
#include "cluster/messages.h"
#include "cluster/registry.h"
#include "data/bytes.h"
#include "engine/node/errands.h"

namespace weir {

// One connection to each other member, which the later of the two dials, and what it is like. Safe
// for any thread.
class Mesh final : private Network::Listener {
 public:
  struct Event {
    NodeId from = 0;
    std::string message;  // Empty if the connection has broken.
  };

  // Is given what is not for the member's state machine, with the link's delay.
  using Carrier = std::function<void(const ConnectionPtr&, std::string_view, int64_t delay_ns)>;

  // `bell` is woken for each event. A link's capacity is measured with `trial_bytes`.
  Mesh(Network& network, Runnable& bell, Errands& errands, Carrier carrier,
       std::function<void(const std::string&)> warn, size_t trial_bytes);

  // Breaks all connections.
  void become(NodeId self);
  // Dials, measures, and hangs up on those that have left. Returns when to call it again.
  int64_t tend(const ClusterView& view, int64_t now_ns);
  std::deque<Event> take_events();
  // Whether the nodes that it reaches have changed since the last call.
  bool take_news() { return has_news_.exchange(false); }

  // Null if there is none.
  ConnectionPtr connection_to(NodeId node) const;
  // It is lost if there is none. The node may be this one.
  void send(NodeId to, const std::string& message);
  void flush() { network_.flush(); }
  std::map<NodeId, LinkFigures> links() const;

 private:
  struct Peer {
    ConnectionPtr connection;
    bool was_member = false;
    LinkFigures figures = {};
    int64_t measured_ns = 0;
    int64_t carried_bytes = 0;
    int64_t pings = 0;
  };

  struct Call {
    bool is_dialing = false;
    int64_t next_ns = 0;
    ConnectionPtr connection = nullptr;
  };

  void on_message(const ConnectionPtr& connection, std::string_view message) override;
  void on_close(const ConnectionPtr& connection, const std::string& fault) override;

  void dial(NodeId node, const std::string& address);
  // These need the mutex.
  void greet(Connection& connection, NodeId node) const;
  void hear_greeting(const ConnectionPtr& connection, ByteReader in);
  void measure(Peer& peer, int64_t now_ns) const;
  void hear_pong(Peer& peer, ByteReader in) const;
  void drop(NodeId node);

  Network& network_;
  Runnable& bell_;
  Errands& errands_;
  Carrier carrier_;
  std::function<void(const std::string&)> warn_;
  size_t trial_bytes_;
  std::atomic<bool> has_news_ = false;

  mutable std::mutex mutex_;
  NodeId self_ = 0;
  std::map<NodeId, Peer> peers_;
  std::map<const Connection*, NodeId> callers_;  // Of those.
  std::map<NodeId, Call> calls_;
  std::deque<Event> events_;
  std::set<std::string> faults_;  // That have been reported.
};

}  // namespace weir
