#include "bench/service_guard.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

namespace weir::bench {

const char* services_tool() { return WEIR_SERVICES; }

ServiceGuard::ServiceGuard(const std::string& server, const std::string& folder) {
  int ends[2];
  process_ = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (process_ < 0) throw std::runtime_error("cannot start a process");
  if (process_ == 0) {
    setsid();  // It must outlive a Ctrl-C.
    dup2(ends[0], STDIN_FILENO);
    execl(WEIR_SERVICES, WEIR_SERVICES, "guard", server.c_str(), "--dir", folder.c_str(), nullptr);
    _exit(1);
  }
  close(ends[0]);
  input_ = ends[1];
}

ServiceGuard::~ServiceGuard() {
  close(input_);
  waitpid(process_, nullptr, 0);
}

}  // namespace weir::bench
