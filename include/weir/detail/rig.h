#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "weir/detail/graph.h"

namespace weir::detail {

// One element of a graph on the calling thread, for Harness. Each call runs it until it rests.
class Rig {
 public:
  virtual ~Rig() = default;

  virtual void send(size_t input, const void* event) = 0;
  virtual void advance_clock(Duration by) = 0;
  virtual void advance_watermark(Time to) = 0;
  virtual void end() = 0;
  virtual void restart() = 0;

  // Visits the packed events of an output since the last call. They last as long as the rig.
  virtual void take(size_t output, const std::function<void(const char*)>& visit) = 0;
  virtual const void* instance(std::string_view signature, std::string_view key) const = 0;
  virtual size_t instances() const = 0;
  virtual Time now() const = 0;
};

[[gnu::visibility("default")]] std::unique_ptr<Rig> make_rig(const Graph& graph, size_t node,
                                                             Time now);

}  // namespace weir::detail
