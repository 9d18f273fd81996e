#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "base/clock.h"
#include "base/hash.h"
#include "base/network.h"

namespace weir {

// What lies between the nodes of a simulation. As with TCP, a message waits out a short partition,
// and a long one breaks its connection.
class SimulatedWires {
  class End;

 public:
  class Port final : public Network {
   public:
    Port(SimulatedWires& wires, std::string address);
    Port(const Port&) = delete;
    ~Port() override;

    std::string address() const override { return address_; }
    void listen(Listener& listener) override { listener_ = &listener; }
    ConnectionPtr dial(const std::string& address) override;
    void flush() override {}

    // Delivers one message, and returns whether there was any.
    bool step();
    int64_t next_delivery_ns() const;
    // As a process that is killed does, unless its machine goes with it.
    void hang_up();
    // One of its connections breaks, and what is on its way is lost.
    void reset_one();

    bool is_frozen = false;

   private:
    friend class SimulatedWires;

    SimulatedWires& wires_;
    std::string address_;
    Listener* listener_ = nullptr;
    std::vector<std::shared_ptr<End>> ends_;
  };

  SimulatedWires(const Clock& clock, Random& random, int64_t patience_ms)
      : clock_(clock), random_(random), patience_ns_(patience_ms * kNanosPerMilli) {}

  void part(const std::string& a, const std::string& b) { partitions_.insert(std::minmax(a, b)); }
  void heal() { partitions_.clear(); }
  // Breaks the connections that have been silent for too long.
  void step();

  int64_t most_delay_ns = 200'000;

 private:
  bool is_parted(const End& end) const;

  const Clock& clock_;
  Random& random_;
  int64_t patience_ns_;
  std::map<std::string, Port*> ports_;
  std::set<std::pair<std::string, std::string>> partitions_;
};

}  // namespace weir
