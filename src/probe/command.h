#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "probe/descriptor.h"

namespace weir::probe {

// A program that the probe starts. It waits for release(), so that nothing of it is missed. Its
// standard output goes to standard error, which leaves the first to the profile. Its orphans become
// children of this process.
class Command {
 public:
  explicit Command(const std::vector<std::string>& words);
  Command(const Command&) = delete;
  ~Command() { finish(); }

  pid_t id() const { return id_; }
  // Throws SqlError if it cannot be run.
  void release();
  // Ends it and those descendants, unless it has ended. Returns how it failed, if it did so by
  // itself.
  std::optional<std::string> finish(std::span<const pid_t> descendants = {});

 private:
  std::string name_;
  Descriptor link_;
  pid_t id_;
};

}  // namespace weir::probe
