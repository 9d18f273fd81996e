#include "plan/optimize.h"

#include <algorithm>

#include "plan/references.h"
#include "plan/rewrite.h"

namespace weir {
namespace {

// Each round combines one more level of steps over steps.
constexpr size_t kMostSharingRounds = 8;

// Clears up after a rewrite.
Plan tidy(const Plan& plan) { return fold_constants(merge_calcs(prune_columns(plan))); }

Plan share_work(Plan plan) {
  for (size_t round = 0; round < kMostSharingRounds; ++round) {
    plan = share_equal_nodes(plan);
    const std::optional<Plan> combined = combine_siblings(plan);
    if (!combined) break;
    plan = tidy(*combined);
  }
  return plan;
}

}  // namespace

Plan optimize(const Plan& bound) {
  // Sub-plans that were written alike are still equal before each has lost its unused columns.
  Plan plan = share_equal_nodes(fold_constants(bound));
  // An unused column may be all that needs a watermark, and a watermark all that needs a column.
  plan = settle_watermarks(prune_columns(plan));
  plan = tidy(defer_failures(plan));
  plan = tidy(push_filters(plan));
  plan = tidy(share_subexpressions(share_work(plan)));
  plan = materialize_upserts(renew_results(settle_watermarks(share_equal_nodes(plan))));
  check_determinism(plan);
  return plan;
}

Plan optimize_apart(const Plan& bound) {
  const auto must_be_one = [](const PlanPtr& node) {
    return is_a<ElementNode, DeadLettersNode>(*node);
  };
  if (std::ranges::any_of(bound.nodes(), must_be_one)) return optimize(bound);
  Plan plan;
  for (const PlanPtr& sink : bound.sinks) {
    const Plan own = rewrite_plan(
        optimize({{sink}}), [](const PlanNode&, PlanNode copy) { return share(std::move(copy)); });
    plan.sinks.push_back(own.sinks[0]);
  }
  return plan;
}

}  // namespace weir
