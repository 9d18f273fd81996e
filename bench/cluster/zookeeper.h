#pragma once

#include <string>

#include "bench/service_guard.h"

namespace weir::bench {

// A server that tools/services runs on loopback, for no longer than this object or this process.
class ZooKeeper {
 public:
  static constexpr int kTimeoutS = 2;  // What nodes ask of it.

  // Keeps its data under `folder`. Throws std::runtime_error.
  explicit ZooKeeper(const std::string& folder);

  const std::string& address() const { return address_; }

 private:
  ServiceGuard guard_;
  std::string address_;
};

}  // namespace weir::bench
