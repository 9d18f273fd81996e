#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include "weir/app.h"

namespace weir {

// As the flags of `weir run`.
struct RunOptions {
  size_t threads = 0;           // 0 is one for each core.
  std::string state = {};       // The folder for checkpoints. Empty for none.
  Duration checkpoint_every{};  // 0 is what the SQL sets, or else 10 s.
  int64_t memory_bytes = 0;     // The limit on state. 0 goes by the machine.
  std::string from_savepoint = {};
  std::vector<std::string> drop_state = {};
  std::stop_token stop = {};  // Ends the run as SIGTERM ends `weir run`.
  // Takes warnings and notices, from any thread, in place of standard error.
  std::function<void(const std::string& lines)> tell = {};
};

// What a run has done.
struct RunReport {
  struct Operator {
    std::string name;  // As `weir explain` has it: "Element(count)".
    std::string details;
    int64_t rows_in = 0;
    int64_t rows_out = 0;
    int64_t shed_rows = 0;
    int64_t instances_created = 0;
    int64_t instances_left = 0;
    int64_t cpu_ns = 0;
    int64_t state_bytes = 0;  // The most that it has held.
  };

  std::vector<Operator> operators;
  int64_t late_rows = 0;
  int64_t bad_rows = 0;
  int64_t shed_rows = 0;
  int64_t checkpoints = 0;
  bool was_stopped = false;
};

// what() is the message that `weir run` would print.
class [[gnu::visibility("default")]] Failure : public std::runtime_error {
 public:
  Failure(const std::string& message, int exit_status)
      : std::runtime_error(message), exit_status_(exit_status) {}

  // 2 if the app was refused before its start, and 1 if it failed while running.
  int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

// Runs the app on threads of its own, until its input ends. Throws Failure.
[[gnu::visibility("default")]] RunReport run(const App& app, const RunOptions& options = {});

// Does what `weir run` would with these flags, signals and messages included, and returns the exit
// status. argv[0] is the program's name.
[[gnu::visibility("default")]] int run_main(const App& app, int argc, const char* const* argv);

}  // namespace weir
