#include "probe/attribution.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "probe/embedded.h"

namespace weir::probe {
namespace {

constexpr size_t kHottest = 25;

const Operation kUnmatched{Operation::Side::Unknown, "no rule matches"};
const Operation kUnsampled{Operation::Side::Unknown, "kernel, not sampled"};

// The innermost frame that any rule knows decides. Fallbacks, and then the thread, are for a stack
// with no such frame.
class Classifier {
 public:
  Classifier(std::span<const Rules> own, const Rules* engine) {
    for (const Rules& rules : own) rules_.push_back(&rules);
    if (engine) rules_.push_back(engine);
  }

  const Operation& operation_of(const Stack& stack) {
    const Operation* fallback = nullptr;
    for (const std::string& frame : stack.frames) {
      const auto [entry, is_new] = known_.try_emplace(frame);
      if (is_new)
        entry->second = {first(&Rules::of_frame, frame), first(&Rules::of_fallback, frame)};
      if (entry->second.first) return *entry->second.first;
      if (!fallback) fallback = entry->second.second;
    }
    if (!fallback) fallback = first(&Rules::of_thread, stack.thread);
    return fallback ? *fallback : kUnmatched;
  }

 private:
  const Operation* first(const Operation* (Rules::*find)(std::string_view) const,
                         std::string_view text) const {
    for (const Rules* rules : rules_) {
      if (const Operation* found = (rules->*find)(text)) return found;
    }
    return nullptr;
  }

  std::vector<const Rules*> rules_;
  std::map<std::string_view, std::pair<const Operation*, const Operation*>> known_;
};

const Rules* detect(std::span<const Rules> shipped, const Profile& profile, pid_t process) {
  std::set<std::string_view> frames;
  for (const auto& [stack, samples] : profile.stacks) {
    if (stack.process == process) frames.insert(stack.frames.begin(), stack.frames.end());
  }
  const auto found = std::ranges::find_if(shipped, [&](const Rules& rules) {
    return std::ranges::any_of(frames,
                               [&](std::string_view frame) { return rules.detects(frame); });
  });
  return found == shipped.end() ? nullptr : &*found;
}

// The further end of Wilson's interval, which holds for small counts too.
double margin_of(double hits, double samples) {
  constexpr double kZ = 1.96;
  const double share = hits / samples;
  const double damping = 1 + kZ * kZ / samples;
  const double middle = (share + kZ * kZ / samples / 2) / damping;
  return std::abs(middle - share) +
         kZ * std::sqrt(share * (1 - share) / samples + kZ * kZ / samples / samples / 4) / damping;
}

class Attributor {
 public:
  explicit Attributor(const Profile& profile)
      : profile_(profile),
        sampled_seconds_(profile.cpu_seconds -
                         (profile.samples_kernel ? 0 : profile.kernel_seconds)) {
    for (const auto& [stack, samples] : profile.stacks) {
      samples_by_process_[stack.process] += samples;
      result_.samples += samples;
    }
  }

  void add_process(const Profile::Member& process, Classifier classifier) {
    for (const auto& [stack, samples] : profile_.stacks) {
      if (stack.process != process.id) continue;
      const auto add = [&, samples = samples](Share& share) {
        share.samples += samples;
        if (!profile_.events || !process.events) return;
        const double part =
            static_cast<double>(samples) / static_cast<double>(samples_by_process_[process.id]);
        share.instructions = share.instructions.value_or(0) +
                             part * static_cast<double>(process.events->instructions);
      };
      const Operation& operation = result_.by_stack[&stack] = classifier.operation_of(stack);
      add(operations_[operation]);
      add(result_.sides[operation.side]);
      add(functions_[stack.frames[0]].own);
      for (const std::string_view frame :
           std::set<std::string_view>(stack.frames.begin(), stack.frames.end()))
        add(functions_[frame].with_callees);
    }
  }

  Attribution finish(std::map<pid_t, std::string> engines) && {
    result_.engines = std::move(engines);
    for (auto& [operation, share] : operations_)
      result_.operations.emplace_back(operation, settled(share));
    for (auto& [side, share] : result_.sides) share = settled(share);
    if (const double rest = profile_.cpu_seconds - sampled_seconds_;
        rest > 0 && result_.samples > 0) {
      result_.operations.push_back(
          {kUnsampled, {.share = rest / profile_.cpu_seconds, .cpu_seconds = rest}});
      result_.sides[kUnsampled.side].cpu_seconds += rest;
      result_.sides[kUnsampled.side].share += rest / profile_.cpu_seconds;
    }
    std::ranges::stable_sort(result_.operations, {}, [](const auto& entry) {
      return std::pair(entry.first.side, -entry.second.share);
    });
    for (const auto& [name, function] : functions_) {
      if (function.own.samples > 0)
        result_.functions.push_back(
            {std::string(name), settled(function.own), settled(function.with_callees)});
    }
    std::ranges::stable_sort(
        result_.functions, std::greater(),
        [](const Attribution::Function& function) { return function.own.samples; });
    result_.functions.resize(std::min(result_.functions.size(), kHottest));
    return std::move(result_);
  }

 private:
  Share settled(Share share) const {
    const auto hits = static_cast<double>(share.samples),
               all = static_cast<double>(result_.samples);
    const double sampled_share =
        profile_.cpu_seconds > 0 ? sampled_seconds_ / profile_.cpu_seconds : 1;
    share.share = sampled_share * hits / all;
    share.margin = sampled_share * margin_of(hits, all);
    share.cpu_seconds = share.share * profile_.cpu_seconds;
    return share;
  }

  const Profile& profile_;
  double sampled_seconds_;
  std::map<pid_t, uint64_t> samples_by_process_;
  std::map<Operation, Share> operations_;
  std::map<std::string_view, Attribution::Function> functions_;
  Attribution result_;
};

}  // namespace

Attribution attribute(const Profile& profile, std::span<const Rules> own_rules,
                      const std::optional<std::string>& engine) {
  std::vector<Rules> shipped;
  for (const RuleText& text : shipped_rules()) {
    if (!engine || text.name == engine) shipped.emplace_back(std::string(text.name), text.text);
  }
  Attributor attributor(profile);
  std::map<pid_t, std::string> engines;
  for (const Profile::Member& process : profile.processes) {
    const Rules* rules = engine ? &shipped.at(0) : detect(shipped, profile, process.id);
    if (rules) engines[process.id] = rules->name();
    attributor.add_process(process, Classifier(own_rules, rules));
  }
  return std::move(attributor).finish(std::move(engines));
}

}  // namespace weir::probe
