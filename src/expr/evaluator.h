#pragma once

#include <memory>
#include <vector>

#include "base/clock.h"
#include "base/error.h"
#include "data/batch.h"
#include "expr/expr.h"

namespace weir {

// What an expression may read besides its row.
struct EvalContext {
  const Clock* clock = nullptr;
  Timestamp watermark = kNoWatermark;
};

// An expression failed for one row. Its span is the call that failed.
class EvalError : public RunError {
 public:
  EvalError(size_t row, std::string message, std::string hint, Span span)
      : RunError(std::move(message), std::move(hint), {}, std::move(span)), row(row) {}

  size_t row;  // Within the batch given to evaluate().
};

// Computes a list of expressions a batch at a time. Used by one thread at a time.
//
// A branch of CASE, IF, COALESCE, AND or OR cannot fail for a row that does not reach it.
class Evaluator {
 public:
  explicit Evaluator(std::vector<ExprPtr> expressions);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  // A column per expression. A plain column reference is passed on without a copy, and columns
  // that no expression reads may be null pointers. Rows keep their changes. Throws EvalError.
  Batch evaluate(const Batch& input, const EvalContext& context);

 private:
  class Program;
  std::unique_ptr<Program> program_;
};

// Whether it must be kept from rows that do not reach it.
inline bool wants_guard(const Expr& expr) { return expr.summary.can_fail || expr.summary.costly; }

}  // namespace weir
