#include "bench/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace weir::bench {
namespace {

thread_local int64_t last_read_us = 0;
thread_local pid_t last_writer = 0;

[[noreturn]] void fail(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

double seconds(timeval time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

std::array<int, 2> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe");
  // A burst of output then does not wait for this process.
  fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
  return ends;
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

pid_t line_writer() { return last_writer; }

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
  const std::array<int, 2> ends = make_pipe();
  const auto start = std::chrono::steady_clock::now();
  const pid_t child = start_child(work, ends[1]);
  close(ends[1]);
  last_writer = child;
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
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) throw TimedOut();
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

Dialogue::Dialogue(const std::vector<std::string>& command, const std::string& errors_path) {
  // A socket, so that writing to a program that has ended raises no signal.
  std::array<int, 2> input{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, input.data()) != 0)
    fail("cannot make a socket");
  const std::array<int, 2> output = make_pipe();
  socket_ = input[0];
  output_ = output[0];
  child_ = start_child(
      [&] {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(input[1], STDIN_FILENO);
        become(command, errors_path, 0);
      },
      output[1]);
  close(input[1]);
  close(output[1]);
}

Dialogue::~Dialogue() {
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
  close(socket_);
  close(output_);
}

void Dialogue::say(const std::string& line) const {
  send(socket_, (line + '\n').data(), line.size() + 1, MSG_NOSIGNAL);
}

std::string_view Dialogue::next_line(int64_t deadline_us) {
  size_t end = 0;
  while ((end = text_.find('\n', taken_)) == std::string::npos) {
    text_.erase(0, std::exchange(taken_, 0));
    pollfd wanted{.fd = output_, .events = POLLIN};
    const int64_t left_ms = (deadline_us - wall_clock_us()) / 1000;
    if (left_ms < 0 || poll(&wanted, 1, static_cast<int>(left_ms)) == 0) throw TimedOut();
    char block[1 << 16];
    const ssize_t count = read(output_, block, sizeof block);
    if (count <= 0) throw std::runtime_error("a process ended too soon");
    last_read_us = wall_clock_us();
    text_.append(block, count);
  }
  const size_t start = std::exchange(taken_, end + 1);
  last_writer = child_;
  return std::string_view(text_).substr(start, end - start);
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
