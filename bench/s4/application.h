#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/s4/answers.h"
#include "bench/s4/measuring.h"
#include "bench/workloads.h"

namespace weir::bench {

// A run of weir-s4, from outside and by its --stats.
struct Served : AppRun {
  int64_t job_ns = 0;  // Without the making of a corpus or a model.
};

// One of the applications, with its input and its check.
struct Application {
  std::string name;
  std::vector<std::string> arguments;
  int64_t events = 0;
  std::function<Rows()> answer = {};
  // Throws std::runtime_error if the rows are wrong. Both are sorted. `report` is null after a
  // restart, which meters do not outlast, and on a cluster.
  std::function<void(const Rows& rows, const Rows& answer, const RunReport* report)> check = {};
};

Application ping_pong(int64_t pairs, int64_t trips, int64_t size, int processes = 1);
Application router(int64_t events);
Application hashtags(int64_t events);
Application words(int64_t events, int64_t vocabulary = 0);
Application classifier(int64_t events);
Application search(int64_t events, int64_t documents, bool one_at_a_time = false);
// All six, with the input that --check gives them.
std::vector<Application> applications_to_check(const Settings& settings);

// Runs an application in processes of its own, and checks each result.
class Trial {
 public:
  Trial(const Settings& settings, Application application);

  Served run(int threads) const;
  // Kills it a few times, on changing numbers of threads, and then lets it finish.
  void run_through_crashes() const;
  // Of the last run.
  Rows rows() const;

  // For a run of the caller's own: the start of its command, the folder to write to, and its check.
  std::vector<std::string> program() const;
  std::string clear_output() const;
  void check(const RunReport* report, std::string_view when = "") const;

 private:
  std::vector<std::string> command(int threads) const;
  Cost finish(const std::vector<std::string>& command) const;
  std::string path(std::string_view name) const;

  const Settings& settings_;
  Application application_;
};

std::vector<std::string> fields_of(std::string_view row);

}  // namespace weir::bench
