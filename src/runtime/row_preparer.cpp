#include "runtime/row_preparer.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "data/column_ops.h"

namespace weir {
namespace {

// Ends the rows just before `row`, which stops the job.
void end_before(SplitRows& rows, size_t row, std::string message, std::string hint) {
  rows.bad.first = BadRow{rows.lines.line_of(row), std::move(message), std::move(hint)};
  rows.bad.fatal = true;
  rows.batch = rows.batch.slice(0, row);
}

std::string describe(const EvalError& error) {
  return fmt::format("{}, in {}", error.message, error.span.text());
}

// `faults` rise by row.
void drop_rows(SplitRows& rows, std::span<const RowPreparer::Fault> faults) {
  std::vector<uint32_t> kept;
  std::vector<uint32_t> nulled;
  LineMap lines;
  auto next = faults.begin();
  for (uint32_t row = 0; row < rows.batch.rows; ++row) {
    if (next != faults.end() && next->row == row) {
      ++next;
      continue;
    }
    lines.mark(kept.size(), rows.lines.line_of(row));
    if (std::ranges::binary_search(rows.bad.nulled, row)) nulled.push_back(kept.size());
    kept.push_back(row);
  }
  rows.bad.skipped += faults.size();
  rows.batch = rows.batch.take(kept);
  if (rows.records) rows.records = take(*rows.records, kept);
  rows.bad.nulled = std::move(nulled);
  rows.lines = std::move(lines);
}

// Appends, in order, the rows from `first` to before `end` for which the evaluation fails. It tells
// of one at a time, so long runs are halved to keep the work near linear.
void find_faults(Evaluator& evaluator, const Batch& batch, size_t first, size_t end,
                 const EvalContext& context, std::vector<RowPreparer::Fault>& faults) {
  try {
    evaluator.evaluate(batch.slice(first, end - first), context);
  } catch (const EvalError& error) {
    if (end - first == 1) return faults.push_back({static_cast<uint32_t>(first), describe(error)});
    const size_t middle = first + (end - first) / 2;
    find_faults(evaluator, batch, first, middle, context, faults);
    find_faults(evaluator, batch, middle, end, context, faults);
  }
}

bool within_calendar(Timestamp time) {
  return static_cast<uint64_t>(time) - kEarliestTimestamp <= kLatestTimestamp - kEarliestTimestamp;
}

// By signs alone, which any processor's vectors can tell.
bool all_within_calendar(std::span<const Timestamp> times) {
  uint64_t signs = 0;
  for (const uint64_t time : times)
    signs |= (time - kEarliestTimestamp) | (kLatestTimestamp - time);
  return signs >> 63 == 0;
}

TimeSummary summarize(const Column& times, const Column& proposals, WatermarkGrain grain) {
  TimeSummary summary;
  const Timestamp* proposed = proposals.values<int64_t>().data();
  Timestamp horizon = kNoWatermark;
  for (size_t row = 0; const Timestamp time : times.values<int64_t>()) {
    summary.lowest_time = std::min(summary.lowest_time, time);
    summary.highest_time = std::max(summary.highest_time, time);
    summary.stays_ahead &= time > horizon;
    if (proposed[row] > summary.watermark && !proposals.is_null(row)) [[unlikely]] {
      summary.watermark = std::min(proposed[row], kLatestTimestamp);
      summary.mover = row;
      horizon = grain.horizon(summary.watermark);
    }
    ++row;
  }
  return summary;
}

}  // namespace

std::string bad_row_hint(std::string_view fix, const ReadPolicy& policy) {
  if (policy.ignore_errors_option.empty()) return std::string(fix);
  return fmt::format("{}, or skip such rows with '{}' = 'true'", fix, policy.ignore_errors_option);
}

std::optional<std::string> record_of(const ColumnPtr& records, size_t row) {
  if (!records || records->is_null(row)) return std::nullopt;
  return std::string(records->string_at(row));
}

RowPreparer::RowPreparer(ScanNode scan, const Schema& outputs, ReadPolicy policy,
                         WatermarkGrain grain, const Clock& clock)
    : scan_(std::move(scan)),
      time_name_(scan_.watermark ? outputs[scan_.watermark->time_column].name : ""),
      policy_(std::move(policy)),
      grain_(grain),
      clock_(clock),
      reads_upserts_(scan_.table->provider->reads_upserts()),
      outputs_([this] { return std::make_unique<Evaluator>(scan_.outputs); }),
      watermarks_(
          [this] { return std::make_unique<Evaluator>(std::vector{scan_.watermark->value}); }) {}

void RowPreparer::prepare(SplitRows& rows) {
  check_not_null(rows);
  rows.batch = evaluate(*outputs_.borrow(), rows);
  if (!scan_.watermark) return;
  check_event_times(rows);
  if (!scan_.watermark->value) return;
  rows.watermarks = evaluate(*watermarks_.borrow(), rows).columns[0];
  rows.times =
      summarize(*rows.batch.columns[scan_.watermark->time_column], *rows.watermarks, grain_);
}

// Without dead letters, an expression that fails stops the job whatever the table ignores, as it
// would in a query.
Batch RowPreparer::evaluate(Evaluator& evaluator, SplitRows& rows) const {
  const EvalContext context{.clock = &clock_};
  while (true) {
    try {
      return evaluator.evaluate(rows.batch, context);
    } catch (const EvalError& error) {
      if (rows.batch.rows == 0) throw;
      if (!has_dead_letters()) {
        end_before(rows, error.row, describe(error), error.hint);
        continue;
      }
      std::vector<Fault> faults;
      find_faults(evaluator, rows.batch, 0, rows.batch.rows, context, faults);
      if (!faults.empty()) skip(rows, faults, error.hint);
    }
  }
}

template <typename IsBad, typename Describe>
void RowPreparer::reject(SplitRows& rows, IsBad is_bad, Describe describe_row,
                         std::string_view fix) const {
  std::vector<Fault> faults;
  for (uint32_t row = 0; row < rows.batch.rows; ++row) {
    if (!is_bad(row)) continue;
    if (!policy_.ignore_errors && !has_dead_letters()) {
      return end_before(rows, row, describe_row(row), bad_row_hint(fix, policy_));
    }
    faults.push_back({row, faults.empty() || has_dead_letters() ? describe_row(row) : ""});
  }
  if (!faults.empty()) skip(rows, faults, fix);
}

void RowPreparer::skip(SplitRows& rows, std::span<const Fault> faults, std::string_view fix) const {
  BadRows& bad = rows.bad;
  const auto bad_row = [&](const Fault& fault) {
    return BadRow{rows.lines.line_of(fault.row), fault.message, std::string(fix),
                  record_of(rows.records, fault.row).value_or("")};
  };
  if (!bad.first || rows.lines.line_of(faults[0].row) < bad.first->line)
    bad.first = bad_row(faults[0]);
  if (has_dead_letters()) {
    std::vector<BadRow> found;
    found.reserve(faults.size());
    for (const Fault& fault : faults) found.push_back(bad_row(fault));
    std::ranges::merge(std::exchange(bad.all, {}), found, std::back_inserter(bad.all), {},
                       &BadRow::line, &BadRow::line);
  }
  drop_rows(rows, faults);
}

// Of an upsert table's Delete, only the key is known.
bool RowPreparer::is_bare_key(const Batch& batch, size_t row) const {
  return reads_upserts_ && batch.change(row) == Change::Delete;
}

void RowPreparer::check_not_null(SplitRows& rows) const {
  const TableDefinition& table = scan_.table->definition;
  for (size_t i = 0; i < scan_.read.size(); ++i) {
    const StoredColumn& declared = table.columns[scan_.read[i]];
    const ColumnPtr column = rows.batch.columns[i];
    if (!declared.not_null || !column->may_have_nulls()) continue;
    const bool is_key = std::ranges::count(table.primary_key, scan_.read[i]) > 0;
    reject(
        rows,
        [&](size_t row) {
          return column->is_null(row) && (is_key || !is_bare_key(rows.batch, row));
        },
        [&](size_t) {
          return fmt::format("column {} is NULL, but is declared NOT NULL", quote(declared.name));
        },
        "give it a value, take NOT NULL off the column");
  }
}

void RowPreparer::check_event_times(SplitRows& rows) const {
  ColumnPtr times = rows.batch.columns[scan_.watermark->time_column];
  if (times->may_have_nulls()) {
    reject(
        rows, [&](size_t row) { return times->is_null(row) && !is_bare_key(rows.batch, row); },
        [&](size_t) {
          return fmt::format("the event time in column {} is NULL", quote(time_name_));
        },
        "give the row a time, check that the column's name and format suit the data");
    times = rows.batch.columns[scan_.watermark->time_column];
  }
  const auto values = times->values<int64_t>();
  if (all_within_calendar(values)) return;
  reject(
      rows, [&](size_t row) { return !within_calendar(values[row]) && !times->is_null(row); },
      [&](size_t row) {
        return fmt::format("the event time {} in column {} is outside the years 0 to 9999",
                           format_time(values[row]), quote(time_name_));
      },
      "check the unit of the time");
}

}  // namespace weir
