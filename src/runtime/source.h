#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/batch.h"
#include "runtime/meter.h"
#include "runtime/row_origin.h"
#include "runtime/scheduler.h"

namespace weir {

// Where reading a split can start again.
struct SplitPosition {
  uint64_t offset = 0;
  uint64_t line = 0;  // Lines before that offset.
  std::string mark;   // Whatever else the split needs, such as which file had the name.
};

// How far a split has been delivered.
struct SplitProgress {
  SplitPosition position;
  uint64_t rows_past_position = 0;
  Timestamp watermark = kNoWatermark;
  Timestamp highest_time = kNoWatermark;
  bool finished = false;
};
using ProgressByKey = std::map<std::string, SplitProgress>;

// What a run of rows does to its split's watermark, worked out where the rows are made.
struct TimeSummary {
  Timestamp lowest_time = kEndOfTime;
  Timestamp highest_time = kNoWatermark;
  Timestamp watermark = kNoWatermark;
  size_t mover = 0;         // The row that first proposes that.
  bool stays_ahead = true;  // No row is within the horizon of an earlier row's watermark.
};

// The next rows of a split.
struct SplitRows {
  Batch batch;
  ColumnPtr watermarks;  // What each row proposes, once prepared, if the table has a watermark.
  TimeSummary times;
  SplitPosition start;
  SplitPosition next;
  LineMap lines;  // Counted from start.line.
  BadRows bad;
  ColumnPtr records;           // The bytes that each row came from, if the table has dead letters.
  uint64_t empty_records = 0;  // Those with no value, which are skipped and are not bad.
  int64_t born_ns = 0;  // When the first was there to be read, if that was before its take().
  size_t maker = Scheduler::current_worker();
};

// Names a line for messages. That counts from 0, as in SplitPosition. It may outlive its split.
using PlaceNamer = std::function<std::string(uint64_t line)>;

// A part of a source whose rows have an order and a watermark of their own, such as one file.
// Called by one task, and never blocks: it works through chores, which wake the task.
class Split {
 public:
  enum class Status {
    Ready,    // take() has rows, though perhaps none that are good.
    Working,  // There is input, and it is being read.
    Quiet,    // There is no input now. The split holds the watermark until it is idle.
    Resting,  // No more is expected, so the watermark goes on; but more may still come.
    Finished,
  };

  virtual ~Split() = default;

  // Fit to show.
  virtual const std::string& name() const = 0;
  // What its progress is saved under. Unique among the source's splits.
  virtual const std::string& key() const { return name(); }

  virtual PlaceNamer place_namer() const;
  std::string place(uint64_t line) const { return place_namer()(line); }

  // Starts work on up to `depth` more takes, at least one. Throws RunError.
  virtual Status poll(size_t depth) = 0;
  // Requires: poll() has just returned Ready.
  virtual SplitRows take() = 0;

  // For how long it was seen to have no input. Time in which nobody looked does not count.
  virtual int64_t quiet_ns() const { return 0; }
  // Frees what it can, since it will not be read for a while.
  virtual void park() {}
  // Called before the first poll().
  virtual void seek(SplitPosition position) = 0;
  // For a split whose rows may not be the same when they are read again. Called on what is about
  // to be saved, and on the live progress before each take().
  virtual void make_exact(SplitProgress& /*progress*/) const {}
};

// Which of a table's splits one of its readers has.
struct SplitShare {
  // By its number among the table's, for those that have one.
  bool has(uint64_t number) const { return number % count == index; }
  bool has(std::string_view key) const;

  size_t index = 0;
  size_t count = 1;
  // The sorted hashes of some keys. These are dealt in turn, and others go by their hash.
  std::vector<uint64_t> listed = {};
};

// Finds the splits of a table.
class Source {
 public:
  struct Discovery {
    std::vector<std::unique_ptr<Split>> added;
    bool complete = false;              // No more splits will come.
    bool stirred = false;               // Some resting split may have more.
    int64_t quiet_ns = 0;               // For how long nothing new was seen.
    bool is_searching = false;          // Even the first splits are not known yet.
    std::vector<const Split*> changed;  // Partitions whose poll() may have a new answer.
    bool is_left_out = false;           // The table has splits, but all are other readers'.
  };

  virtual ~Source() = default;

  // Whether its splits are the partitions of a log. Those are read side by side even if they hold
  // changes, never rest, and are polled only when they are new, were just read, or have `changed`.
  virtual bool is_partitioned() const { return false; }

  // Called often, until it is complete or, if it is partitioned, to the end. Never blocks. Throws
  // RunError.
  virtual Discovery discover() = 0;
  // What is being watched, for messages.
  virtual std::string name() const = 0;

  // If not, barriers wait until it wakes the task.
  virtual bool can_save() const { return true; }
  // What it must remember beside its splits' progress. Starts with a version, unless it is empty.
  virtual std::string save() const { return {}; }
  // What to do, if anything, once a checkpoint that holds `splits` is complete. That runs on a
  // thread that may block.
  virtual std::function<void()> on_commit(const ProgressByKey& /*splits*/) const { return {}; }
  // Called while the job is built, so it may block and throw. It may change or erase `splits`.
  // `had_ended` says that the input had come to its end, and event time with it.
  virtual void restore(std::string_view /*saved*/, ProgressByKey& /*splits*/, bool /*had_ended*/) {}
  // Makes one of what several readers have saved. restore() then keeps to its own share.
  virtual std::string merge(std::span<const std::string_view> /*saved*/) const;
};

// A source whose splits are all known at the start.
std::unique_ptr<Source> make_fixed_source(std::vector<std::unique_ptr<Split>> splits);

// A source at a pace lets rows gather for this long, or it would spend a core on tiny batches.
constexpr int64_t kReplayPauseNs = kNanosPerMilli;
constexpr int64_t kGeneratorPauseNs = kNanosPerMilli / 2;

// How a source is read in order to measure its job, whatever its table says of a pace or a start.
struct SamplePace {
  double rows_per_second = 0;
  bool is_flat_out = false;  // Then the rate says only how dense a generator's event times are.
};

// What a source is given when it is made. All of it outlives the source's chores.
struct SourceContext {
  Runnable& task;
  Meter& meter;
  // Computes the table's columns from those that were read. A split calls it on all that it
  // hands over, preferably inside a chore.
  std::function<void(SplitRows&)> prepare;
  std::function<void(const std::string& message)> warn;
  std::optional<int64_t> idle_timeout_ms;
  // The table has dead letters, so splits fill in `records` and `bad.all`.
  bool keeps_records = false;
  SplitShare share = {};
  std::optional<SamplePace> sample = {};
};

// What a table's options say about reading it, whatever its connector.
struct ReadPolicy {
  std::optional<double> rows_per_second;
  std::optional<int64_t> idle_timeout_ms;
  std::optional<int64_t> max_ahead_ms;
  // The option that lets the job go on past bad rows, if there is one, and whether it is set.
  std::string ignore_errors_option;
  bool ignore_errors = false;
};

}  // namespace weir
