#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "base/text.h"
#include "probe/views.h"

namespace weir::probe {
namespace {

constexpr size_t kShownFunctions = 10;
constexpr size_t kShownProcesses = 6;
constexpr size_t kLongestName = 110;
// Less is what any process reads, and no input.
constexpr uint64_t kLeastInputBytes = 100'000;

std::string shortened(const std::string& name) {
  return printable(name.size() <= kLongestName
                       ? name
                       : name.substr(0, character_start(name, kLongestName - 3)) + "...");
}

std::string describe_process(const Profile::Member& process, const Attribution& attribution) {
  if (process.id == 0)
    return fmt::format("  {}: {:.3f} s of CPU, by their samples\n", process.name,
                       process.cpu_seconds);
  const auto engine = attribution.engines.find(process.id);
  std::string line =
      fmt::format("  {} {}{}: {}, {:.3f} s of CPU", process.id, printable(process.name),
                  engine == attribution.engines.end() ? "" : " (" + engine->second + ")",
                  counted(process.threads, "thread"), process.cpu_seconds);
  if (process.events && process.events->cycles > 0) {
    line += fmt::format(", {} instructions at {:.2f} a cycle",
                        with_commas(process.events->instructions),
                        static_cast<double>(process.events->instructions) /
                            static_cast<double>(process.events->cycles));
  }
  return line + "\n";
}

std::string summary_of(const Profile& profile, const Attribution& attribution) {
  std::string text = fmt::format("{:.2f} s: {:.3f} s of CPU ({:.3f} cores)", profile.seconds,
                                 profile.cpu_seconds, profile.cpu_seconds / profile.seconds);
  if (profile.method != "none") {
    text += fmt::format(", {} at {} Hz through {}", counted(attribution.samples, "sample"),
                        profile.frequency, profile.method == "ebpf" ? "eBPF" : "perf_event_open");
  }
  text += "\n";
  std::vector<Profile::Member> busiest = profile.processes;
  std::ranges::stable_sort(busiest, std::greater(), &Profile::Member::cpu_seconds);
  for (const Profile::Member& process : busiest | std::views::take(kShownProcesses))
    text += describe_process(process, attribution);
  if (busiest.size() > kShownProcesses)
    text += fmt::format("  and {} more\n", busiest.size() - kShownProcesses);
  if (const auto& bytes = profile.bytes) {
    text += fmt::format("consumed {}: {} from sockets, {} from files, {} from pipes\n",
                        format_bytes(bytes->total()), format_bytes(bytes->sockets),
                        format_bytes(bytes->files), format_bytes(bytes->pipes));
  }
  if (profile.read_call_bytes)
    text += fmt::format("read() and its kin gave {}\n", format_bytes(*profile.read_call_bytes));
  return text;
}

std::string operations_of(const Profile& profile, const Attribution& attribution) {
  size_t width = 12;
  for (const auto& [operation, share] : attribution.operations)
    width = std::max(width, 2 + character_count(printable(operation.name)));
  const double bytes = profile.bytes && profile.bytes->total() >= kLeastInputBytes
                           ? static_cast<double>(profile.bytes->total())
                           : 0;
  std::string text = fmt::format("\n{:<{}} {:>14} {:>9}{}{}\n", "operation", width, "share, %",
                                 "CPU, s", bytes > 0 ? "       ns a byte" : "",
                                 !profile.events ? ""
                                 : bytes > 0     ? "  instructions a byte"
                                                 : "  million instructions");
  const auto add = [&](const std::string& name, const Share& share) {
    const auto with_margin = [&](double value, int digits) {
      return share.margin > 0 ? fmt::format("{:.{}f} ± {:.{}f}", value, digits,
                                            value * share.margin / share.share, digits)
                              : fmt::format("{:.{}f}", value, digits);
    };
    text += fmt::format("{:<{}} {:>14} {:>9.3f}", name, width, with_margin(100 * share.share, 1),
                        share.cpu_seconds);
    const int digits = 1e9 * profile.cpu_seconds < 10 * bytes    ? 3
                       : 1e9 * profile.cpu_seconds < 100 * bytes ? 2
                                                                 : 1;
    if (bytes > 0)
      text += fmt::format(" {:>15}", with_margin(1e9 * share.cpu_seconds / bytes, digits));
    if (share.instructions)
      text +=
          fmt::format(" {:>20}", with_margin(*share.instructions / (bytes > 0 ? bytes : 1e6), 2));
    text += "\n";
  };
  for (const auto& [side, total] : attribution.sides) {
    add(std::string(side_name(side)), total);
    for (const auto& [operation, share] : attribution.operations) {
      if (operation.side == side) add("  " + printable(operation.name), share);
    }
  }
  return text;
}

std::string fold(std::string_view name) {
  std::string folded = printable(name);
  std::ranges::replace(folded, ';', ':');
  return folded;
}

}  // namespace

std::string as_table(const Profile& profile, const Attribution& attribution) {
  std::string text = summary_of(profile, attribution);
  if (attribution.samples > 0) {
    text += operations_of(profile, attribution) +
            fmt::format("\n{:>7} {:>13}  hottest functions\n", "own, %", "with callees");
    for (const Attribution::Function& function :
         attribution.functions | std::views::take(kShownFunctions))
      text += fmt::format("{:>7.1f} {:>13.1f}  {}\n", 100 * function.own.share,
                          100 * function.with_callees.share, shortened(function.name));
  }
  if (!profile.gaps.empty()) text += "\n";
  for (const Gap& gap : profile.gaps)
    text += fmt::format("not measured: {}\n  hint: {}\n", printable(gap.what), gap.remedy);
  return text;
}

std::string as_folded_stacks(const Profile& profile) {
  std::map<std::string, uint64_t> lines;
  for (const auto& [stack, samples] : profile.stacks) {
    std::string line =
        fold(std::ranges::find(profile.processes, stack.process, &Profile::Member::id)->name) +
        ";" + fold(stack.thread);
    for (const std::string& frame : stack.frames | std::views::reverse) line += ";" + fold(frame);
    lines[line] += samples;
  }
  std::string text;
  for (const auto& [line, samples] : lines) text += fmt::format("{} {}\n", line, samples);
  return text;
}

}  // namespace weir::probe
