#include "operators/join/probe.h"

#include <algorithm>

#include "data/column_ops.h"

namespace weir {
namespace {

// True when every row has exactly one partner, as is usual with a foreign key.
bool are_consecutive(Rows rows) {
  const auto is_gap = [](uint32_t row, uint32_t next) { return next != row + uint64_t{1}; };
  return rows.back() != kNoRow && std::ranges::adjacent_find(rows, is_gap) == rows.end();
}

}  // namespace

JoinProbe::JoinProbe(const JoinShape& shape, const Clock& clock, size_t batch_rows)
    : shape_(shape), batch_rows_(batch_rows), context_{.clock = &clock} {
  if (shape.condition) condition_.emplace(std::vector{shape.condition});
}

void JoinProbe::start(size_t side, Batch rows, const JoinTable& other) {
  side_ = side;
  rows_ = std::move(rows);
  other_ = &other;
  any_match_will_do_ = false;
  runs_.assign(rows_.rows, {});
  row_ = 0;
}

void JoinProbe::aim_at_keys(Rows chosen) {
  const bool one_is_enough = side_ == kLeft && shape_.only_tests_keys();
  aim(chosen, [&](uint32_t, uint32_t slot) {
    const uint32_t first = other_->first(slot);
    return JoinTable::Run{first, one_is_enough ? other_->next(first) : kNoRow};
  });
}

void JoinProbe::release() {
  rows_ = {};
  row_ = 0;
}

// Returns the first row that has candidates left.
uint32_t JoinProbe::gather() {
  pairs_.resize(0);
  for (uint32_t row = row_; row < rows_.rows; ++row) {
    JoinTable::Run& run = runs_[row];
    for (; run.first != run.stop; run.first = other_->next(run.first)) {
      if (pairs_.size() == batch_rows_) return row;
      pairs_.add(row, run.first);
    }
  }
  return rows_.rows;
}

void JoinProbe::apply_condition() {
  if (!condition_ || pairs_.size() == 0) return;
  const auto& sources = shape_.condition_reads;
  std::vector<ColumnPtr> columns = read(sources, pairs_.rows, pairs_.ids);
  Batch both{pairs_.size()};
  both.columns.resize(sources.empty() ? 0 : sources.back().position + 1);
  for (size_t i = 0; i < sources.size(); ++i) {
    both.columns[sources[i].position] = std::move(columns[i]);
  }
  const std::vector<uint32_t> passed = true_rows(*condition_->evaluate(both, context_).columns[0]);
  for (size_t i = 0; i < passed.size(); ++i) {
    pairs_.rows[i] = pairs_.rows[passed[i]];
    pairs_.ids[i] = pairs_.ids[passed[i]];
  }
  pairs_.resize(passed.size());
}

std::vector<ColumnPtr> JoinProbe::read(std::span<const JoinShape::Source> sources, Rows rows,
                                       RowIds ids) const {
  const bool is_slice = are_consecutive(rows);
  const auto read_one = [&](const JoinShape::Source& source) {
    if (source.side != side_) return other_->rows().read(source.kept, ids);
    if (rows_.rows == 0) return null_column(shape_.sides[side_].types[source.kept], rows.size());
    const ColumnPtr& column = rows_.columns[1 + source.kept];
    return is_slice ? slice(column, rows[0], rows.size()) : take_or_null(*column, rows);
  };
  std::vector<ColumnPtr> columns(sources.size());
  std::ranges::transform(sources, columns.begin(), read_one);
  return columns;
}

Batch JoinProbe::take_results() {
  if (!has_results()) return {};
  const size_t count = std::min(batch_rows_, results_.size() - taken_);
  Batch batch{count, read(shape_.outputs, Rows(results_.rows).subspan(taken_, count),
                          RowIds(results_.ids).subspan(taken_, count))};
  const auto changes = std::span(changes_).subspan(taken_, count);
  if (std::ranges::any_of(changes, [](Change change) { return change != Change::Insert; })) {
    batch.changes = change_column(changes);
  }
  taken_ += count;
  if (!has_results()) {
    results_.resize(0);
    changes_.clear();
    taken_ = 0;
  }
  return batch;
}

}  // namespace weir
