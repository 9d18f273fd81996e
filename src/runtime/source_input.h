#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "runtime/input.h"
#include "runtime/run_control.h"
#include "runtime/source_letters.h"
#include "runtime/split_set.h"
#include "runtime/watermark_grain.h"
#include "runtime/watermark_group.h"

namespace weir {

// What a source has to say in a job's closing summary.
struct SourceReport {
  std::string table;
  uint64_t skipped_rows = 0;
  uint64_t nulled_rows = 0;
  uint64_t empty_records = 0;
  std::string first_bad_row;      // Its place and its fault.
  std::string dead_letter_table;  // Where the skipped rows went. Empty if nowhere.

  // The row that was furthest behind the watermark.
  struct Straggler {
    int64_t behind_ms = 0;        // How much more delay would have put it ahead.
    int64_t delay_needed_ms = 0;  // That, with the delay that the table has.
    RowMention row;
    RowMention mover;  // The row that had moved the watermark.
  };
  std::optional<Straggler> straggler;
};

// Feeds a task from a source: picks splits, keeps their watermarks and the pace, counts bad rows,
// and starts barriers.
//
// The watermark in effect moves after every row. But only a row that belongs in a window which has
// just closed can tell, so it is sent before such a row, and whenever the input has caught up.
// Under a backlog it is otherwise sent every few batches, since it must reach every operator.
class SourceInput final : public Input {
 public:
  struct Settings {
    std::string table;
    ReadPolicy policy;
    std::optional<size_t> time_column;
    std::string time_name;
    WatermarkGrain grain;
    size_t batch_rows = 0;
    std::string dead_letter_table;
    // Its watermarks go to very many tasks, so only those that close a slice are sent.
    bool spares_watermarks = false;
  };

  SourceInput(std::unique_ptr<Source> source, Settings settings, const SourceContext& context,
              RunControl& control, std::shared_ptr<WatermarkGroup> group);

  std::optional<Element> poll() override;
  void close() override { closed_ = true; }
  void tend() override;
  FrozenState freeze() const override;
  void restore(const StateImage& image);

  // For any thread.
  std::shared_ptr<const SourceView> view() const;
  // Requires: the task has finished.
  const SourceReport& report() const { return report_; }

 private:
  void produce();
  bool fetch();
  void time_bare_keys();
  void wait(const SplitSet::Turn& turn);
  void warn_of_stall(const SplitSet::Turn& turn);
  size_t rows_allowed();
  std::optional<int64_t> next_born_ns() const;
  void deliver(size_t limit);
  bool track_time_at_once();
  size_t track_time(size_t begin, size_t end);
  Timestamp latest_believable_time(Timestamp highest) const;
  void reject_early_row(size_t row);
  Timestamp horizon_of(Timestamp watermark) const;
  void note_straggler(size_t row, Timestamp watermark, std::optional<size_t> mover_row);
  void note_bad_rows(const BadRows& bad);
  void pass_rows(size_t count);
  void offer_watermark();
  void send_watermark(Timestamp watermark);
  void tell_group(WatermarkGroup::Activity activity);
  void end();
  void publish_if_due();
  void publish();

  RowMention mention(size_t row) const;
  std::string place_of(const BadRow& bad) const;

  Settings settings_;
  Runnable& task_;
  Meter& meter_;
  std::function<void(const std::string&)> warn_;
  RunControl& control_;
  std::shared_ptr<WatermarkGroup> group_;
  size_t group_member_;
  SplitSet splits_;
  std::deque<Element> output_;

  // The rows being delivered, if `member_` is set.
  SplitSet::Member* member_ = nullptr;
  SplitRows rows_;
  size_t next_row_ = 0;
  std::optional<SourceLetters> letters_;

  Timestamp watermark_ = kNoWatermark;
  RowMention mover_;
  bool idle_ = false;
  bool closed_ = false;
  int64_t barrier_ = 0;
  int64_t born_ns_ = 0;
  int64_t opened_ns_ = task_.scheduler().clock().steady_ns();
  std::optional<int64_t> start_ns_;
  uint64_t delivered_ = 0;
  double let_through_ = 0;
  int64_t next_bunch_ns_ = 0;
  std::optional<int64_t> last_stall_warning_ns_;
  bool stall_is_reported_ = false;
  size_t rows_since_watermark_ = 0;
  size_t rows_per_watermark_;
  int64_t next_plain_watermark_ns_ = 0;
  SourceReport report_;

  SourceView draft_;
  bool has_news_ = true;
  bool has_late_sample_ = false;  // Since the last view, since one costs more than a row.
  int64_t next_view_ns_ = 0;
  mutable std::mutex view_mutex_;
  std::shared_ptr<const SourceView> view_;
};

}  // namespace weir
