#include "engine/cpu_watch.h"

#include <sched.h>

#include <algorithm>
#include <ctime>
#include <sstream>

#include "engine/kernel_files.h"

namespace weir {

CpuWatch::CpuWatch(Storage& storage, std::vector<size_t> cores)
    : storage_(storage), cores_(std::move(cores)) {}

// The tightest limit of any cgroup above the process, in cores.
double CpuWatch::quota() const {
  auto least = static_cast<double>(cores_.size());
  const auto limit = [&](const std::string& text) {
    double quota = 0;
    double period = 0;
    if (std::istringstream(text) >> quota >> period && quota > 0 && period > 0)
      least = std::min(least, quota / period);
  };
  for (const std::string& folder : cgroup_folders(storage_, "cgroup2", ""))
    limit(read_small_file(storage_, folder + "/cpu.max"));
  for (const std::string& folder : cgroup_folders(storage_, "cgroup", "cpu")) {
    limit(read_small_file(storage_, folder + "/cpu.cfs_quota_us") +
          read_small_file(storage_, folder + "/cpu.cfs_period_us"));
  }
  return least;
}

CpuUse CpuWatch::look(int64_t steady_ns, int64_t own_ns) {
  Reading now{steady_ns, own_ns};
  for (const std::string& line : split(read_small_file(storage_, "/proc/stat"), '\n')) {
    size_t core = 0;
    if (!line.starts_with("cpu") || line[3] == ' ') continue;
    std::istringstream fields(line.substr(3));
    if (!(fields >> core) || std::ranges::count(cores_, core) == 0) continue;
    // User, nice, system, idle, waiting for a disk, two kinds of interrupt, and stolen by a host.
    for (int64_t ticks = 0, field = 0; field < 8 && fields >> ticks; ++field) {
      now.all_ticks += ticks;
      now.idle_ticks += field == 3 || field == 4 ? ticks : 0;
    }
  }
  const Reading last = std::exchange(last_, now).value_or(now);
  const auto ratio = [](int64_t part, int64_t whole, double otherwise) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : otherwise;
  };
  const double own = ratio(now.own_ns - last.own_ns, now.steady_ns - last.steady_ns, 0);
  const double idle = static_cast<double>(cores_.size()) *
                      ratio(now.idle_ticks - last.idle_ticks, now.all_ticks - last.all_ticks, 1);
  return {own, std::min(own + idle, quota())};
}

std::function<CpuUse()> watch_cpu(Storage& storage, const Clock& clock) {
  cpu_set_t set;
  CPU_ZERO(&set);
  sched_getaffinity(0, sizeof set, &set);
  std::vector<size_t> cores;
  for (size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  std::function<CpuUse()> look = [&clock,
                                  watch = std::make_shared<CpuWatch>(storage, std::move(cores))] {
    timespec time{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return watch->look(clock.steady_ns(), time.tv_sec * 1'000'000'000 + time.tv_nsec);
  };
  look();
  return look;
}

}  // namespace weir
