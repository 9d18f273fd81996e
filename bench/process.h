#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace weir::bench {

// What a whole process cost, from before its start to after its exit.
struct Cost {
  double wall_s = 0;
  double cpu_s = 0;
  double peak_mb = 0;  // No less than the caller's own memory, so measure while that is small.
};

using LineHandler = std::function<void(std::string_view line)>;

int64_t wall_clock_us();
// For a LineHandler: the wall clock when its line was read, and the child that wrote it.
int64_t line_arrival_us();
pid_t line_writer();

std::string content_of(const std::string& path);
// Until the input ends. A last line without a newline is left out.
void read_lines(int descriptor, const LineHandler& on_line);

struct TimedOut : std::runtime_error {
  TimedOut() : std::runtime_error("a process did not end in time") {}
};

// Both throw std::runtime_error unless the child exits with 0. Its output goes to `on_line`, and
// a program's standard error into the file at `errors_path`. The child is killed if `on_line`
// throws, or after `most_seconds` unless that is 0.
Cost run_program(const std::vector<std::string>& command, const std::string& errors_path,
                 const LineHandler& on_line, int64_t most_seconds = 0);
Cost run_in_child(const std::function<void()>& work, const LineHandler& on_line);

// Returns what `work` returns, or throws its std::runtime_error. The memory that it takes is the
// child's, and so does not count against processes that the caller starts later.
int64_t compute_in_child(const std::function<int64_t()>& work);

// A program that is told things on its standard input, and lasts no longer than this object.
class Dialogue {
 public:
  Dialogue(const std::vector<std::string>& command, const std::string& errors_path);
  Dialogue(const Dialogue&) = delete;
  ~Dialogue();

  pid_t id() const { return child_; }
  void say(const std::string& line) const;
  // Valid until the next call. Throws TimedOut once the wall clock passes the deadline, and
  // std::runtime_error if the program has ended.
  std::string_view next_line(int64_t deadline_us);

 private:
  int socket_;
  int output_;
  pid_t child_;
  std::string text_;
  size_t taken_ = 0;
};

// Work in a process of its own, which lasts no longer than this object.
class Background {
 public:
  explicit Background(const std::function<void()>& work);
  // A program is also killed when the calling thread ends.
  Background(const std::vector<std::string>& command, const std::string& errors_path,
             const std::string& output_path = "/dev/null");
  Background(const Background&) = delete;
  ~Background();

  pid_t id() const { return child_; }
  bool has_ended() const;

 private:
  pid_t child_;
};

}  // namespace weir::bench
