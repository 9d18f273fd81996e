#include "probe/recorder.h"

#include <poll.h>
#include <sys/syscall.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "probe/jvm.h"
#include "probe/naming.h"
#include "probe/process_tree.h"

namespace weir::probe {
namespace {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

bool is_refusal(std::error_code cause) {
  return cause == std::errc::permission_denied || cause == std::errc::operation_not_permitted;
}

constexpr const char* kHowToOpenEvents =
    "run as root; or as the process's user, after: sysctl kernel.perf_event_paranoid=2; a "
    "container needs CAP_PERFMON";

class Recorder {
 public:
  explicit Recorder(const Recording& recording)
      : recording_(recording),
        tree_(recording.root, recording.events),
        root_(static_cast<int>(syscall(SYS_pidfd_open, recording.root, 0))),
        profile_{.method = "none", .frequency = recording.frequency} {}

  Profile record() && {
    const bool starts_at_once = recording_.release && recording_.delay_seconds == 0;
    if (recording_.release && !starts_at_once) recording_.release();
    watch_for(recording_.delay_seconds);
    if (recording_.delay_seconds > 0 && (tree_.has_ended() || recording_.is_interrupted()))
      throw RunError("it ended during the delay, so nothing was measured",
                     "give a shorter --delay");
    read_compiled_code();
    start_sampler();
    tree_.begin();
    const double start = seconds_now();
    if (starts_at_once) recording_.release();
    watch_for(recording_.seconds.value_or(INFINITY));
    profile_.seconds = seconds_now() - start;
    for (const auto& [id, process] : tree_.processes()) add_member(process);
    if (sampler_) sampler_->stop();
    if (sampler_) sampler_->drain(stacks_);
    read_compiled_code();
    add_up();
    name_stacks(stacks_, tree_.processes(), profile_);
    add_unseen_time();
    note_gaps();
    return std::move(profile_);
  }

 private:
  void start_sampler() {
    const std::vector<pid_t> processes = tree_.ids();
    try {
      if (recording_.may_use_bpf) sampler_ = start_bpf_sampler(processes, recording_.frequency);
      bpf_remedy_ = "leave out --no-bpf";
    } catch (const std::system_error& error) {
      bpf_remedy_ =
          is_refusal(error.code()) && geteuid() != 0
              ? "run as root, or with CAP_BPF and CAP_PERFMON, to use eBPF"
              : fmt::format(
                    "eBPF failed with '{}': it needs CAP_BPF, CAP_PERFMON and a kernel with BTF",
                    error.code().message());
    }
    try {
      profile_.method = sampler_ ? "ebpf" : "perf_event";
      if (!sampler_) sampler_ = start_perf_sampler(processes, recording_.frequency);
    } catch (const std::system_error& error) {
      profile_.method = "none";
      profile_.gaps.push_back(
          {fmt::format("stacks, and so operations: perf_event_open failed with '{}'",
                       error.code().message()),
           error.code() == std::errc::too_many_files_open ? "raise ulimit -n" : kHowToOpenEvents});
    }
  }

  // It looks often at first, when a short process maps its code and starts others. A JVM is asked
  // for its symbols ever less often, in case it ends before the last time.
  void watch_for(double seconds) {
    constexpr double kLongestPause = 0.2, kFirstAsking = 2;
    const double start = seconds_now();
    double next_asking = recording_.release ? kFirstAsking : INFINITY;
    for (double age = 0; age < seconds && !tree_.has_ended() && !recording_.is_interrupted();
         age = seconds_now() - start) {
      const double pause = std::min({0.002 + age / 4, kLongestPause, seconds - age});
      pollfd ending{tree_.processes().at(recording_.root).has_ended ? -1 : root_.number(), POLLIN,
                    0};
      poll(&ending, 1, static_cast<int>(std::ceil(1e3 * pause)));
      tree_.look();
      if (sampler_) drain();
      if (pause < kLongestPause || ++looks_ % 5 == 0) refresh_code();
      if (age < next_asking || age + 1 > seconds) continue;
      read_compiled_code();
      next_asking *= 2;
    }
  }

  // The kernel follows a descendant whose parent has gone, which /proc no longer shows as one.
  void drain() {
    RawStacks fresh;
    sampler_->drain(fresh);
    pid_t last = 0;
    for (const auto& [stack, samples] : fresh) {
      if (std::exchange(last, stack.process) != stack.process) tree_.adopt(stack.process);
      stacks_[stack] += samples;
    }
  }

  // Samples are all there is to go by for a process, or its last moments, that no look has seen.
  void add_unseen_time() {
    std::map<pid_t, double> sampled;
    for (const auto& [stack, samples] : profile_.stacks)
      sampled[stack.process] += static_cast<double>(samples) / profile_.frequency;
    if (sampled.contains(0)) profile_.processes.push_back({.name = "short-lived processes"});
    for (Profile::Member& member : profile_.processes) {
      if (member.id != 0 && !tree_.processes().at(member.id).has_vanished) continue;
      const double unseen = std::max(sampled[member.id] - member.cpu_seconds, 0.0);
      member.cpu_seconds += unseen;
      profile_.cpu_seconds += unseen;
    }
  }

  void refresh_code() {
    for (auto& [id, process] : tree_.processes()) {
      if (!process.has_ended) process.code.refresh();
    }
  }

  void read_compiled_code() {
    refresh_code();
    for (auto& [id, process] : tree_.processes()) {
      if (process.has_ended) continue;
      try {
        process.code.add_perf_map(process.code.is_jvm() ? ask_jvm_for_perf_map(id)
                                                        : read_perf_map(id));
        jvm_failures_.erase(id);
      } catch (const RunError& error) {
        jvm_failures_[id] = {
            fmt::format("the names of Java methods in process {}: {}", id, error.message),
            error.hint};
      }
    }
  }

  void add_member(const Process& process) {
    const double cpu = static_cast<double>(process.last_cpu_ns - process.first_cpu_ns) / 1e9;
    const auto user = static_cast<double>(process.last.user_time - process.first.user_time);
    const auto kernel = static_cast<double>(process.last.kernel_time - process.first.kernel_time);
    profile_.processes.push_back({process.id, process.last.name, process.most_threads, cpu,
                                  kernel > 0 ? cpu * kernel / (user + kernel) : 0, process.events(),
                                  std::nullopt, !process.has_ended});
  }

  void add_up() {
    const auto bytes = sampler_ ? sampler_->bytes_read() : std::nullopt;
    profile_.samples_kernel = sampler_ && sampler_->sees_kernel();
    profile_.lost_samples = sampler_ ? sampler_->lost_samples() : 0;
    profile_.counts_kernel = tree_.counts_kernel();
    profile_.events.emplace();
    for (Profile::Member& member : profile_.processes) {
      profile_.cpu_seconds += member.cpu_seconds;
      profile_.kernel_seconds += member.kernel_seconds;
      if (!member.events) profile_.events.reset();
      if (profile_.events)
        profile_.events = {profile_.events->instructions + member.events->instructions,
                           profile_.events->cycles + member.events->cycles};
      if (bytes && bytes->contains(member.id)) member.bytes = bytes->at(member.id);
    }
    if (bytes) {
      BytesRead& all = profile_.bytes.emplace();
      for (const auto& [id, own] : *bytes)
        all = {all.sockets + own.sockets, all.files + own.files, all.pipes + own.pipes};
    } else if (const Process& root = tree_.processes().at(recording_.root);
               tree_.processes().size() == 1 && root.first_read_bytes && root.last_read_bytes) {
      // A parent is also credited with what its children have read, so several would not add up.
      profile_.read_call_bytes = *root.last_read_bytes - *root.first_read_bytes;
    }
  }

  void note_gaps() {
    std::vector<Gap>& gaps = profile_.gaps;
    if (!profile_.events) {
      const bool is_refused = is_refusal(tree_.counter_failure());
      gaps.push_back({is_refused ? "instructions and cycles: the kernel refuses its counters, so "
                                   "costs are in CPU time"
                                 : "instructions and cycles: no hardware counters could be had, so "
                                   "costs are in CPU time",
                      is_refused ? kHowToOpenEvents
                                 : "use bare metal, or a virtual machine with a virtual PMU, and "
                                   "Linux 5.13 or later"});
    } else if (!profile_.counts_kernel) {
      gaps.push_back({"instructions and cycles in the kernel", "run as root"});
    }
    if (!profile_.bytes) {
      gaps.push_back({profile_.read_call_bytes
                          ? "bytes taken with recv(), as most native programs take them from "
                            "sockets, and which bytes came from files"
                          : "the bytes consumed",
                      bpf_remedy_});
    }
    if (sampler_ && !profile_.samples_kernel)
      gaps.push_back({"which operations the time in the kernel belongs to", "run as root"});
    if (profile_.lost_samples > 0)
      gaps.push_back({counted(profile_.lost_samples, "sample") + ", for which there was no room",
                      "lower --frequency"});
    double samples = 0;
    for (const auto& [stack, count] : profile_.stacks) samples += static_cast<double>(count);
    const double due =
        profile_.frequency *
        (profile_.cpu_seconds - (profile_.samples_kernel ? 0 : profile_.kernel_seconds));
    if (sampler_ && due > 200 && samples < 0.8 * due) {
      gaps.push_back({fmt::format("where {:.0f}% of the CPU time went, since no sample fell on it; "
                                  "it is shared out like the rest",
                                  100 * (1 - samples / due)),
                      "that is mostly the cost of being woken, so measure under more load"});
    }
    for (const auto& [id, gap] : jvm_failures_) gaps.push_back(gap);
  }

  const Recording& recording_;
  ProcessTree tree_;
  Descriptor root_;  // Readable once it has ended.
  std::unique_ptr<Sampler> sampler_;
  std::string bpf_remedy_;
  RawStacks stacks_;
  std::map<pid_t, Gap> jvm_failures_;
  size_t looks_ = 0;
  Profile profile_;
};

}  // namespace

Profile record(const Recording& recording) { return Recorder(recording).record(); }

}  // namespace weir::probe
