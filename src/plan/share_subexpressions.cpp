#include <algorithm>
#include <unordered_map>

#include "expr/evaluator.h"
#include "expr/kernel.h"
#include "plan/conjuncts.h"
#include "plan/optimize.h"
#include "plan/projection.h"
#include "plan/rewrite.h"
#include "plan/signatures.h"

namespace weir {
namespace {

// Each is one more step for every batch.
constexpr size_t kMostSplits = 8;

// Reading a field copies nothing.
bool is_work(const Expr& expr) {
  if (is_call(expr, "FIELD")) return is_work(*expr.arguments[0]);
  return expr.kind == Expr::Kind::Call;
}

// The binder names other columns EXPR$n, or after their expression.
bool is_alias(std::string_view name) { return name.find_first_of("$( ") == std::string_view::npos; }

// Takes from a Calc what both its filter and its outputs compute, and puts it in a Calc before it.
class Split {
 public:
  explicit Split(PlanNode& node)
      : node_(node),
        calc_(std::get<CalcNode>(node.step)),
        earlier_{.outputs = column_references(node.inputs[0]->schema)},
        names_(field_names(node.inputs[0]->schema)) {}

  // Returns whether there was anything to take.
  bool run() {
    for (size_t i = 0; i < calc_.outputs.size(); ++i) {
      note_output(calc_.outputs[i]);
      if (is_alias(node_.schema[i].name)) {
        in_outputs_[signatures_.of(calc_.outputs[i])] = node_.schema[i].name;
      }
    }
    // Only one condition can have its guarded parts taken, and those before it must go with them.
    Conjuncts filter = conjuncts_of(calc_.filter);
    size_t guards = 0;
    for (size_t i = 0; i < filter.size(); ++i) {
      if (!took_guarded_) guards = i;
      take_shared(filter[i], !took_guarded_);
    }
    if (taken_.empty()) return false;
    if (took_guarded_) {
      const auto end = filter.begin() + static_cast<ptrdiff_t>(guards);
      earlier_.filter = all_of({filter.begin(), end});
      filter.erase(filter.begin(), end);
    }
    calc_.filter = use_taken(all_of(std::move(filter)));
    for (ExprPtr& output : calc_.outputs) output = use_taken(output);
    node_.inputs[0] = make_calc(node_.inputs[0], std::move(earlier_), names_, node_.span);
    return true;
  }

 private:
  void note_output(const ExprPtr& expr) {
    if (!is_work(*expr) || !in_outputs_.try_emplace(signatures_.of(expr)).second) return;
    for (const ExprPtr& argument : expr->arguments) note_output(argument);
  }

  // `is_reached` says that every row which gets to the condition also gets to this part of it.
  void take_shared(const ExprPtr& expr, bool is_reached) {
    if (!is_work(*expr)) return;
    const auto shared = in_outputs_.find(signatures_.of(expr));
    if (shared != in_outputs_.end() && (is_reached || !wants_guard(*expr))) {
      if (!taken_.try_emplace(shared->first, make_column(names_.size(), expr->type)).second) return;
      took_guarded_ |= wants_guard(*expr);
      earlier_.outputs.push_back(expr);
      names_.push_back(shared->second.empty() ? "$" + std::to_string(names_.size())
                                              : shared->second);
      return;
    }
    for (const ExprPtr& argument : expr->arguments) {
      take_shared(argument, is_reached);
      is_reached &= expr->bound->reach == Reach::All;
    }
  }

  ExprPtr use_taken(const ExprPtr& expr) {
    if (!is_work(*expr)) return expr;
    const auto found = taken_.find(signatures_.of(expr));
    if (found != taken_.end()) return found->second;
    std::vector<ExprPtr> arguments = expr->arguments;
    for (ExprPtr& argument : arguments) argument = use_taken(argument);
    return arguments == expr->arguments ? expr : with_arguments(*expr, arguments);
  }

  PlanNode& node_;
  CalcNode& calc_;
  CalcNode earlier_;
  std::vector<std::string> names_;  // Of its outputs.
  Signatures signatures_;
  // Both by signature: with the alias if it is a whole output, and with the new column.
  std::unordered_map<size_t, std::string> in_outputs_;
  std::unordered_map<size_t, ExprPtr> taken_;
  bool took_guarded_ = false;
};

}  // namespace

Plan share_subexpressions(const Plan& plan) {
  return rewrite_plan(plan, [](const PlanNode&, PlanNode copy) {
    const auto* calc = std::get_if<CalcNode>(&copy.step);
    size_t splits = 0;
    while (calc && calc->filter && splits < kMostSplits && Split(copy).run()) ++splits;
    return share(std::move(copy));
  });
}

}  // namespace weir
