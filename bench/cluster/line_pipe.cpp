#include "bench/cluster/line_pipe.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace weir::bench {

LinePipe::LinePipe(std::string path, LineHandler on_line) : path_(std::move(path)) {
  if (mkfifo(path_.c_str(), 0600) == 0) holder_ = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  const int input = holder_ < 0 ? -1 : open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (input < 0) throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
  fcntl(input, F_SETPIPE_SZ, 1 << 20);
  reader_ = std::jthread([input, on_line = std::move(on_line)] {
    read_lines(input, on_line);
    close(input);
  });
}

LinePipe::~LinePipe() { close(holder_); }

}  // namespace weir::bench
