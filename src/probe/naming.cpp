#include "probe/naming.h"

#include <algorithm>

#include <fmt/core.h>

namespace weir::probe {
namespace {

constexpr double kNoticeableShare = 0.05;

std::vector<const Frame*> frames_of(const RawStack& stack, CodeMap& code) {
  std::vector<const Frame*> frames;
  for (const uint64_t address : stack.addresses) {
    // A return address may already belong to the next function.
    const Frame* frame = code.find(frames.empty() ? address : address - 1);
    if (!frame) break;
    frames.push_back(frame);
  }
  return frames;
}

// The JVMs in which compiled methods seldom have a caller.
std::set<pid_t> find_jvms_without_frame_pointers(const RawStacks& stacks,
                                                 std::map<pid_t, Process>& processes) {
  std::map<pid_t, int64_t> balance;
  for (const auto& [stack, samples] : stacks) {
    const auto process = processes.find(stack.process);
    if (process == processes.end() || !process->second.code.is_jvm()) continue;
    const std::vector<const Frame*> frames = frames_of(stack, process->second.code);
    if (frames.empty() || !frames[0]->is_compiled_at_run_time || frames[0]->name == "Interpreter")
      continue;
    balance[stack.process] += (frames.size() < 3 ? 3 : -1) * static_cast<int64_t>(samples);
  }
  std::set<pid_t> jvms;
  for (const auto& [id, broken] : balance) {
    if (broken > 0) jvms.insert(id);
  }
  return jvms;
}

bool is_compiled_method(const Frame* frame) {
  return frame->is_compiled_at_run_time && frame->name != "Interpreter";
}

}  // namespace

void name_stacks(const RawStacks& stacks, std::map<pid_t, Process>& processes, Profile& profile) {
  const bool has_kernel_frames = std::ranges::any_of(
      stacks, [](const auto& entry) { return entry.first.kernel_address != 0; });
  const SymbolTable kernel = has_kernel_frames ? read_kernel_symbols() : SymbolTable();
  const std::set<pid_t> broken_jvms = find_jvms_without_frame_pointers(stacks, processes);
  std::map<std::string, double> nameless;
  double all = 0, of_strangers = 0, without_callers = 0;
  for (const auto& [raw, samples] : stacks) {
    const auto weight = static_cast<double>(samples);
    const auto process = processes.find(raw.process);
    all += weight;
    if (process == processes.end()) {
      of_strangers += weight;
      profile.stacks[{0, raw.thread, {"[ended before it was found]"}}] += samples;
      continue;
    }
    Stack stack{raw.process, raw.thread, {}};
    const std::string* in_kernel = kernel.find(raw.kernel_address);
    if (raw.kernel_address != 0)
      stack.frames.push_back(in_kernel ? "[kernel] " + *in_kernel : "[kernel]");
    const std::vector<const Frame*> frames = frames_of(raw, process->second.code);
    for (const Frame* frame : frames) {
      stack.frames.push_back(frame->name);
      if (broken_jvms.contains(raw.process) && is_compiled_method(frame)) break;
    }
    if (stack.frames.empty()) stack.frames.emplace_back("[unknown]");
    if (!frames.empty() && !frames[0]->is_named && raw.kernel_address == 0)
      nameless[frames[0]->name] += weight;
    if (frames.size() < 2 && raw.kernel_address == 0 && !process->second.code.is_jvm())
      without_callers += weight;
    profile.stacks[stack] += samples;
  }

  const auto note = [&](double samples, const std::string& what, const char* remedy) {
    if (samples > kNoticeableShare * all)
      profile.gaps.push_back(
          {fmt::format("{}, in {:.0f}% of the samples", what, 100 * samples / all), remedy});
  };
  for (const pid_t id : broken_jvms) {
    profile.gaps.push_back(
        {fmt::format(
             "the callers of Java methods in process {}, so most cannot be put to an operation",
             id),
         "start the JVM with -XX:+PreserveFramePointer"});
  }
  for (const auto& [file, samples] : nameless) {
    if (file != "[vdso]")
      note(samples, "the names of functions in " + file,
           file == "[compiled at run time]" ? "have the runtime write /tmp/perf-PID.map"
                                            : "install its debug symbols, or do not strip it");
  }
  note(without_callers, "the callers of native functions", "build with -fno-omit-frame-pointer");
  note(of_strangers, "the functions and counters of processes that ended before they were found",
       "probe one of those by itself");
}

}  // namespace weir::probe
