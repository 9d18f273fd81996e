#include "tests/cluster/simulated_network.h"

#include <algorithm>
#include <deque>
#include <optional>

namespace weir {

class SimulatedWires::End final : public Connection {
 public:
  End(SimulatedWires& wires, Port* port, std::string far_address)
      : wires(wires),
        port(port),
        address(port->address()),
        far_address(std::move(far_address)),
        heard_ns(wires.clock_.steady_ns()) {}

  void send(std::string_view message) override {
    carried += std::ssize(message);
    post(std::string(message));
  }
  void close() override {
    post(std::nullopt);
    has_broken = true;
  }
  bool is_broken() const override { return has_broken; }
  int64_t bytes_carried() const override { return carried; }

  struct Delivery {
    int64_t due_ns;
    std::optional<std::string> message;  // With none, the other has hung up.
  };

  SimulatedWires& wires;
  Port* port;  // Null once its process is gone.
  std::string address;
  std::string far_address;
  std::weak_ptr<End> far;
  std::deque<Delivery> inbox;
  int64_t heard_ns;
  int64_t carried = 0;
  bool has_broken = false;

 private:
  void post(std::optional<std::string> message) {
    const std::shared_ptr<End> other = far.lock();
    if (has_broken || !other || other->has_broken) return;
    const int64_t delay_ns = wires.random_.between(0, wires.most_delay_ns);
    other->inbox.push_back({wires.clock_.steady_ns() + delay_ns, std::move(message)});
  }
};

SimulatedWires::Port::Port(SimulatedWires& wires, std::string address)
    : wires_(wires), address_(std::move(address)) {
  wires_.ports_[address_] = this;
}

SimulatedWires::Port::~Port() {
  wires_.ports_.erase(address_);
  for (const std::shared_ptr<End>& end : ends_) {
    end->port = nullptr;
    end->has_broken = true;
  }
}

ConnectionPtr SimulatedWires::Port::dial(const std::string& address) {
  const auto own = ends_.emplace_back(std::make_shared<End>(wires_, this, address));
  const auto port = wires_.ports_.find(address);
  if (port == wires_.ports_.end()) {
    own->inbox.push_back({wires_.clock_.steady_ns() + wires_.most_delay_ns, std::nullopt});
    return own;
  }
  const auto other =
      port->second->ends_.emplace_back(std::make_shared<End>(wires_, port->second, address_));
  own->far = other;
  other->far = own;
  return own;
}

bool SimulatedWires::Port::step() {
  const size_t first = wires_.random_.next() % (ends_.size() + 1);
  for (size_t i = 0; i < ends_.size(); ++i) {
    End& end = *ends_[(first + i) % ends_.size()];
    if (!end.has_broken &&
        (end.inbox.empty() || end.inbox.front().due_ns > wires_.clock_.steady_ns() ||
         wires_.is_parted(end)))
      continue;
    const std::shared_ptr<End> held = ends_[(first + i) % ends_.size()];
    if (end.has_broken || !end.inbox.front().message) {
      end.has_broken = true;
      std::erase(ends_, held);
      listener_->on_close(held, "");
    } else {
      const std::string message = std::move(*end.inbox.front().message);
      end.inbox.pop_front();
      listener_->on_message(held, message);
    }
    return true;
  }
  return false;
}

int64_t SimulatedWires::Port::next_delivery_ns() const {
  int64_t next_ns = INT64_MAX;
  for (const std::shared_ptr<End>& end : ends_) {
    if (!end->inbox.empty() && !wires_.is_parted(*end))
      next_ns = std::min(next_ns, end->inbox.front().due_ns);
  }
  return next_ns;
}

void SimulatedWires::Port::hang_up() {
  for (const std::shared_ptr<End>& end : ends_) end->close();
}

void SimulatedWires::Port::reset_one() {
  if (ends_.empty()) return;
  End& end = *ends_[wires_.random_.below(ends_.size())];
  if (const std::shared_ptr<End> other = end.far.lock()) other->inbox.clear();
  end.close();
}

bool SimulatedWires::is_parted(const End& end) const {
  return !partitions_.empty() && partitions_.contains(std::minmax(end.address, end.far_address));
}

void SimulatedWires::step() {
  for (const auto& [address, port] : ports_) {
    for (const std::shared_ptr<End>& end : port->ends_) {
      const std::shared_ptr<End> other = end->far.lock();
      if (other && !other->has_broken && !other->port->is_frozen && !is_parted(*end))
        end->heard_ns = clock_.steady_ns();
      if (!port->is_frozen && clock_.steady_ns() > end->heard_ns + patience_ns_) end->close();
    }
  }
}

}  // namespace weir
