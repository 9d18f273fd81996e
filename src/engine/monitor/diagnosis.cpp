#include "engine/monitor/diagnosis.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

using Role = JobOperator::Role;

using Steps = std::vector<const Step*>;

constexpr int64_t kQuietNs = 3'000 * kNanosPerMilli;

std::string in_words(const Step& step) {
  return step.span.line() == 0 || step.queries > 1
             ? step.name
             : fmt::format("{} at line {}", step.name, step.span.line());
}

std::string length_of(int64_t nanos) {
  const int64_t seconds = nanos / kNanosPerMilli / kMillisPerSecond;
  return seconds < 120    ? fmt::format("{} s", seconds)
         : seconds < 7200 ? fmt::format("{} min", seconds / 60)
                          : fmt::format("{} h", seconds / 3600);
}

// Those whose rows reach the sink, in their order. With `for_watermark`, only the sources whose
// watermarks something on that way waits for.
Steps behind(const Step& sink, const std::vector<Step>& steps, bool for_watermark) {
  std::set<std::string_view> reached = {sink.id}, awaited;
  Steps found;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (!reached.contains(step->id)) continue;
    reached.insert(step->inputs.begin(), step->inputs.end());
    const bool is_awaited = awaited.contains(step->id);
    if (step->timing == Step::Timing::Waits || (is_awaited && step->timing == Step::Timing::None))
      awaited.insert(step->inputs.begin(), step->inputs.end());
    if (!for_watermark || (is_awaited && step->source)) found.push_back(&*step);
  }
  std::ranges::reverse(found);
  return found;
}

Diagnosis trouble(std::string text, std::string hint) {
  return {.is_trouble = true, .text = std::move(text), .hint = std::move(hint)};
}

// Empty unless most rows are bad or late.
Diagnosis explain_losses(const Steps& steps) {
  int64_t read = 0;
  for (const Step* step : steps) {
    if (step->source && step->rows_in > 0 && step->rows_out == 0) {
      return trouble(fmt::format("Every row of table {} is bad.", quote(step->source->table)),
                     "Check its format and its columns.");
    }
    if (step->source) read += step->rows_out;
    if (read == 0 || 2 * step->late_rows <= read) continue;
    return trouble(fmt::format("Of {}, {} came too late for {}.", counted(read, "row"),
                               with_commas(step->late_rows), in_words(*step)),
                   "Give the watermark a longer delay; or if one row was far ahead, set "
                   "'scan.watermark.max-ahead'.");
  }
  return {};
}

// An input that the watermark waits for.
struct Holder {
  const Step* step = nullptr;
  SourceView::Split split;
};

// The one that holds it first. A table none of whose splits is waited for counts as a whole.
std::vector<Holder> holders_among(const Steps& sources) {
  std::vector<Holder> holders;
  for (const Step* step : sources) {
    const SourceView& source = *step->source;
    if (!source.has_event_time || source.has_ended) continue;
    SourceView::Split whole{source.name, source.watermark, !source.is_idle};
    const size_t before = holders.size();
    for (const SourceView::Split& split : source.splits) {
      if (split.is_waited_for && !source.is_idle) holders.push_back({step, split});
      whole.read_ns = std::max(whole.read_ns, split.read_ns);
    }
    if (holders.size() == before) holders.push_back({step, whole});
  }
  std::ranges::stable_sort(holders, {}, [](const Holder& holder) {
    return std::tuple(!holder.split.is_waited_for, holder.split.watermark, holder.split.read_ns);
  });
  return holders;
}

Diagnosis explain_watermark(const Steps& sources, int64_t now_ns) {
  const std::vector<Holder> holders = holders_among(sources);
  if (holders.empty()) return {};
  const auto& [step, split] = holders[0];
  const SourceView& source = *step->source;
  const std::string table = "table " + quote(source.table);
  const bool is_one_of_many = source.split_count > 1 && split.name != source.name;
  const std::string input = is_one_of_many ? fmt::format("{} of {}", quote(split.name), table)
                                           : fmt::format("{} ({})", table, split.name);
  Diagnosis found{.holding_step = step->id, .holding_split = split.name};
  const bool has_started = split.watermark != kNoWatermark;
  const int64_t quiet_ns = now_ns - std::max(split.read_ns, source.opened_ns);
  // One that is always slow is not stalled between its rows.
  if (quiet_ns < std::clamp(3 * split.gap_ns, kQuietNs, 20 * kQuietNs) || step->rates.has_backlog) {
    if (has_started)
      found.text = fmt::format("The watermark is at {}, and follows {}.",
                               format_time(split.watermark), input);
    return found;
  }
  found.is_trouble = true;
  found.text =
      fmt::format("No window can close: {} has had no row for {}, {}.", input, length_of(quiet_ns),
                  has_started ? "and holds the watermark at " + format_time(split.watermark)
                              : "so the watermark has not started");
  const bool holds_others =
      is_one_of_many || (holders.size() > 1 && holders[1].split.is_waited_for);
  found.hint = holds_others ? "To go on with the other inputs meanwhile, give the table "
                              "'scan.watermark.idle-timeout' = '10 s'."
                            : "A window closes when a later row arrives.";
  return found;
}

// Where the rows end, if none reaches the sink. That follows what is `known` of the watermark.
Diagnosis explain_silence(const Steps& steps, int64_t now_ns, Diagnosis known) {
  const auto is_young = [&](const Step* step) {
    return step->source && now_ns - step->source->opened_ns < kQuietNs;
  };
  if (steps.back()->rows_in > 0 || std::ranges::any_of(steps, is_young)) return known;
  const auto last = std::find_if(steps.rbegin(), steps.rend(),
                                 [](const Step* step) { return step->rows_in > 0; });
  if (last == steps.rend()) {
    const auto reads = [](const Step* step) {
      return step->source && !step->source->table.empty();
    };
    const auto source = std::ranges::find_if(steps, reads);
    if (source == steps.end()) return known;
    return trouble(fmt::format("No row has come from table {}.", quote((*source)->source->table)),
                   "Check any warnings, its path or topic, and where it starts.");
  }
  const Step& step = **last;
  if (step.rows_out > 0) return known;
  if (step.timing == Step::Timing::Waits) {
    known.text = trim(fmt::format("{} waits for time to pass. {}", in_words(step), known.text));
  } else if (step.name == "Calc") {
    return trouble(fmt::format("{} has let none of its {} through.", in_words(step),
                               counted(step.rows_in, "row")),
                   "Check its condition.");
  } else {
    known.text = fmt::format("{} has had {}, and has given none.", in_words(step),
                             counted(step.rows_in, "row"));
  }
  return known;
}

Diagnosis explain_sink(const Step& sink, const std::vector<Step>& all, int64_t now_ns) {
  const Steps steps = behind(sink, all, false);
  if (Diagnosis losses = explain_losses(steps); losses.is_trouble) return losses;
  Diagnosis found = explain_watermark(behind(sink, all, true), now_ns);
  return found.is_trouble ? found : explain_silence(steps, now_ns, std::move(found));
}

}  // namespace

Diagnosis diagnose(const std::vector<Step>& steps, int64_t now_ns) {
  constexpr double kHeldBack = 0.5;
  Diagnosis diagnosis;
  if (steps.empty()) return diagnosis;
  const auto stuck = std::ranges::find_if(steps, [](const Step& step) {
    return step.role == Role::Sink && step.rates.blocked > kHeldBack;
  });
  if (stuck != steps.end()) {
    return {
        .is_trouble = true,
        .text = fmt::format("{} {}, and holds back all that comes before it.", stuck->name,
                            stuck->rates.rows_in > 0 ? "is slow to take rows" : "takes no rows"),
        .hint = "Look at what it writes to.",
        .bottleneck = stuck->id,
        .is_limited = true};
  }
  const bool has_several = std::ranges::count(steps, Role::Sink, &Step::role) > 1;
  for (const Step& step : steps) {
    if (step.role != Role::Sink || diagnosis.is_trouble) continue;
    Diagnosis own = explain_sink(step, steps, now_ns);
    if (own.text.empty() || (!own.is_trouble && !diagnosis.text.empty())) continue;
    if (has_several) own.text.insert(0, step.name + ": ");
    diagnosis = std::move(own);
  }
  diagnosis.bottleneck = std::ranges::max_element(steps, {}, [](const Step& step) {
                           return std::pair(step.rates.cores, step.cpu_ns);
                         })->id;
  diagnosis.is_limited = std::ranges::any_of(steps, [](const Step& step) {
    return step.rates.has_backlog || step.rates.blocked > kHeldBack;
  });
  return diagnosis;
}

std::optional<double> lag_ms(const std::vector<std::shared_ptr<const SourceView>>& sources,
                             Timestamp now) {
  std::optional<double> longest;
  for (const auto& source : sources) {
    if (source->has_ended || (source->has_event_time && source->watermark == kNoWatermark))
      continue;
    const Timestamp seen = std::max(source->time, now - SourceView::kLongestAgeMs);
    const double lag = source->has_event_time ? static_cast<double>(seen - source->watermark)
                                              : static_cast<double>(source->wait_ns) / 1e6;
    longest = std::max(lag, longest.value_or(0));
  }
  return longest;
}

}  // namespace weir
