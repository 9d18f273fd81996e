#pragma once

#include <string>
#include <thread>

#include "bench/process.h"

namespace weir::bench {

// A named pipe, and a thread that gives its whole lines to `on_line`, which must not throw. It must
// outlive those that write to it.
class LinePipe {
 public:
  LinePipe(std::string path, LineHandler on_line);
  LinePipe(const LinePipe&) = delete;
  ~LinePipe();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  int holder_ = -1;  // Keeps it from ending before a writer has come.
  std::jthread reader_;
};

}  // namespace weir::bench
