#pragma once

#include <string>

#include "bench/service_guard.h"

namespace weir::bench {

// A broker that tools/services runs on loopback, for no longer than this object or this process.
class KafkaBroker {
 public:
  // Keeps its log in memory if there is room, and otherwise under `folder`. On a virtual machine
  // the host's work for the disk can pause every core, the engine's too. Throws std::runtime_error.
  explicit KafkaBroker(const std::string& folder);

  const std::string& address() const { return address_; }
  bool is_in_memory() const;

 private:
  std::string data_folder_;
  ServiceGuard guard_;
  std::string address_;
};

}  // namespace weir::bench
