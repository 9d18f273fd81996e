#pragma once

#include <optional>

#include "plan/plan.h"

// Rewrites that keep a plan's results. A node with several consumers stays one node.
namespace weir {

// All of the rewrites below, in the order that suits them, and then the check.
Plan optimize(const Plan& bound);
// The same with no node shared between sinks, unless the plan has elements or dead letters.
Plan optimize_apart(const Plan& bound);

// Drops what constants decide, in every expression and condition. A scan is read even if a filter
// lets nothing pass, so that its watermark moves and its bad rows are found as in any other job.
Plan fold_constants(const Plan& plan);

// Tests each condition that is deterministic and cannot fail as early as leaves the results the
// same. A filter on one side's join key also filters the other, and an outer join stops padding
// rows that a filter would drop. A node with several readers drops the rows that none wants.
// Filters stay after the scans, so every row still moves the watermark.
Plan push_filters(const Plan& plan);

// Makes one node of all that have the same signature, or would with a join's sides swapped.
Plan share_equal_nodes(const Plan& plan);

// Makes one node, with the columns of all, of Calcs with the same input and filter, and of
// aggregates that group the same rows alike. Absent if there are none. Leaves needless Calcs.
std::optional<Plan> combine_siblings(const Plan& plan);

// Computes once what both the filter and the outputs of a Calc use, for no row that would not have
// reached it. (An Evaluator shares the rest.) Leaves unused columns behind.
Plan share_subexpressions(const Plan& plan);

// Drops the columns and aggregates that no sink depends on, down to what the scans read. A scan
// keeps its NOT NULL columns and its event time, so that every job finds the same rows bad. As in
// Flink, an OVER with no aggregate left goes, and so no row is late for it.
Plan prune_columns(const Plan& plan);

// Drops the value of a scan's watermark if nothing downstream looks at it, and sets
// exact_watermarks if something can tell its every move. Tells each deduplication whether
// something downstream goes by the time of its every change.
Plan settle_watermarks(const Plan& plan);

// Sets renews_results where state downstream would otherwise expire while the key still gets rows.
// That makes a DISTINCT of inserts update, so there it is done only if all its readers can take
// that.
Plan renew_results(const Plan& plan);

// Lets a filter or a CASE guard an expression that can fail in a view or a computed column, even if
// that repeats work. Leaves unused columns and needless Calcs behind.
Plan defer_failures(const Plan& plan);

// Drops each Calc that changes nothing, and merges adjacent ones unless that would repeat work or
// run an expression that can fail on rows that a filter keeps from it.
Plan merge_calcs(const Plan& plan);

// Puts a MaterializeNode before each sink that would not otherwise get its changes in order by key.
Plan materialize_upserts(const Plan& plan);

// Throws SqlError if an expression that is not deterministic could make a retraction differ from
// the row that it retracts.
void check_determinism(const Plan& plan);

}  // namespace weir
