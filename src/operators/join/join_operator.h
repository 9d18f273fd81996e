#pragma once

#include <bitset>
#include <memory>

#include "operators/join/probe.h"
#include "runtime/operator.h"

namespace weir {

// What the joins of every timing share: their tables, their probe and their snapshots.
class JoinOperator : public Operator {
 public:
  void push(const Batch& batch) final { accept(kLeft, batch); }
  void push_right(const Batch& batch) final { accept(kRight, batch); }
  void advance(Timestamp watermark) final;
  std::optional<Element> pull() final;

  size_t state_bytes() const final;
  FrozenState freeze() final;
  void restore(const StateImage& image) final;

 protected:
  JoinOperator(const PlanNode& node, const OperatorContext& context);

  // `rows` is narrowed. Only the `matchable` ones have the values that a match requires.
  virtual void receive(size_t side, Batch rows, std::vector<uint32_t> matchable) = 0;
  // Does a bounded piece of work, or returns nothing if there is none. Called only when the
  // probe's results are all taken.
  virtual std::optional<Batch> work() = 0;

  // The rest serves joins that never take a result back.

  // A step of the probe. A stored row is marked if it has matched. A row of the batch comes out
  // alone if its side says so, unless `ids` shows that it is stored and may yet match.
  void match(RowIds ids = {});
  // Starts a probe of the rows that are not matchable, if they come out alone.
  void pass_unmatchable(size_t side, const Batch& rows, Rows matchable);
  // Erases some rows whose time is not after `time`, and returns those that come out alone.
  std::optional<Batch> retire(size_t side, Timestamp time);

  const JoinShape shape_;
  const OperatorContext context_;
  std::vector<JoinTable> tables_;  // The left, the right and any others, from the constructor on.
  JoinProbe probe_;
  Timestamp watermark_ = kNoWatermark;
  std::bitset<2> ended_sides_;  // Those for whose end the rows of the other were dropped.

 private:
  void accept(size_t side, const Batch& keyed);

  std::vector<uint32_t> retired_;
};

std::unique_ptr<Operator> make_regular_join(const PlanNode& node, const RegularJoin& timing,
                                            const OperatorContext& context);
std::unique_ptr<Operator> make_interval_join(const PlanNode& node, const IntervalJoin& timing,
                                             const OperatorContext& context);
std::unique_ptr<Operator> make_window_join(const PlanNode& node, const WindowJoin& timing,
                                           const OperatorContext& context);
std::unique_ptr<Operator> make_temporal_join(const PlanNode& node, const OperatorContext& context);

}  // namespace weir
