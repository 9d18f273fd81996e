#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/monitor/query.h"
#include "engine/monitor/result_feed.h"

namespace weir {

class NoSuchQuery : public Error {
 public:
  NoSuchQuery(std::string message, std::string hint)
      : Error(std::move(message), std::move(hint), {}, {}) {}
};

// What can be seen of a node, or of `weir run`. Safe for any thread.
class Monitor {
 public:
  virtual NodeStatus status() const = 0;
  virtual std::vector<QueryStatus> queries() const = 0;
  virtual std::vector<GraphStep> graph() const = 0;
  // Both throw NoSuchQuery. The feed is null if it has not run since the start.
  virtual QueryStatus query(const std::string& name) const = 0;
  virtual std::shared_ptr<ResultFeed> results(const std::string& name) const = 0;

 protected:
  ~Monitor() = default;
};

}  // namespace weir
