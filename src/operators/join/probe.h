#pragma once

#include <optional>

#include "expr/evaluator.h"
#include "operators/add_key.h"
#include "operators/join/join_shape.h"
#include "operators/join/join_table.h"

namespace weir {

// Meets a batch of one side with the stored rows of the other: the core of every join.
//
// The join names a run of candidates for each row. Each step then gathers a batch of pairs, tests
// them on just the columns that the condition reads, and tells the join, which says what to emit.
// Output columns are read last. No stored row may be added or erased until all results are taken.
class JoinProbe {
 public:
  JoinProbe(const JoinShape& shape, const Clock& clock, size_t batch_rows);

  void set_watermark(Timestamp watermark) { context_.watermark = watermark; }

  // `rows` is a narrowed batch of `side`, and may be empty. At first no row has candidates.
  void start(size_t side, Batch rows, const JoinTable& other);
  // Gives run_of(row, slot) to each chosen row whose key the other side has.
  template <typename RunOf>
  void aim(Rows chosen, RunOf run_of) {
    if (chosen.empty() || other_->keys().size() == 0) return;
    other_->keys().find(keys_of(rows_), slots_);
    for (const uint32_t row : chosen) {
      if (slots_[row] != kNoSlot) runs_[row] = run_of(row, slots_[row]);
    }
  }
  // Aims at all the rows of each key, or at one if that is enough.
  void aim_at_keys(Rows chosen);
  // Until the next start(), a row that has a match may skip the rest of its candidates.
  void settle_for_any_match() { any_match_will_do_ = true; }

  size_t side() const { return side_; }
  const Batch& rows() const { return rows_; }
  bool is_done() const { return row_ == rows_.rows; }

  // Goes on through the rows in order, calling on_match(row, id) for each match and then
  // on_done(row, matches). Requires: not done.
  template <typename OnMatch, typename OnDone>
  void step(OnMatch on_match, OnDone on_done) {
    const uint32_t unfinished = gather();
    apply_condition();
    for (size_t pair = 0; row_ < rows_.rows; ++row_) {
      for (; pair < pairs_.size() && pairs_.rows[pair] == row_; ++pair, ++matches_) {
        on_match(row_, pairs_.ids[pair]);
      }
      if (row_ == unfinished && !(any_match_will_do_ && matches_ > 0)) return;
      on_done(row_, std::exchange(matches_, 0));
      if (row_ == unfinished) return void(++row_);
    }
  }

  // Either `row` or `id` may be kNoRow, for NULLs.
  void emit(uint32_t row, uint32_t id, Change change) {
    results_.add(row, id);
    changes_.push_back(change);
  }
  bool has_results() const { return taken_ < results_.size(); }
  // The row behind each result that is not yet taken.
  Rows result_rows() const { return Rows(results_.rows).subspan(taken_); }
  // Up to batch_rows of them.
  Batch take_results();
  // Lets go of the batch. Requires: done, and no results.
  void release();

 private:
  struct Pairs {
    std::vector<uint32_t> rows;
    std::vector<uint32_t> ids;

    size_t size() const { return rows.size(); }
    void add(uint32_t row, uint32_t id) {
      rows.push_back(row);
      ids.push_back(id);
    }
    void resize(size_t size) {
      rows.resize(size);
      ids.resize(size);
    }
  };

  uint32_t gather();
  void apply_condition();
  std::vector<ColumnPtr> read(std::span<const JoinShape::Source> sources, Rows rows,
                              RowIds ids) const;

  const JoinShape& shape_;
  size_t batch_rows_;
  std::optional<Evaluator> condition_;
  EvalContext context_;

  size_t side_ = kLeft;
  Batch rows_;
  const JoinTable* other_ = nullptr;
  bool any_match_will_do_ = false;
  std::vector<uint32_t> slots_;
  std::vector<JoinTable::Run> runs_;  // What is left of each row's.
  uint32_t row_ = 0;                  // The first that is not done.
  uint32_t matches_ = 0;              // Of that row, so far.

  Pairs pairs_;
  Pairs results_;
  std::vector<Change> changes_;
  size_t taken_ = 0;
};

}  // namespace weir
