#include "connectors/kafka/partition_split.h"

#include <algorithm>
#include <deque>
#include <utility>

#include <fmt/core.h>

#include "runtime/pending.h"

namespace weir {
namespace {

// Less than this is decoded sooner than another worker could be woken for it.
constexpr size_t kInlineBytes = 32 << 10;

using Decoded = std::optional<SplitRows>;  // Nothing if a format must first ask a server.

Decoded prepared(Decoded rows, const Records& records, const SourceContext& context) {
  if (!rows) return rows;
  rows->start.line = records.size() > 0 ? records.offsets[0] : 0;
  rows->born_ns = records.fetched_ns;
  context.prepare(*rows);
  return rows;
}

class PartitionSplit final : public Split {
 public:
  PartitionSplit(std::shared_ptr<PartitionFeed> feed, KafkaReading& reading, Fetcher& fetcher,
                 WaitingDecodes& waiting)
      : feed_(std::move(feed)),
        reading_(reading),
        fetcher_(fetcher),
        waiting_(waiting),
        scheduler_(reading.context.task.scheduler()),
        name_(feed_->partition().shown()),
        key_(feed_->partition().key()),
        position_{feed_->bounds().start} {}

  const std::string& name() const override { return name_; }
  const std::string& key() const override { return key_; }
  PlaceNamer place_namer() const override {
    return [partition = feed_->partition()](uint64_t offset) {
      return fmt::format("topic {}, partition {}, offset {}", partition.topic.shown,
                         partition.number, offset);
    };
  }
  int64_t quiet_ns() const override { return feed_->quiet_ns(); }

  void seek(SplitPosition position) override {
    position_ = LogPosition::from(position);
    is_restored_ = true;
  }

  Status poll(size_t depth) override {
    if (!std::exchange(is_open_, true)) {
      feed_->open(*this, position_.offset);
      fetcher_.open(feed_, position_, is_restored_);
    }
    taken_.reset();
    feed_->note_delivered(position_.offset);

    const size_t most = scheduler_.workers() == 1 ? 1 : depth + 1;
    std::vector<Records> fresh;
    const Status rest = feed_->take(most - std::min(most, runs_.size()), runs_.empty(), fresh);
    for (Records& records : fresh) start(std::move(records));
    if (runs_.empty()) return rest;

    Run& run = runs_.front();
    if (run.chore && run.chore->ready()) run.rows = std::exchange(run.chore, std::nullopt)->take();
    if (!run.rows && !run.chore) start_waiting(run);
    return run.rows ? Status::Ready : Status::Working;
  }

  SplitRows take() override {
    Run run = std::move(runs_.front());
    runs_.pop_front();
    SplitRows rows = std::move(*run.rows);
    rows.start.offset = position_.offset;
    position_ = run.records->next;
    rows.next = position_.stored();
    has_taken_ = true;

    reading_.held_bytes -= run.records->bytes();
    if (feed_->release(run.records->bytes())) fetcher_.revisit(feed_);
    taken_ = {std::move(run.records), rows.lines, rows.batch.rows};
    return rows;
  }

  // Compaction may remove any record before it is read again, so rows cannot be counted from the
  // start of a run. They are counted only within a record that gives several.
  void make_exact(SplitProgress& progress) const override {
    if (!has_taken_) {
      progress.position = position_.stored();
      if (has_lost_first_record()) progress.rows_past_position = 0;
    }
    if (!taken_ || taken_->rows == 0 || progress.rows_past_position == 0) return;
    const size_t delivered = std::min<size_t>(progress.rows_past_position, taken_->rows);
    const LineMap& lines = taken_->lines;
    const uint64_t line = lines.line_of(delivered - 1);
    const bool is_whole = delivered == taken_->rows || lines.line_of(delivered) != line;
    size_t first = delivered - 1;
    while (first > 0 && lines.line_of(first - 1) == line) --first;

    const std::vector<int64_t>& offsets = taken_->records->offsets;
    const auto offset = offsets[0] + static_cast<int64_t>(line);
    const size_t index = std::ranges::lower_bound(offsets, offset) - offsets.begin();
    progress.position =
        LogPosition{offset + (is_whole ? 1 : 0), taken_->records->fingerprint(index)}.stored();
    progress.rows_past_position = is_whole ? 0 : delivered - first;
  }

 private:
  struct Run {
    std::shared_ptr<const Records> records;
    std::optional<Pending<Decoded>> chore;
    Decoded rows;
  };

  // The run whose rows are being delivered.
  struct Taken {
    std::shared_ptr<const Records> records;
    LineMap lines;
    size_t rows;
  };

  bool has_lost_first_record() const {
    if (runs_.empty() || !runs_.front().rows) return false;
    const SplitRows& rows = *runs_.front().rows;
    return rows.batch.rows == 0 ||
           std::cmp_not_equal(rows.start.line + rows.lines.line_of(0), position_.offset);
  }

  void start(Records fresh) {
    Run& run = runs_.emplace_back(Run{std::make_shared<const Records>(std::move(fresh))});
    auto decode = [&reading = reading_, feed = feed_, records = run.records] {
      return prepared(reading.decoder.decode(feed->partition(), *records, false), *records,
                      reading.context);
    };
    if (run.records->bytes() <= kInlineBytes) {
      run.rows = decode();
      return;
    }
    scheduler_.submit(chore_for(run, [decode = std::move(decode), &meter = reading_.context.meter] {
      const MeteredWork work(meter);
      return decode();
    }));
  }

  void start_waiting(Run& run) {
    waiting_.submit(chore_for(run, [&waiting = waiting_, &context = reading_.context, feed = feed_,
                                    records = run.records] {
      return prepared(waiting.decode(feed->partition(), *records), *records, context);
    }));
  }

  Chore chore_for(Run& run, std::function<Decoded()> make) {
    return
        [result = run.chore.emplace(reading_.context.task), make = std::move(make), feed = feed_] {
          result.fulfil(make);
          feed->announce();
        };
  }

  std::shared_ptr<PartitionFeed> feed_;
  KafkaReading& reading_;
  Fetcher& fetcher_;
  WaitingDecodes& waiting_;
  Scheduler& scheduler_;
  std::string name_;
  std::string key_;

  LogPosition position_;  // After all that was taken.
  bool is_restored_ = false;
  bool is_open_ = false;
  bool has_taken_ = false;
  std::deque<Run> runs_;
  std::optional<Taken> taken_;
};

}  // namespace

std::unique_ptr<Split> make_partition_split(std::shared_ptr<PartitionFeed> feed,
                                            KafkaReading& reading, Fetcher& fetcher,
                                            WaitingDecodes& waiting) {
  return std::make_unique<PartitionSplit>(std::move(feed), reading, fetcher, waiting);
}

}  // namespace weir
