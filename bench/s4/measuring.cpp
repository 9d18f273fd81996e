#include "bench/s4/measuring.h"

#include <sys/mman.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <stdexcept>
#include <system_error>

namespace weir::bench {
namespace {

int64_t clock_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

double status_mb(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size())) * 1024 / 1e6;
  }
  throw std::runtime_error("cannot read this process's memory from /proc/self/status");
}

// A file in memory, which a child inherits.
class SharedFile {
 public:
  SharedFile() : descriptor_(memfd_create("result", MFD_CLOEXEC)) {
    if (descriptor_ < 0)
      throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  }
  SharedFile(const SharedFile&) = delete;
  ~SharedFile() { close(descriptor_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace

int64_t steady_ns() { return clock_ns(CLOCK_MONOTONIC); }

double resident_mb() { return status_mb("VmRSS:"); }

Cost cost_of(const std::function<void()>& work) {
  const int64_t start_ns = steady_ns();
  const int64_t start_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  work();
  return {static_cast<double>(steady_ns() - start_ns) / 1e9,
          static_cast<double>(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns) / 1e9,
          status_mb("VmHWM:")};
}

const RunReport::Operator& meter_of(const RunReport& report, std::string_view element) {
  const std::string name = "Element(" + std::string(element) + ")";
  const auto found = std::ranges::find(report.operators, name, &RunReport::Operator::name);
  if (found != report.operators.end()) return *found;
  throw std::runtime_error("the run's report lacks " + name);
}

AppRun run_app(const App& app, int threads) {
  AppRun done;
  done.cost = cost_of([&] { done.report = run(app, {.threads = static_cast<size_t>(threads)}); });
  require(done.report.late_rows + done.report.bad_rows + done.report.shed_rows == 0,
          "events were late, bad or shed");
  return done;
}

void require(bool holds, std::string_view what_is_wrong) {
  if (!holds) throw std::runtime_error("wrong answer: " + std::string(what_is_wrong));
}

std::string bytes_from_child(const std::function<std::string()>& work) {
  const SharedFile file;
  run_in_child(
      [&] {
        if (!(std::ofstream(file.path()) << work() << std::flush))
          throw std::runtime_error("cannot hand back a result");
      },
      [](std::string_view) {});
  return content_of(file.path());
}

}  // namespace weir::bench
