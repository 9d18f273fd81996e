#include "probe/command.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <thread>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace weir::probe {
namespace {

// The link closes if it succeeds.
[[noreturn]] void become(const std::vector<std::string>& words, int link, pid_t parent) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  char go = 0;
  if (read(link, &go, 1) != 0 || getppid() != parent) _exit(1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  execvp(pointers[0], pointers.data());
  const int cause = errno;
  _exit(write(link, &cause, sizeof cause) > 0 ? 127 : 1);
}

}  // namespace

Command::Command(const std::vector<std::string>& words) : name_(words[0]) {
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
  link_ = Descriptor(ends[0]);
  const Descriptor other_end(ends[1]);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t parent = getpid();
  id_ = checked(fork());
  if (id_ > 0) return;
  close(ends[0]);
  become(words, ends[1], parent);
}

void Command::release() {
  int cause = 0;
  // It gives no byte, which would count as one that the command has read.
  shutdown(link_.number(), SHUT_WR);
  if (read(link_.number(), &cause, sizeof cause) <= 0) return;
  throw SqlError({},
                 fmt::format("cannot run {}: {}", quote(name_), ascii_lower(std::strerror(cause))),
                 "after --, give a program and its arguments");
}

std::optional<std::string> Command::finish(std::span<const pid_t> descendants) {
  constexpr int kLooksBeforeKill = 1'000;
  const pid_t id = std::exchange(id_, 0);
  int status = 0;
  if (id == 0) return std::nullopt;
  if (waitpid(id, &status, WNOHANG) != 0) {
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT)
      return fmt::format("{} was ended by signal {}", quote(name_), WTERMSIG(status));
    if (WIFEXITED(status) && status != 0)
      return fmt::format("{} exited with {}", quote(name_), WEXITSTATUS(status));
    return std::nullopt;
  }
  kill(id, SIGTERM);
  for (const pid_t other : descendants) {
    if (other != id) kill(other, SIGTERM);
  }
  for (int looks = 0; waitpid(id, &status, WNOHANG) == 0; ++looks) {
    if (looks == kLooksBeforeKill) kill(id, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return std::nullopt;
}

}  // namespace weir::probe
