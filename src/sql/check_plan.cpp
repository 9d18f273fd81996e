#include "sql/check_plan.h"

#include <unordered_set>

#include <fmt/core.h>

#include "base/source_place.h"
#include "base/text.h"
#include "plan/app_parts.h"
#include "sql/refusal.h"
#include "weir/detail/graph.h"

namespace weir {
namespace {

void check_readable(const ScanNode& scan, const Span& span) {
  const auto& [table, provider] = *scan.table;
  if (!provider->is_readable()) {
    throw SqlError(span, fmt::format("{} can only be looked up", quote(table.name)),
                   "join it with FOR SYSTEM_TIME AS OF a column that is PROCTIME()");
  }
  for (const StoredColumn& column : table.columns) {
    if (!column.metadata_key || find_field(provider->metadata(), *column.metadata_key)) continue;
    throw SqlError(column.span,
                   fmt::format("the {} connector cannot read the metadata {}", provider->kind(),
                               quote(*column.metadata_key)),
                   "read from a table that is declared without this column");
  }
}

}  // namespace

void check_scans(const Plan& plan) {
  std::unordered_set<const Table*> scanned;
  for (const PlanPtr& node : plan.nodes()) {
    const auto* scan = std::get_if<ScanNode>(&node->step);
    if (scan && !scanned.insert(scan->table.get()).second) {
      throw unsupported(node->span, "reading a table under different settings in one job",
                        "move each SET before the first INSERT");
    }
    if (scan) check_readable(*scan, node->span);
  }
}

void check_parts(const Plan& plan) {
  std::unordered_set<size_t> members;
  for (const PlanPtr& node : plan.nodes()) {
    const auto* part = std::get_if<ElementNode>(&node->step);
    if (!part || members.insert(part->members[0]).second) continue;
    refuse_at(part->graph->nodes[part->members[0]].place,
              member_in_words(*part->graph, part->members[0]) +
                  " is read under different settings in one job",
              "move each SET before the first INSERT");
  }
}

}  // namespace weir
