#pragma once

#include <sys/types.h>

#include <string>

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
  // Deletes the broker when its input closes.
  class Guard {
   public:
    explicit Guard(const std::string& folder);
    Guard(const Guard&) = delete;
    ~Guard();

   private:
    int input_;
    pid_t process_;
  };

  std::string data_folder_;
  Guard guard_;
  std::string address_;
};

}  // namespace weir::bench
