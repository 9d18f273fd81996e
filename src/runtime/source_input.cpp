#include "runtime/source_input.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "runtime/row_preparer.h"

namespace weir {
namespace {

constexpr int64_t kPlainWatermarkPauseNs = 100 * kNanosPerMilli;
constexpr int64_t kStallNs = 3'000 * kNanosPerMilli;
constexpr int64_t kStallReminderNs = 60'000 * kNanosPerMilli;

using Activity = WatermarkGroup::Activity;

void add_sample(std::deque<SourceView::Sample>& samples, SourceView::Sample sample) {
  constexpr size_t kKept = 5;
  samples.push_back(std::move(sample));
  if (samples.size() > kKept) samples.pop_front();
}

}  // namespace

SourceInput::SourceInput(std::unique_ptr<Source> source, Settings settings,
                         const SourceContext& context, RunControl& control,
                         std::shared_ptr<WatermarkGroup> group)
    : settings_(std::move(settings)),
      task_(context.task),
      meter_(context.meter),
      warn_(context.warn),
      control_(control),
      group_(std::move(group)),
      group_member_(group_->join(task_)),
      splits_(std::move(source), settings_.policy.idle_timeout_ms, task_.scheduler().workers()),
      rows_per_watermark_(2 * (task_.scheduler().workers() - 1) * settings_.batch_rows),
      report_{.table = settings_.table, .dead_letter_table = settings_.dead_letter_table},
      draft_{.table = settings_.table,
             .has_event_time = settings_.time_column.has_value(),
             .opened_ns = opened_ns_},
      view_(std::make_shared<SourceView>(draft_)) {
  if (!context.keeps_records) return;
  letters_.emplace(settings_.table, settings_.dead_letter_table, task_.scheduler().clock());
  settings_.policy.ignore_errors = true;
}

std::optional<Element> SourceInput::poll() {
  if (output_.empty()) {
    const MeteredWork work(meter_);
    try {
      produce();
    } catch (const Error&) {
      // The rows before the fault still reach their sinks.
      control_.fail(std::current_exception());
      end();
    }
    if (has_news_) publish_if_due();
  }
  if (output_.empty()) return std::nullopt;
  Element element = std::move(output_.front());
  output_.pop_front();
  // A backlog from before the start is no latency.
  element.born_ns = std::max(born_ns_, opened_ns_);
  return element;
}

void SourceInput::tend() {
  splits_.discover();
  has_news_ |= splits_.size() != draft_.split_count;
  if (has_news_) publish_if_due();
}

void SourceInput::publish_if_due() {
  task_.scheduler().clock().steady_ns() < next_view_ns_ ? task_.wake_at(next_view_ns_) : publish();
}

void SourceInput::publish() {
  draft_.time = task_.scheduler().clock().now();
  next_view_ns_ =
      task_.scheduler().clock().steady_ns() + SourceView::kLongestAgeMs * kNanosPerMilli;
  has_news_ = has_late_sample_ = false;
  draft_.is_idle = idle_;
  draft_.watermark = meter_.watermark;
  splits_.describe(draft_);
  auto view = std::make_shared<const SourceView>(draft_);
  const std::lock_guard lock(view_mutex_);
  view_.swap(view);
}

std::shared_ptr<const SourceView> SourceInput::view() const {
  const std::lock_guard lock(view_mutex_);
  return view_;
}

void SourceInput::produce() {
  if (const int64_t barrier = control_.requested_barrier();
      barrier != barrier_ && splits_.can_freeze()) {
    output_.push_back(Element::barrier(barrier_ = barrier));
    return;
  }
  if (control_.is_winding_up()) send_watermark(kEndOfTime);
  if (closed_ || control_.stopping()) return end();
  if (group_->must_pause(group_member_)) return offer_watermark();
  if (!member_ && !fetch()) return;
  if (const size_t allowed = rows_allowed(); allowed > 0) deliver(allowed);
}

bool SourceInput::fetch() {
  const SplitSet::Turn turn = splits_.next();
  if (turn.finished) {
    send_watermark(kEndOfTime);
    end();
    return false;
  }
  // Waking comes before any rows.
  if (idle_ && (turn.ready || turn.working)) {
    idle_ = false;
    output_.push_back(Element::watermark(watermark_));
  }
  if (!turn.ready) {
    wait(turn);
    return false;
  }
  member_ = turn.ready;
  rows_ = member_->split->take();
  // A checkpoint among these rows needs their mark.
  if (!rows_.start.mark.empty()) member_->progress.position = rows_.start;
  if (rows_.batch.changes) splits_.keep_order();
  stall_is_reported_ = false;
  has_news_ = true;
  report_.empty_records += rows_.empty_records;
  if (letters_) {
    letters_->start(rows_, *member_->split, member_->progress.rows_past_position);
  } else {
    meter_.rows_in.add(rows_.bad.skipped);
    note_bad_rows(rows_.bad);
  }
  next_row_ = std::min<size_t>(member_->progress.rows_past_position, rows_.batch.rows);
  if (settings_.time_column && rows_.batch.changes) time_bare_keys();
  return true;
}

// An upsert table's Delete that has no event time takes the highest one before it in its split.
void SourceInput::time_bare_keys() {
  ColumnPtr& column = rows_.batch.columns[*settings_.time_column];
  if (!column->may_have_nulls()) return;
  const auto filled = Column::make(column->type(), rows_.batch.rows);
  const auto times = filled->mutable_values<int64_t>();
  Timestamp highest = member_->progress.highest_time;
  for (size_t row = 0; row < times.size(); ++row) {
    times[row] = column->is_null(row) ? highest : column->values<int64_t>()[row];
    if (row >= next_row_ && times[row] <= latest_believable_time(highest)) {
      highest = std::max(highest, times[row]);
    }
  }
  column = filled;
  rows_.times.stays_ahead = false;
}

void SourceInput::wait(const SplitSet::Turn& turn) {
  if (!turn.working) meter_.pauses.add(1);
  has_news_ |= turn.idle != idle_;
  // Time in which a split was quiet has moved it, and no row.
  if (turn.quiet_ns > 0 || turn.idle) born_ns_ = task_.scheduler().clock().steady_ns();
  if (!turn.working || turn.may_take_long) offer_watermark();
  if (turn.idle && !std::exchange(idle_, true)) output_.push_back(Element::idle());
  const Activity quiet = idle_ ? Activity::Idle : Activity::CaughtUp;
  tell_group(turn.working ? Activity::Backlog : quiet);
  if (settings_.time_column && !turn.idle && turn.quiet_ns >= kStallNs) warn_of_stall(turn);
}

void SourceInput::warn_of_stall(const SplitSet::Turn& turn) {
  const int64_t now = task_.scheduler().clock().steady_ns();
  const bool too_soon = last_stall_warning_ns_ && now - *last_stall_warning_ns_ < kStallReminderNs;
  if (stall_is_reported_ || too_soon || !group_->holds_back(group_member_)) return;
  stall_is_reported_ = true;
  last_stall_warning_ns_ = now;
  const std::string stalled = watermark_ == kNoWatermark
                                  ? "the watermark has not started"
                                  : "the watermark is stalled at " + format_time(watermark_);
  const bool holds_others = group_->size() > 1 || splits_.size() > 1;
  warn_(fmt::format(
      "{}: {} of table {} has had no rows for {} s\n  hint: windows fire when later rows arrive{}",
      stalled, printable(quote(turn.quiet_input)), printable(quote(settings_.table)),
      turn.quiet_ns / (kNanosPerMilli * kMillisPerSecond),
      holds_others ? "; to go on with the other inputs meanwhile, SET "
                     "'table.exec.source.idle-timeout' = '10 s'"
                   : ""));
}

// Row i is due i / rate seconds after the first. Rows are let through in bunches, since more would
// be due by the time that each few had been handled.
size_t SourceInput::rows_allowed() {
  const std::optional<double> rate = settings_.policy.rows_per_second;
  if (!rate || next_row_ == rows_.batch.rows) return settings_.batch_rows;
  const int64_t now = task_.scheduler().clock().steady_ns();
  if (!start_ns_) next_bunch_ns_ = *(start_ns_ = now);
  const auto delivered = static_cast<double>(delivered_);
  const auto most = static_cast<double>(settings_.batch_rows);
  const double due = std::floor(static_cast<double>(now - *start_ns_) * *rate / 1e9) + 1;
  if (due > let_through_ && (now >= next_bunch_ns_ || due - let_through_ >= most)) {
    let_through_ = due;
    next_bunch_ns_ = now + kReplayPauseNs;
  }
  if (let_through_ > delivered) return std::min(let_through_ - delivered, most);
  const auto next_due_ns = *start_ns_ + static_cast<int64_t>(delivered * 1e9 / *rate);
  meter_.pauses.add(1);
  task_.wake_at(
      std::max(next_due_ns, next_bunch_ns_ > now ? next_bunch_ns_ : now + kReplayPauseNs));
  offer_watermark();
  tell_group(Activity::CaughtUp);
  return 0;
}

// A replayed row counts from when it was due, or a job that falls behind would show no latency.
std::optional<int64_t> SourceInput::next_born_ns() const {
  const std::optional<double> rate = settings_.policy.rows_per_second;
  if (!rate) return rows_.born_ns != 0 ? std::optional(rows_.born_ns) : std::nullopt;
  if (!start_ns_ || next_row_ == rows_.batch.rows) return std::nullopt;
  const auto due_ns = static_cast<int64_t>(static_cast<double>(delivered_) * 1e9 / *rate);
  return std::max(*start_ns_ + due_ns, rows_.born_ns);
}

void SourceInput::deliver(size_t limit) {
  const size_t begin = next_row_;
  size_t end = std::min(rows_.batch.rows, begin + limit);
  const bool has_rows = begin < end;
  const int64_t now_ns = task_.scheduler().clock().steady_ns();
  meter_.last_born_ns = born_ns_ = next_born_ns().value_or(now_ns);
  draft_.wait_ns = now_ns - born_ns_;
  if (const int64_t last_ns = has_rows ? std::exchange(member_->read_ns, now_ns) : 0; last_ns != 0)
    member_->gap_ns = std::max(now_ns - last_ns, member_->gap_ns - member_->gap_ns / 8);
  has_news_ = true;
  if (meter_.first_born_ns == 0) meter_.first_born_ns = born_ns_;
  const bool can_tell = settings_.time_column && has_rows &&
                        !(end - begin == rows_.batch.rows && track_time_at_once());
  if (can_tell) {
    const Timestamp present = splits_.watermark();
    if (horizon_of(present) > horizon_of(watermark_)) send_watermark(present);
    end = track_time(begin, end);
  }
  // Even with no rows this is an element, so the task comes back for more.
  output_.push_back(Element::rows(rows_.batch.slice(begin, end - begin), rows_.maker));
  meter_.rows_out.add(end - begin);
  if (has_rows && end == begin) reject_early_row(end++);
  rows_since_watermark_ += end - begin;
  if (rows_since_watermark_ >= rows_per_watermark_) offer_watermark();
  tell_group(Activity::Backlog);
  pass_rows(end - begin);
}

void SourceInput::tell_group(Activity activity) {
  group_->report(group_member_, std::max(watermark_, splits_.watermark()), activity);
}

void SourceInput::pass_rows(size_t count) {
  SplitProgress& progress = member_->progress;
  next_row_ += count;
  delivered_ += count;
  meter_.rows_in.add(count);
  progress.rows_past_position += count;
  if (letters_) {
    const BadRows sent = letters_->send(rows_, next_row_, settings_.batch_rows, output_);
    meter_.rows_in.add(sent.skipped);
    note_bad_rows(sent);
  }
  if (next_row_ < rows_.batch.rows) return;
  if (rows_.bad.fatal) {
    const BadRow& bad = *rows_.bad.first;
    throw RunError(bad.message, bad.hint, place_of(bad));
  }
  progress.position = rows_.next;
  progress.rows_past_position -= rows_.batch.rows;
  member_ = nullptr;
  rows_ = {};
}

// Returns whether the summary of all the rows was enough, as it is unless one is late or early.
bool SourceInput::track_time_at_once() {
  const TimeSummary& times = rows_.times;
  SplitProgress& progress = member_->progress;
  const Timestamp horizon = settings_.grain.horizon(std::max(progress.watermark, watermark_));
  if (settings_.grain.shows_to_any_row()) return false;
  if (!times.stays_ahead || times.lowest_time <= horizon) return false;
  if (settings_.policy.max_ahead_ms) return false;
  progress.highest_time = std::max(progress.highest_time, times.highest_time);
  if (times.watermark > progress.watermark) {
    member_->mover = mention(times.mover);
    splits_.raise_watermark(*member_, times.watermark);
  }
  return true;
}

// Returns where the batch must end, which is `begin` only if that row is too far ahead.
size_t SourceInput::track_time(size_t begin, size_t end) {
  const Timestamp* times = rows_.batch.columns[*settings_.time_column]->values<int64_t>().data();
  const Column& proposals = *rows_.watermarks;
  const Timestamp* proposed = proposals.values<int64_t>().data();
  const SplitSet::Member* other = splits_.lowest(member_);
  const Timestamp others = other ? other->progress.watermark : kEndOfTime;

  Timestamp own = member_->progress.watermark;
  const Timestamp sent_horizon = horizon_of(watermark_);
  Timestamp horizon = sent_horizon;
  Timestamp highest = member_->progress.highest_time;
  Timestamp believable = latest_believable_time(highest);
  std::optional<size_t> mover;

  size_t row = begin;
  for (; row < end; ++row) {
    const Timestamp time = times[row];
    if (time == kNoWatermark) continue;  // A Delete before any row.
    if (time <= horizon) {
      if (horizon > sent_horizon) break;
      note_straggler(row, std::min(own, others), own <= others ? mover : std::nullopt);
    }
    if (time > highest) {
      if (time > believable) break;
      highest = time;
      believable = latest_believable_time(highest);
    }
    if (proposed[row] > own && !proposals.is_null(row)) {
      own = std::min(proposed[row], kLatestTimestamp);
      horizon = horizon_of(std::min(own, others));
      mover = row;
    }
  }
  member_->progress.highest_time = highest;
  if (mover) {
    member_->mover = mention(*mover);
    splits_.raise_watermark(*member_, own);
  }
  return row;
}

// The latest time of a row that could tell this watermark from none. It is never below that of
// the watermark already sent.
Timestamp SourceInput::horizon_of(Timestamp watermark) const {
  const WatermarkGrain& grain = settings_.grain;
  const Timestamp horizon = grain.horizon(std::max(watermark, watermark_));
  return grain.shows_to_any_row() && horizon > grain.horizon(watermark_) ? kEndOfTime : horizon;
}

// A split's first row has only the clock to be compared with.
Timestamp SourceInput::latest_believable_time(Timestamp highest) const {
  if (!settings_.policy.max_ahead_ms) return kEndOfTime;
  if (highest == kNoWatermark) highest = task_.scheduler().clock().now();
  return highest + *settings_.policy.max_ahead_ms;
}

void SourceInput::reject_early_row(size_t row) {
  const Timestamp highest = member_->progress.highest_time;
  const BadRow bad{
      rows_.lines.line_of(row),
      fmt::format("the event time {} in column {} is more than {} ahead of {}",
                  format_time(mention(row).time), quote(settings_.time_name),
                  format_duration(*settings_.policy.max_ahead_ms),
                  highest == kNoWatermark ? "the clock" : "the rows before it"),
      bad_row_hint("correct the time, raise 'scan.watermark.max-ahead'", settings_.policy),
      record_of(rows_.records, row).value_or("")};
  if (letters_) {
    meter_.rows_in.add(-1);  // It is counted when it is sent.
    return letters_->add(bad);
  }
  // It may already have been counted, for a bad field.
  if (std::ranges::binary_search(rows_.bad.nulled, row)) {
    meter_.bad_rows.add(-1);
    --report_.nulled_rows;
  }
  note_bad_rows({.skipped = 1, .first = bad});
  if (!settings_.policy.ignore_errors) throw RunError(bad.message, bad.hint, place_of(bad));
}

// `mover_row` is the row that set the watermark, if that is among those being delivered.
void SourceInput::note_straggler(size_t row, Timestamp watermark, std::optional<size_t> mover_row) {
  const Timestamp time = rows_.batch.columns[*settings_.time_column]->values<int64_t>()[row];
  const int64_t behind_ms = std::max(watermark, watermark_) - time + 1;
  if (behind_ms > 0 && !std::exchange(has_late_sample_, true)) {
    add_sample(draft_.late_rows,
               {mention(row).place, fmt::format("its time {} is {} behind the watermark",
                                                format_time(time), format_duration(behind_ms))});
  }
  if (behind_ms <= (report_.straggler ? report_.straggler->behind_ms : 0)) return;
  RowMention mover = mover_;
  if (watermark > watermark_) mover = mover_row ? mention(*mover_row) : splits_.lowest()->mover;
  const int64_t delay_ms = mover.place.empty() ? 0 : mover.time - mover.watermark;
  report_.straggler = {behind_ms, delay_ms + behind_ms, mention(row), std::move(mover)};
}

void SourceInput::note_bad_rows(const BadRows& bad) {
  if (!bad.first) return;
  add_sample(draft_.bad_rows, {place_of(*bad.first), bad.first->message});
  if (bad.fatal) {
    meter_.bad_rows.add(1);
    return;
  }
  meter_.bad_rows.add(bad.skipped + bad.nulled.size());
  if (!settings_.policy.ignore_errors) return;
  report_.skipped_rows += bad.skipped;
  report_.nulled_rows += bad.nulled.size();
  if (report_.first_bad_row.empty()) {
    report_.first_bad_row = fmt::format("{}: {}", place_of(*bad.first), bad.first->message);
  }
}

std::string SourceInput::place_of(const BadRow& bad) const {
  return member_->split->place(rows_.start.line + bad.line);
}

RowMention SourceInput::mention(size_t row) const {
  return {member_->split->place(rows_.start.line + rows_.lines.line_of(row)),
          rows_.batch.columns[*settings_.time_column]->values<int64_t>()[row],
          rows_.watermarks->values<int64_t>()[row]};
}

// One that closes no slice changes no result, and may wake every worker. So it can wait.
void SourceInput::offer_watermark() {
  const Timestamp present = splits_.watermark();
  if (present <= watermark_) return;
  const WatermarkGrain& grain = settings_.grain;
  if (grain.kind != WatermarkGrain::Kind::Slices ||
      grain.horizon(present) > grain.horizon(watermark_))
    return send_watermark(present);
  if (present > meter_.watermark) meter_.watermark = present;
  if (settings_.spares_watermarks) return;
  const int64_t now_ns = task_.scheduler().clock().steady_ns();
  if (now_ns < next_plain_watermark_ns_) return task_.wake_at(next_plain_watermark_ns_);
  next_plain_watermark_ns_ = now_ns + kPlainWatermarkPauseNs;
  send_watermark(present);
}

void SourceInput::send_watermark(Timestamp watermark) {
  if (watermark <= watermark_) return;
  watermark_ = watermark;
  rows_since_watermark_ = 0;
  idle_ = false;
  output_.push_back(Element::watermark(watermark));
  if (watermark == kEndOfTime) return;
  meter_.watermark = watermark;
  has_news_ = true;
  if (const SplitSet::Member* holder = splits_.lowest()) mover_ = holder->mover;
}

void SourceInput::end() {
  send_watermark(splits_.watermark());
  group_->report(group_member_, kEndOfTime, Activity::Idle);
  output_.push_back(Element::end());
  draft_.has_ended = !control_.stopping();
  publish();
}

FrozenState SourceInput::freeze() const { return splits_.freeze(watermark_); }

void SourceInput::restore(const StateImage& image) { send_watermark(splits_.restore(image)); }

}  // namespace weir
