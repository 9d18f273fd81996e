#pragma once

#include <memory>
#include <string>

#include "connectors/connector.h"

namespace weir {

struct SinkContext;

// Takes the packed records of one instance of a sink. Its methods are those of a Sink.
class Delivery {
 public:
  virtual ~Delivery() = default;

  virtual bool has_room() = 0;
  virtual void write(std::string pack) = 0;
  virtual bool prepare() = 0;
  virtual FrozenState freeze() = 0;
  virtual bool finish() = 0;
};

// Sends them as they come. With `holds_barriers`, a barrier waits until they are acknowledged.
std::unique_ptr<Delivery> make_direct_delivery(const SinkContext& context, bool holds_barriers,
                                               const WriteRequest& request);
// Keeps them for the next checkpoint, from which the committer sends them.
std::unique_ptr<Delivery> make_staged_delivery(const WriteRequest& request);

}  // namespace weir
