#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace weir {

// Carries whole messages between two nodes that trust each other. Each arrives once and in order,
// until the connection breaks, as it does when the other side is silent for too long. Safe for any
// thread, and never blocks.
class Connection {
 public:
  virtual ~Connection() = default;

  // It waits for the connection to open, and perhaps for Network::flush().
  virtual void send(std::string_view message) = 0;
  virtual void close() = 0;
  // True before the listener is told.
  virtual bool is_broken() const = 0;
  // In both directions.
  virtual int64_t bytes_carried() const = 0;
};
using ConnectionPtr = std::shared_ptr<Connection>;

// The seam through which nodes reach each other. Safe for any thread.
class Network {
 public:
  // Called one at a time, on any thread, and never from within a call on a connection.
  class Listener {
   public:
    virtual void on_message(const ConnectionPtr& connection, std::string_view message) = 0;
    // Also for one that never opened. `fault` is empty unless a wrong setting may be the cause.
    virtual void on_close(const ConnectionPtr& connection, const std::string& fault) = 0;

   protected:
    ~Listener() = default;
  };

  virtual ~Network() = default;

  // What others dial.
  virtual std::string address() const = 0;
  // Called once, before all else. The listener outlives the network's use.
  virtual void listen(Listener& listener) = 0;
  // It may block to look up a name, but not to connect. Null if there is no such address.
  virtual ConnectionPtr dial(const std::string& address) = 0;
  virtual void flush() = 0;
};

}  // namespace weir
