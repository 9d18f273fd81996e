#include "engine/losses.h"

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

// The shortest plain interval that is at least this long, as SQL.
std::string interval_covering(int64_t millis) {
  struct Unit {
    std::string_view name;
    int64_t millis;
  };
  constexpr Unit kUnits[] = {{"SECOND", kMillisPerSecond},
                             {"MINUTE", kMillisPerMinute},
                             {"HOUR", kMillisPerHour},
                             {"DAY", kMillisPerDay}};
  int64_t count = 0;
  for (const Unit& unit : kUnits) {
    count = (millis + unit.millis - 1) / unit.millis;
    if (count < 100) return fmt::format("INTERVAL '{}' {}", count, unit.name);
  }
  return fmt::format("INTERVAL '{}' DAY({})", count, std::to_string(count).size());
}

std::string describe_row(const RowMention& row) {
  return printable(fmt::format("{} ({})", row.place, format_time(row.time)));
}

std::string describe_straggler(const SourceReport& source) {
  constexpr int64_t kImplausibleMs = 30 * kMillisPerDay;
  const SourceReport::Straggler& straggler = *source.straggler;
  std::string text = fmt::format("  furthest behind: {}\n", describe_row(straggler.row));
  if (!straggler.mover.place.empty()) {
    text += fmt::format("  the watermark was moved by: {}\n", describe_row(straggler.mover));
  }
  text += fmt::format("  hint: a watermark delay of {} on table {} would have kept them all\n",
                      interval_covering(straggler.delay_needed_ms), printable(quote(source.table)));
  if (straggler.delay_needed_ms > kImplausibleMs) {
    text +=
        "  hint: if that row's time is wrong, 'scan.watermark.max-ahead' = '1 d' refuses such "
        "rows\n";
  }
  return text;
}

std::string describe_bad_rows(const SourceReport& source) {
  if (!source.dead_letter_table.empty()) {
    return fmt::format("warning: table {} had {}, which went to {}\n  the first: {}\n",
                       printable(quote(source.table)), counted(source.skipped_rows, "bad row"),
                       printable(quote(source.dead_letter_table)), printable(source.first_bad_row));
  }
  return fmt::format(
      "warning: table {} had {}: {} skipped, {} kept with NULL for a bad field\n  the first: {}\n",
      printable(quote(source.table)), counted(source.skipped_rows + source.nulled_rows, "bad row"),
      with_commas(source.skipped_rows), with_commas(source.nulled_rows),
      printable(source.first_bad_row));
}

}  // namespace

std::string describe_losses(const Job& job) {
  std::string text;
  for (const JobOperator& running : job.operators()) {
    const int64_t late = running.meter.late_rows.get();
    if (late == 0) continue;
    text +=
        fmt::format("warning: {} came too late for {}\n", counted(late, "row"), running.in_words);
  }
  const bool any_late = !text.empty();
  const std::vector<SourceReport> sources = job.source_reports();
  for (const SourceReport& source : sources) {
    if (any_late && source.straggler) text += describe_straggler(source);
  }
  for (const JobOperator& running : job.operators()) {
    const int64_t strays = running.meter.stray_retractions.get();
    if (strays == 0) continue;
    text += fmt::format(
        "warning: {} found no row in {}\n  hint: the state had expired, or a changelog lacks the "
        "rows that it deletes or updates\n",
        counted(strays, "retraction"), running.in_words);
  }
  for (const JobOperator& running : job.operators()) {
    const int64_t shed = running.meter.shed_rows.get();
    if (shed == 0) continue;
    text += fmt::format("warning: {} shed, as {} could not keep up\n", counted(shed, "event"),
                        running.in_words);
  }
  for (const SourceReport& source : sources) {
    if (!source.first_bad_row.empty()) text += describe_bad_rows(source);
    if (source.empty_records == 0) continue;
    text += fmt::format(
        "warning: table {} skipped {} with no value\n  hint: if such a record deletes its key, "
        "read the topic with 'connector' = 'upsert-kafka'\n",
        printable(quote(source.table)), counted(source.empty_records, "record"));
  }
  return text;
}

}  // namespace weir
