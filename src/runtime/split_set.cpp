#include "runtime/split_set.h"

#include <algorithm>

namespace weir {
namespace {

constexpr uint8_t kStateVersion = 1;

// These bound the open files and the memory of a source with many splits.
constexpr size_t kMostUnparked = 32;
constexpr size_t kMostReadAhead = 16;

void save_progress(std::string& out, std::string_view key, const SplitProgress& progress) {
  put_text(out, key);
  put_number(out, progress.position.offset);
  put_number(out, progress.position.line);
  put_text(out, progress.position.mark);
  put_number(out, progress.rows_past_position);
  put_number(out, progress.watermark);
  put_number(out, progress.highest_time);
  put_number(out, progress.finished);
}

SplitProgress read_progress(ByteReader& in) {
  SplitProgress progress;
  progress.position.offset = in.number();
  progress.position.line = in.number();
  progress.position.mark = in.text();
  progress.rows_past_position = in.number();
  progress.watermark = in.number();
  progress.highest_time = in.number();
  progress.finished = in.number() != 0;
  return progress;
}

// What all the readers of a table have saved. It points into the image.
struct SavedReaders {
  explicit SavedReaders(const StateImage& image) {
    if (image.common.empty()) ByteReader::damaged();
    for (const std::string& bytes : image.common) {
      ByteReader in(bytes);
      in.expect_version(kStateVersion);
      watermark = std::min(watermark, in.number());
      highest_watermark = std::min(highest_watermark, in.number());
      keeps_order |= in.number() != 0;
      sources.push_back(in.text());
      while (!in.done()) {
        const std::string key(in.text());
        splits[key] = read_progress(in);
      }
    }
  }

  Timestamp watermark = kEndOfTime;
  Timestamp highest_watermark = kEndOfTime;
  bool keeps_order = false;
  std::vector<std::string_view> sources;
  ProgressByKey splits;
};

}  // namespace

// One worker decodes each chunk just before it is needed, while the last is still in its cache.
SplitSet::SplitSet(std::unique_ptr<Source> source, std::optional<int64_t> idle_timeout_ms,
                   size_t workers)
    : source_(std::move(source)),
      idle_timeout_ms_(idle_timeout_ms),
      depth_(workers == 1 ? 1 : 4 * workers),
      is_partitioned_(source_->is_partitioned()),
      is_searching_(is_partitioned_) {}

SplitSet::Turn SplitSet::next() {
  discover();
  Turn turn = is_partitioned_ ? next_partition() : next_split();
  if (turn.ready) turn.ready->split->make_exact(turn.ready->progress);
  if (turn.ready || turn.working) return turn;
  turn.finished = complete_ && members_.empty();
  if (turn.quiet_input.empty()) {
    turn.idle =
        members_.size() > resting_.size() || is_left_out_ || has_timed_out(source_quiet_ns_);
    turn.quiet_input = source_->name();
    turn.quiet_ns = source_quiet_ns_;
  }
  return turn;
}

SplitSet::Turn SplitSet::next_split() {
  Turn turn;
  for (auto at = active_.begin(); at != active_.end();) {
    Member& member = **at++;
    // Only a split that is read again and again earns a deep queue.
    const size_t depth = member.number == last_read_ ? std::min(depth_, 2 * streak_) : 1;
    const Split::Status status = poll(member, depth);
    if (status == Split::Status::Ready || status == Split::Status::Working) {
      member.idle = false;
      turn.working = status == Split::Status::Working;
      if (!turn.working) {
        streak_ = std::exchange(last_read_, member.number) == member.number ? streak_ + 1 : 1;
        turn.ready = &member;
      }
      read_ahead_after(member);
      return turn;
    }
    if (status != Split::Status::Quiet) {
      set_aside(member, status);
      continue;
    }
    member.idle = has_timed_out(member.split->quiet_ns());
    if (!member.idle && turn.quiet_input.empty()) {
      turn.quiet_input = member.split->name();
      turn.quiet_ns = member.split->quiet_ns();
    }
    if (keeps_order() && !member.idle) break;
  }
  return turn;
}

SplitSet::Turn SplitSet::next_partition() {
  while (!changed_.empty()) sort_partition(members_.at(changed_.extract(changed_.begin()).value()));

  const auto lowest_of = [](const auto& set) { return (*set.begin())->progress.watermark; };
  if (!ready_.empty() && (working_.empty() || lowest_of(ready_) <= lowest_of(working_))) {
    Member* member = ready_.extract(ready_.begin()).value();
    member->last_turn = ++turns_;
    changed_.insert(member->number);
    return {.ready = member};
  }
  if (!working_.empty() || is_searching_) return {.working = true, .may_take_long = true};
  if (active_.empty()) return {};
  const Split& holder = *(*active_.begin())->split;
  return {.quiet_input = holder.name(), .quiet_ns = holder.quiet_ns()};
}

// Polls a partition, and puts it in the sets where it now belongs.
void SplitSet::sort_partition(Member& member) {
  const Split::Status status = member.split->poll(std::max<size_t>(depth_ / members_.size(), 1));
  ready_.erase(&member);
  working_.erase(&member);
  if (status == Split::Status::Finished) {
    partitions_.erase(member.split.get());
    return set_aside(member, status);
  }
  if (status == Split::Status::Ready) ready_.insert(&member);
  if (status == Split::Status::Working) working_.insert(&member);
  const bool idle = status == Split::Status::Quiet && has_timed_out(member.split->quiet_ns());
  if (idle == std::exchange(member.idle, idle)) return;
  if (idle) {
    active_.erase(&member);
  } else {
    active_.insert(&member);
  }
}

void SplitSet::keep_order() {
  if (keeps_order() || is_partitioned_) return;
  active_ = decltype(active_)(active_.begin(), active_.end(), ByTurn{true});
}

bool SplitSet::has_timed_out(int64_t quiet_ns) const {
  return idle_timeout_ms_ && quiet_ns >= *idle_timeout_ms_ * kNanosPerMilli;
}

void SplitSet::discover() {
  if (complete_ && !is_partitioned_) return;
  Source::Discovery found = source_->discover();
  is_searching_ = found.is_searching;
  complete_ = found.complete;
  is_left_out_ = found.is_left_out;
  source_quiet_ns_ = found.quiet_ns;
  for (auto& split : found.added) add(std::move(split));
  for (const Split* split : found.changed) {
    if (const auto at = partitions_.find(split); at != partitions_.end()) {
      changed_.insert(at->second->number);
    }
  }
  if (found.stirred) {
    active_.insert(resting_.begin(), resting_.end());
    resting_.clear();
  }
}

void SplitSet::add(std::unique_ptr<Split> split) {
  SplitProgress progress;
  if (const auto saved = absent_.find(split->key()); saved != absent_.end()) {
    if (saved->second.finished) return;
    progress = absent_.extract(saved).mapped();
    split->seek(progress.position);
  }
  const size_t number = next_number_++;
  Member& member = members_[number] = {std::move(split), number, progress};
  active_.insert(&member);
  if (!is_partitioned_) return;
  partitions_[member.split.get()] = &member;
  changed_.insert(number);
}

Split::Status SplitSet::poll(Member& member, size_t depth) {
  const Split::Status status = member.split->poll(depth);
  if (status != Split::Status::Ready && status != Split::Status::Working) return status;
  if (unparked_.empty() || unparked_.back() != &member) {
    std::erase(unparked_, &member);
    unparked_.push_back(&member);
  }
  if (unparked_.size() > kMostUnparked) {
    unparked_.front()->split->park();
    unparked_.pop_front();
  }
  return status;
}

void SplitSet::read_ahead_after(Member& member) {
  auto at = active_.upper_bound(&member);
  for (size_t i = 1; i < std::min(depth_, kMostReadAhead) && at != active_.end(); ++i)
    poll(**at++, 1);
}

void SplitSet::set_aside(Member& member, Split::Status status) {
  active_.erase(&member);
  std::erase(unparked_, &member);
  if (status == Split::Status::Resting) {
    member.split->park();
    resting_.push_back(&member);
    return;
  }
  // A source that goes on does not offer a finished split again, so there is none to remember.
  // A partition may be read further by a later run, with a later end.
  if (complete_) {
    member.split->make_exact(member.progress);
    absent_[member.split->key()] =
        is_partitioned_ ? member.progress : SplitProgress{.finished = true};
  }
  members_.erase(size_t{member.number});
}

void SplitSet::raise_watermark(Member& member, Timestamp watermark) {
  auto node = active_.extract(&member);
  member.progress.watermark = watermark;
  active_.insert(std::move(node));
  highest_watermark_ = std::max(highest_watermark_, watermark);
}

const SplitSet::Member* SplitSet::lowest(const Member* except) const {
  if (except && keeps_order()) return nullptr;
  for (const Member* member : active_) {
    if (member != except && !member->idle) return member;
  }
  return nullptr;
}

Timestamp SplitSet::watermark() const {
  if (is_searching_) return kNoWatermark;
  const Member* holder = lowest();
  return holder && !keeps_order() ? holder->progress.watermark : highest_watermark_;
}

void SplitSet::describe(SourceView& view) const {
  constexpr size_t kMostShown = 100;
  view.name = source_->name();
  view.split_count = members_.size();
  view.splits.clear();
  const auto add = [&](const Member& member, bool is_waited_for) {
    view.splits.push_back({member.split->name(), member.progress.watermark, is_waited_for,
                           member.read_ns, member.gap_ns});
  };
  for (auto at = active_.begin(); at != active_.end() && view.splits.size() < kMostShown; ++at) {
    if (!(*at)->idle) add(**at, true);
  }
  for (auto at = members_.begin(); at != members_.end() && view.splits.size() < kMostShown; ++at) {
    const Member& member = at->second;
    if (member.idle || std::ranges::count(resting_, &member) > 0) add(member, false);
  }
}

bool SplitSet::can_freeze() {
  discover();
  return source_->can_save();
}

FrozenState SplitSet::freeze(Timestamp watermark) const {
  ProgressByKey splits = absent_;
  for (const auto& [number, member] : members_) {
    member.split->make_exact(splits[member.split->key()] = member.progress);
  }
  std::string out(1, kStateVersion);
  put_number(out, watermark);
  put_number(out, highest_watermark_);
  put_number(out, keeps_order());
  put_text(out, source_->save());
  for (const auto& [key, progress] : splits) save_progress(out, key, progress);
  return [bytes = std::move(out), action = source_->on_commit(splits)](StateWriter& writer) {
    writer.add_common(bytes);
    if (action) writer.after_commit(action);
  };
}

bool SplitSet::had_ended(const StateImage& image) {
  return SavedReaders(image).watermark == kEndOfTime;
}

ProgressByKey SplitSet::progress_in(const StateImage& image) { return SavedReaders(image).splits; }

Timestamp SplitSet::restore(const StateImage& image) {
  SavedReaders saved(image);
  highest_watermark_ = saved.highest_watermark;
  if (saved.keeps_order) keep_order();
  absent_ = std::move(saved.splits);
  source_->restore(
      saved.sources.size() == 1 ? std::string(saved.sources[0]) : source_->merge(saved.sources),
      absent_, saved.watermark == kEndOfTime);
  return saved.watermark;
}

}  // namespace weir
