#include "expr/evaluator.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <unordered_map>

#include <fmt/core.h>

#include "data/column_ops.h"
#include "expr/kernel.h"

// Expressions are flattened into steps that each make one column from earlier ones. Every step
// covers the whole batch. One that can fail or is costly also gets a guard: a column that is NULL
// in the rows that the conditions around it have already decided.
namespace weir {
namespace {

using Slot = size_t;  // The number of a step, and of the column that it makes.
constexpr Slot kUnguarded = SIZE_MAX;

// What a value must be for its row to go on.
enum class Test { IsTrue, IsNotTrue, IsNotFalse, IsNull };

bool passes(Test test, Cell value) {
  switch (test) {
    case Test::IsTrue: return !value.is_null() && value.boolean();
    case Test::IsNotTrue: return value.is_null() || !value.boolean();
    case Test::IsNotFalse: return value.is_null() || value.boolean();
    case Test::IsNull: return value.is_null();
  }
  WEIR_UNREACHABLE();
}

Test test_to_continue(Reach reach) {
  if (reach == Reach::UntilNotNull) return Test::IsNull;
  return reach == Reach::UntilFalse ? Test::IsNotFalse : Test::IsNotTrue;
}

Kernel guard_kernel(Test test) {
  return [test](const Frame& frame) {
    auto guard = Column::make(frame.type, frame.rows);
    uint64_t* words = guard->mutable_validity();
    for (size_t row = 0; row < frame.rows; ++row) {
      words[row / 64] &= ~(uint64_t{!passes(test, {&frame.argument(0), row})} << (row % 64));
    }
    if (frame.reached) guard->add_nulls_of(*frame.reached);
    return guard;
  };
}

// Repeats a literal once for the longest batch so far, and hands out the start of that.
Kernel constant_kernel(const ColumnPtr& value) {
  return [longest = value, latest = value](const Frame& frame) mutable {
    if (frame.rows > longest->size()) longest = repeat(*longest, 0, frame.rows);
    if (frame.rows != latest->size()) latest = slice(longest, 0, frame.rows);
    return latest;
  };
}

EvalError describe(const RowFailure& failure, const Frame& frame, const Span& span) {
  std::array<std::string, 4> values;
  for (size_t i = 0; i < std::min(values.size(), frame.arguments.size()); ++i) {
    values[i] = cell_to_sql({&frame.argument(i), failure.row});
  }
  const std::string type = frame.type.to_string();
  return {failure.row,
          fmt::format(fmt::runtime(failure.error->message), values[0], values[1], values[2],
                      values[3], fmt::arg("type", type)),
          std::string(failure.error->hint), span};
}

}  // namespace

class Evaluator::Program {
 public:
  explicit Program(std::vector<ExprPtr> expressions) : expressions_(std::move(expressions)) {
    for (const ExprPtr& expr : expressions_) outputs_.push_back(compile(*expr, kUnguarded));
    slots_by_hash_.clear();
    guards_.clear();
  }

  Batch run(const Batch& input, const EvalContext& context) {
    std::vector<ColumnPtr> columns(steps_.size());
    for (Slot slot = 0; slot < steps_.size(); ++slot) {
      const Step& step = steps_[slot];
      columns[slot] = step.kernel ? run_kernel(step, columns, input.rows, context)
                                  : input.columns[step.expr->column];
    }
    Batch output{.rows = input.rows, .changes = input.changes, .origins = input.origins};
    output.columns.reserve(outputs_.size());
    for (const Slot slot : outputs_) output.columns.push_back(columns[slot]);
    return output;
  }

 private:
  struct Step {
    const Expr* expr = nullptr;  // Null for a guard.
    Type type;
    Kernel kernel;  // Empty for an input column.
    std::vector<Slot> arguments;
    Slot guard = kUnguarded;
  };

  Slot add(Step step) {
    steps_.push_back(std::move(step));
    return steps_.size() - 1;
  }

  Slot narrow(Slot guard, Slot value, Test test) {
    const auto [entry, is_new] = guards_.try_emplace({guard, value, test}, steps_.size());
    if (is_new) add({nullptr, Type::boolean(), guard_kernel(test), {value}, guard});
    return entry->second;
  }

  // Whether every row that passes `inner` also passes `outer`.
  bool covers(Slot outer, Slot inner) const {
    if (outer == kUnguarded) return true;
    while (inner != kUnguarded && inner > outer) inner = steps_[inner].guard;
    return inner == outer;
  }

  std::optional<Slot> find_compiled(const Expr& expr, Slot guard) const {
    const auto [first, last] = slots_by_hash_.equal_range(expr.summary.hash);
    for (auto entry = first; entry != last; ++entry) {
      const Step& step = steps_[entry->second];
      if (!covers(step.guard, guard)) continue;
      // RAND() written twice draws twice.
      if (is_deterministic(expr) ? same_expr(*step.expr, expr) : step.expr == &expr) {
        return entry->second;
      }
    }
    return std::nullopt;
  }

  Slot compile(const Expr& expr, Slot guard) {
    if (!wants_guard(expr)) guard = kUnguarded;
    if (const auto slot = find_compiled(expr, guard)) return *slot;
    Step step{.expr = &expr, .type = expr.type, .guard = guard};
    if (expr.kind == Expr::Kind::Literal) step.kernel = constant_kernel(expr.value);
    if (expr.kind == Expr::Kind::Call) {
      step.kernel = expr.bound->kernel;
      step.arguments = compile_arguments(expr, guard);
    }
    const Slot slot = add(std::move(step));
    slots_by_hash_.emplace(expr.summary.hash, slot);
    return slot;
  }

  std::vector<Slot> compile_arguments(const Expr& call, Slot guard) {
    const Reach reach = call.bound->reach;
    const std::vector<ExprPtr>& arguments = call.arguments;
    size_t guarded_end = reach == Reach::All ? 0 : arguments.size();
    while (guarded_end > 0 && !wants_guard(*arguments[guarded_end - 1])) --guarded_end;

    std::vector<Slot> slots;
    for (size_t i = 0; i < arguments.size(); ++i) {
      slots.push_back(compile(*arguments[i], guard));
      const Slot decider = slots.back();
      if (reach == Reach::Case && i + 1 < arguments.size()) {
        const Expr& result = *arguments[++i];
        slots.push_back(
            compile(result, wants_guard(result) ? narrow(guard, decider, Test::IsTrue) : guard));
      }
      if (i + 1 < guarded_end) guard = narrow(guard, decider, test_to_continue(reach));
    }
    return slots;
  }

  ColumnPtr run_kernel(const Step& step, const std::vector<ColumnPtr>& columns, size_t rows,
                       const EvalContext& context) {
    arguments_.clear();
    for (const Slot slot : step.arguments) arguments_.push_back(columns[slot]);
    const Column* reached = step.guard == kUnguarded ? nullptr : columns[step.guard].get();
    std::vector<RowFailure> failures;
    const Frame frame{rows, arguments_, step.type, context, reached, failures};
    ColumnPtr result = step.kernel(frame);
    if (!failures.empty()) throw describe(failures.front(), frame, step.expr->span);
    arguments_.clear();
    return result;
  }

  std::vector<ExprPtr> expressions_;  // The steps point into these.
  std::vector<Step> steps_;
  std::vector<Slot> outputs_;
  std::unordered_multimap<uint64_t, Slot> slots_by_hash_;  // Only while compiling.
  std::map<std::tuple<Slot, Slot, Test>, Slot> guards_;    // Likewise.
  std::vector<ColumnPtr> arguments_;                       // Of the running step.
};

Evaluator::Evaluator(std::vector<ExprPtr> expressions)
    : program_(std::make_unique<Program>(std::move(expressions))) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

Batch Evaluator::evaluate(const Batch& input, const EvalContext& context) {
  return program_->run(input, context);
}

}  // namespace weir
