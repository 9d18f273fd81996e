#include "engine/monitor/diagnosis.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

using Role = JobOperator::Role;

constexpr int64_t kQuietNs = 2'000 * kNanosPerMilli;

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

// The input that the watermark waits for.
struct Holder {
  const Step* step = nullptr;
  std::string name;
  Timestamp watermark = kEndOfTime;
  int64_t read_ns = 0;
  size_t rivals = 0;  // The other inputs that are waited for.
};

Holder find_holder(const std::vector<Step>& steps) {
  Holder holder;
  size_t inputs = 0;
  const auto consider = [&](Holder other) {
    ++inputs;
    if (std::pair(other.watermark, other.read_ns) < std::pair(holder.watermark, holder.read_ns))
      holder = std::move(other);
  };
  for (const Step& step : steps) {
    const SourceView* source = step.source.get();
    if (!source || !source->has_event_time || source->has_ended || source->is_idle) continue;
    if (source->splits.empty()) consider({&step, source->name, source->watermark});
    for (const SourceView::Split& split : source->splits) {
      if (split.is_waited_for) consider({&step, split.name, split.watermark, split.read_ns});
    }
  }
  holder.rivals = std::max<size_t>(inputs, 1) - 1;
  return holder;
}

void explain_watermark(const std::vector<Step>& steps, int64_t now_ns, Diagnosis& diagnosis) {
  const Holder holder = find_holder(steps);
  if (!holder.step) return;
  const SourceView& source = *holder.step->source;
  const std::string table = "table " + quote(source.table);
  const std::string input = source.split_count > 1
                                ? fmt::format("{} of {}", quote(holder.name), table)
                                : fmt::format("{} ({})", table, holder.name);
  diagnosis.holding_step = holder.step->id;
  diagnosis.holding_split = holder.name;
  const int64_t quiet_ns = now_ns - std::max(holder.read_ns, source.opened_ns);
  if (quiet_ns < kQuietNs || holder.step->rates.has_backlog) {
    if (holder.watermark != kNoWatermark)
      diagnosis.text = fmt::format("The watermark is at {}, and follows {}.",
                                   format_time(holder.watermark), input);
    return;
  }
  diagnosis.is_trouble = true;
  diagnosis.text =
      holder.watermark == kNoWatermark
          ? fmt::format(
                "No window can close: {} has had no row in {}, so the watermark has not "
                "started.",
                input, length_of(quiet_ns))
          : fmt::format(
                "No window can close: {} has had no row for {}, and holds the watermark at "
                "{}.",
                input, length_of(quiet_ns), format_time(holder.watermark));
  diagnosis.hint = holder.rivals > 0 || source.split_count > 1
                       ? "To go on with the other inputs meanwhile, SET "
                         "'table.exec.source.idle-timeout' = '10 s'."
                       : "A window closes when a later row arrives.";
}

// Where the rows end, if none reaches a sink.
void explain_silence(const std::vector<Step>& steps, int64_t now_ns, Diagnosis& diagnosis) {
  const auto has_output = [](const Step& step) {
    return step.role == Role::Sink && step.rows_in > 0;
  };
  if (diagnosis.is_trouble || std::ranges::any_of(steps, has_output)) return;
  const auto blame = [&](std::string text, std::string hint) {
    diagnosis.is_trouble = true;
    diagnosis.text = std::move(text);
    diagnosis.hint = std::move(hint);
  };
  for (const Step& step : steps) {
    if (step.source && now_ns - step.source->opened_ns < kQuietNs) return;
    if (step.rows_out > 0) continue;
    if (step.source) {
      return blame(step.rows_in > 0
                       ? fmt::format("Every row of table {} is bad.", quote(step.source->table))
                       : fmt::format("No row has come from table {}.", quote(step.source->table)),
                   "Check its path or topic, its format, and where it starts.");
    }
    if (step.rows_in == 0) continue;
    if (step.late_rows >= step.rows_in)
      return blame(fmt::format("Every row has come too late for {}.", in_words(step)),
                   "Give the table's watermark a longer delay.");
    if (step.name == "Calc" || step.name.ends_with("Join")) {
      return blame(fmt::format("{} has let none of its {} through.", in_words(step),
                               counted(step.rows_in, "row")),
                   "Check its condition.");
    }
    if (!diagnosis.text.empty())
      diagnosis.text.insert(0,
                            fmt::format("{} waits for its first window to end. ", in_words(step)));
    return;
  }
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
  const Step& dearest = *std::ranges::max_element(
      steps, {}, [](const Step& step) { return std::pair(step.rates.cores, step.cpu_ns); });
  diagnosis.bottleneck = dearest.id;
  diagnosis.is_limited = std::ranges::any_of(steps, [](const Step& step) {
    return step.rates.has_backlog || step.rates.blocked > kHeldBack;
  });
  explain_watermark(steps, now_ns, diagnosis);
  explain_silence(steps, now_ns, diagnosis);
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
