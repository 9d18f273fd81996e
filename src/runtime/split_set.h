#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "data/bytes.h"
#include "runtime/source.h"
#include "runtime/source_view.h"
#include "state/snapshot.h"

namespace weir {

// A row, for messages.
struct RowMention {
  std::string place;  // Empty for no row.
  Timestamp time = kNoWatermark;
  Timestamp watermark = kNoWatermark;  // The one that it proposed.
};

// The splits of one source, and the choice of which to read next.
//
// That is always the split with the lowest watermark that has input. So a split not yet opened
// goes first, one that is ahead waits, and for finite input the order of rows depends on nothing
// but the data.
//
// Changes are another matter, since they mean something only in order. Splits that hold them are
// read one after another, as one input with one watermark.
//
// Partitions are not, since all the changes of a key are in one. Those with the same watermark take
// turns, and since they say when they have changed, a turn costs the same for any number of them.
class SplitSet {
 public:
  struct Member {
    std::unique_ptr<Split> split;
    size_t number = 0;
    SplitProgress progress;
    RowMention mover;  // The row that set the watermark.
    bool idle = false;
    size_t last_turn = 0;  // Of a partition.
    int64_t read_ns = 0;   // These two are as SourceView has them.
    int64_t gap_ns = 0;
  };

  struct Turn {
    Member* ready = nullptr;     // Its split's take() has rows.
    bool working = false;        // Rows are on their way.
    bool may_take_long = false;  // They come over a network.
    bool finished = false;       // There will never be more.
    bool idle = false;
    // With neither rows nor work: what holds the watermark, and for how long it has been quiet.
    std::string quiet_input;
    int64_t quiet_ns = 0;
  };

  SplitSet(std::unique_ptr<Source> source, std::optional<int64_t> idle_timeout_ms, size_t workers);

  // Takes in new splits. next() does this too.
  void discover();
  size_t size() const { return members_.size(); }

  Turn next();
  // Says that the splits hold changes. Requires: no watermark was raised before the first call.
  void keep_order();
  void raise_watermark(Member& member, Timestamp watermark);

  // The split that holds the watermark, leaving out `except`; null if there is none.
  const Member* lowest(const Member* except = nullptr) const;
  // The lowest split's watermark or, if no split holds it, the highest that any has reached.
  Timestamp watermark() const;

  // Fills in what a view says of them.
  void describe(SourceView& view) const;

  // If not, a barrier must wait, and the task will be woken.
  bool can_freeze();
  // `watermark` is the last that was sent.
  FrozenState freeze(Timestamp watermark) const;
  // Returns that watermark. Requires: next() has not been called.
  Timestamp restore(const StateImage& image);
  // Whether it had ended event time when it was frozen.
  static bool had_ended(const StateImage& image);
  // How far each split had come then.
  static ProgressByKey progress_in(const StateImage& image);

 private:
  struct ByTurn {
    bool keeps_order;

    bool operator()(const Member* a, const Member* b) const {
      if (keeps_order) return a->number < b->number;
      return std::pair(a->progress.watermark, a->number) <
             std::pair(b->progress.watermark, b->number);
    }
  };

  struct ByWait {
    bool operator()(const Member* a, const Member* b) const {
      return std::tuple(a->progress.watermark, a->last_turn, a->number) <
             std::tuple(b->progress.watermark, b->last_turn, b->number);
    }
  };

  void add(std::unique_ptr<Split> split);
  Turn next_split();
  Turn next_partition();
  void sort_partition(Member& member);
  Split::Status poll(Member& member, size_t depth);
  void read_ahead_after(Member& member);
  void set_aside(Member& member, Split::Status status);
  bool keeps_order() const { return active_.key_comp().keeps_order; }
  bool has_timed_out(int64_t quiet_ns) const;

  std::unique_ptr<Source> source_;
  std::optional<int64_t> idle_timeout_ms_;
  size_t depth_;
  bool is_partitioned_;
  bool is_searching_;
  bool complete_ = false;
  bool is_left_out_ = false;
  int64_t source_quiet_ns_ = 0;

  std::map<size_t, Member> members_;
  size_t next_number_ = 0;
  std::set<Member*, ByTurn> active_{ByTurn{false}};  // No idle partition is among them.
  std::vector<Member*> resting_;
  std::deque<Member*> unparked_;  // The most recently polled is last.
  // Splits without a member: restored and not yet found, or finished.
  ProgressByKey absent_;
  Timestamp highest_watermark_ = kNoWatermark;

  size_t last_read_ = SIZE_MAX;
  size_t streak_ = 0;

  // Of partitions only. The one that is being read is in neither set.
  std::unordered_map<const Split*, Member*> partitions_;
  std::set<Member*, ByWait> ready_;
  std::set<Member*, ByWait> working_;
  std::set<size_t> changed_;  // By number.
  size_t turns_ = 0;
};

}  // namespace weir
