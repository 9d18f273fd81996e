#include "bench/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <system_error>

namespace weir::bench {
namespace {

thread_local int64_t last_read_us = 0;

[[noreturn]] void fail(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

double seconds(timeval time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

pid_t start_child(const std::function<void()>& work, int output) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child < 0) fail("cannot start a process");
  if (child > 0) return child;
  dup2(output, STDOUT_FILENO);
  try {
    work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    _exit(1);
  }
  std::fflush(stdout);
  _exit(0);
}

[[noreturn]] void become(const std::vector<std::string>& command, const std::string& errors_path,
                         int64_t most_seconds) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  const int errors = open(errors_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (errors < 0 || dup2(errors, STDERR_FILENO) < 0) fail("cannot write " + errors_path);
  alarm(most_seconds);
  execvp(words[0], words.data());
  fail("cannot run " + command[0]);
}

}  // namespace

int64_t wall_clock_us() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

int64_t line_arrival_us() { return last_read_us; }

std::string content_of(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

void read_lines(int descriptor, const LineHandler& on_line) {
  std::string text;
  char block[1 << 16];
  for (ssize_t count = 0; (count = read(descriptor, block, sizeof block)) > 0;) {
    last_read_us = wall_clock_us();
    text.append(block, count);
    size_t start = 0;
    for (size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
      on_line(std::string_view(text).substr(start, end - start));
    }
    text.erase(0, start);
  }
}

Cost run_in_child(const std::function<void()>& work, const LineHandler& on_line) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot make a pipe");
  // A burst of output then does not wait for this process.
  fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
  const auto start = std::chrono::steady_clock::now();
  const pid_t child = start_child(work, ends[1]);
  close(ends[1]);
  std::exception_ptr refusal;
  try {
    read_lines(ends[0], on_line);
  } catch (...) {
    refusal = std::current_exception();
    kill(child, SIGKILL);
  }
  close(ends[0]);

  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  if (refusal) std::rethrow_exception(refusal);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    throw std::runtime_error("a process did not end in time");
  }
  if (status != 0) throw std::runtime_error("a process failed");
  return {wall.count(), seconds(usage.ru_utime) + seconds(usage.ru_stime),
          static_cast<double>(usage.ru_maxrss) * 1024 / 1e6};
}

Cost run_program(const std::vector<std::string>& command, const std::string& errors_path,
                 const LineHandler& on_line, int64_t most_seconds) {
  return run_in_child([&] { become(command, errors_path, most_seconds); }, on_line);
}

int64_t compute_in_child(const std::function<int64_t()>& work) {
  const auto answer = [&] {
    try {
      std::printf("=%s\n", std::to_string(work()).c_str());
    } catch (const std::runtime_error& error) {
      std::printf("!%s\n", error.what());
    }
  };
  std::string reply;
  run_in_child(
      answer, [&](std::string_view line) { reply.append(reply.empty() ? "" : "\n").append(line); });
  if (!reply.starts_with('=')) throw std::runtime_error(reply.substr(1));
  return std::stoll(reply.substr(1));
}

Background::Background(const std::function<void()>& work)
    : child_(start_child(work, STDOUT_FILENO)) {}

Background::Background(const std::vector<std::string>& command, const std::string& errors_path,
                       const std::string& output_path)
    : Background([&] {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (!std::freopen(output_path.c_str(), "w", stdout)) fail("cannot write " + output_path);
        become(command, errors_path, 0);
      }) {}

bool Background::has_ended() const {
  siginfo_t child{};
  return waitid(P_PID, child_, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid != 0;
}

Background::~Background() {
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
}

}  // namespace weir::bench
