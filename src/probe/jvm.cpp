#include "probe/jvm.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "probe/descriptor.h"
#include "probe/proc_files.h"

namespace weir::probe {
namespace {

constexpr unsigned kPatienceSeconds = 20;

// In the process's own /tmp, under the id that it has in its own namespace.
std::string temporary_path(pid_t process, const std::string& prefix, const std::string& suffix) {
  const std::string status = read_proc_file(process, "status");
  const std::string_view ids = proc_field(status, "NSpid");
  const std::string own_id =
      ids.empty() ? std::to_string(process) : std::string(ids.substr(ids.rfind('\t') + 1));
  return proc_path(process, "root/tmp/") + prefix + own_id + suffix;
}

std::string map_path(pid_t process) { return temporary_path(process, "perf-", ".map"); }

// jcmd knocks with SIGQUIT, which would end a JVM that does not catch it yet, or the program that a
// JVM's child has become.
bool can_be_asked(pid_t process) {
  const std::string caught(proc_field(read_proc_file(process, "status"), "SigCgt"));
  const bool catches = (std::strtoull(caught.c_str(), nullptr, 16) >> (SIGQUIT - 1) & 1) != 0;
  const bool listens = access(temporary_path(process, ".java_pid", "").c_str(), F_OK) == 0;
  return std::ranges::any_of(threads_of(process), [&](pid_t thread) {
    const std::string name = read_proc_file(process, "task/" + std::to_string(thread) + "/comm");
    return (catches && name.starts_with("Signal Dispatch")) ||
           (listens && name.starts_with("Attach Listener"));
  });
}

// It runs as the JVM's user: only that one is answered, and the program is that user's to choose.
[[noreturn]] void become_jcmd(pid_t process, const struct stat& owner,
                              const std::filesystem::path& java) {
  const std::string id = std::to_string(process);
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  setsid();
  const bool changes_user = geteuid() == 0 && owner.st_uid != 0;
  if (changes_user &&
      (setgroups(0, nullptr) != 0 || setgid(owner.st_gid) != 0 || setuid(owner.st_uid) != 0))
    _exit(1);
  alarm(kPatienceSeconds);
  const char* const words[] = {"jcmd", id.c_str(), "Compiler.perfmap", nullptr};
  char* const no_variables[] = {nullptr};
  // A JVM in a container of root's has no say in what root runs outside it.
  std::error_code unknown;
  if (std::filesystem::equivalent(java, proc_path(process, "exe"), unknown) || changes_user)
    execve((java.parent_path() / "jcmd").c_str(), const_cast<char**>(words), no_variables);
  execvpe("jcmd", const_cast<char**>(words), no_variables);
  _exit(127);
}

}  // namespace

std::string read_perf_map(pid_t process) {
  const Descriptor file(
      open(map_path(process).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat map{}, owner{};
  if (fstat(file.number(), &map) != 0 || stat(proc_path(process, "").c_str(), &owner) != 0)
    return {};
  if (!S_ISREG(map.st_mode) || map.st_uid != owner.st_uid) return {};
  std::string text(std::min<size_t>(map.st_size, 256 << 20), '\0');
  text.resize(std::max<ssize_t>(read(file.number(), text.data(), text.size()), 0));
  return text;
}

std::string ask_jvm_for_perf_map(pid_t process) {
  struct stat owner{};
  std::error_code unknown;
  const std::filesystem::path java =
      std::filesystem::read_symlink(proc_path(process, "exe"), unknown);
  if (stat(proc_path(process, "").c_str(), &owner) != 0 || !can_be_asked(process))
    throw RunError("it could not be asked for them",
                   "probe it while it runs, and without -XX:+DisableAttachMechanism");
  const std::string path = map_path(process);
  const bool was_there = access(path.c_str(), F_OK) == 0;
  const pid_t child = fork();
  if (child == 0) become_jcmd(process, owner, java);
  int status = -1;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
    throw RunError("there is no jcmd to ask it with", "install a JDK, and not only a JRE");
  std::string map = status == 0 ? read_perf_map(process) : "";
  if (!was_there) unlink(path.c_str());
  if (map.empty()) {
    throw RunError("'jcmd PID Compiler.perfmap' failed",
                   "it needs Java 17 or later without -XX:+DisableAttachMechanism, and the JVM's "
                   "user or root");
  }
  return map;
}

}  // namespace weir::probe
