#include "probe/process_tree.h"

#include <sys/wait.h>

#include <algorithm>
#include <ctime>

namespace weir::probe {

std::optional<EventCounts> Process::events() const {
  if (lacks_counters) return std::nullopt;
  EventCounts sum;
  for (const EventCounters& thread : counters) {
    const std::optional<EventCounts> counts = thread.read();
    if (!counts) return std::nullopt;
    sum = {sum.instructions + counts->instructions, sum.cycles + counts->cycles};
  }
  return sum;
}

ProcessTree::ProcessTree(pid_t root, const EventKinds& events) : root_(root), events_(events) {
  try {
    const EventCounters trial(events, {.with_kernel = true});
  } catch (const std::system_error&) {
    counts_kernel_ = false;
  }
  add(root, status_of(root).value_or(ProcessStatus()));
  discover();
}

std::vector<pid_t> ProcessTree::ids() const {
  std::vector<pid_t> ids;
  for (const auto& [id, process] : processes_) {
    if (!process.has_ended) ids.push_back(id);
  }
  return ids;
}

void ProcessTree::begin() {
  has_begun_ = true;
  for (auto& [id, process] : processes_) {
    open_counters(process);
    update(process);
    process.first = process.last;
    process.first_cpu_ns = process.last_cpu_ns;
    process.first_read_bytes = process.last_read_bytes;
  }
}

void ProcessTree::look() {
  for (auto& [id, process] : processes_) update(process);
  discover();
  for (const auto& [id, process] : processes_) {
    if (id != root_ && process.last.is_zombie && process.last.parent == getpid())
      waitpid(id, nullptr, WNOHANG);
  }
}

void ProcessTree::adopt(pid_t id) {
  const std::optional<ProcessStatus> status =
      processes_.contains(id) || id == getpid() ? std::nullopt : status_of(id);
  if (status) add(id, *status);
}

bool ProcessTree::has_ended() const {
  return std::ranges::all_of(processes_, [](const auto& entry) { return entry.second.has_ended; });
}

// The probe may itself descend from its target, and is left out.
void ProcessTree::discover() {
  std::map<pid_t, ProcessStatus> unknown;
  std::set<pid_t> strangers;
  for (const pid_t id : all_processes()) {
    if (processes_.contains(id)) continue;
    strangers.insert(id);
    const std::optional<ProcessStatus> status =
        strangers_.contains(id) || id == getpid() ? std::nullopt : status_of(id);
    if (status) unknown[id] = *status;
  }
  // The orphans of a command become children of the probe.
  const bool takes_orphans = processes_.at(root_).last.parent == getpid();
  const auto take = [&](const auto& entry) {
    const auto parent = processes_.find(entry.second.parent);
    const bool is_orphan = takes_orphans && entry.second.parent == getpid();
    if (!is_orphan && (parent == processes_.end() || parent->second.has_ended)) return false;
    add(entry.first, entry.second);
    return true;
  };
  while (std::erase_if(unknown, take) > 0) {
  }
  strangers_ = std::move(strangers);
}

void ProcessTree::add(pid_t id, const ProcessStatus& status) {
  Process& process = processes_.try_emplace(id, id, files_).first->second;
  process.last = status;
  process.first_read_bytes = 0;
  if (has_begun_) open_counters(process);
  update(process);
  process.code.refresh();
}

void ProcessTree::open_counters(Process& process) {
  for (const pid_t thread : threads_of(process.id)) {
    try {
      process.counters.emplace_back(events_, EventCounters::Scope{thread, counts_kernel_, true});
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::no_such_process) continue;
      counter_failure_ = error.code();
      process.lacks_counters = true;
      return;
    }
  }
}

// A zombie can still be read, and so gives its exact totals.
void ProcessTree::update(Process& process) {
  const std::optional<ProcessStatus> status =
      process.has_ended ? std::nullopt : status_of(process.id);
  if (!status || status->start_time != process.last.start_time) {
    process.has_vanished |= !std::exchange(process.has_ended, true);
    return;
  }
  process.last = *status;
  process.has_ended = status->is_zombie;
  process.most_threads = std::max(process.most_threads, status->threads);
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process.id, &clock) == 0 && clock_gettime(clock, &time) == 0)
    process.last_cpu_ns = time.tv_sec * 1'000'000'000 + time.tv_nsec;
  const std::string bytes(proc_field(read_proc_file(process.id, "io"), "rchar"));
  if (!bytes.empty()) process.last_read_bytes = std::stoll(bytes);
}

}  // namespace weir::probe
