#include <algorithm>
#include <unordered_map>

#include "plan/optimize.h"
#include "plan/projection.h"
#include "plan/references.h"
#include "plan/rewrite.h"

namespace weir {
namespace {

using Columns = std::vector<bool>;

template <typename T>
std::vector<T> keep(const std::vector<T>& items, const Columns& kept, size_t first = 0) {
  std::vector<T> result;
  for (size_t i = 0; i < items.size(); ++i) {
    if (kept[first + i]) result.push_back(items[i]);
  }
  return result;
}

// Where the columns of a schema are once some of them are gone.
class Renumbering {
 public:
  Renumbering() = default;
  Renumbering(const Schema& schema, const Columns& kept) { append(schema, kept); }

  void append(const Schema& schema, const Columns& kept) {
    for (size_t i = 0; i < schema.size(); ++i) {
      references_.push_back(kept[i] ? make_column(next_++, schema[i].type) : nullptr);
    }
  }

  void apply(size_t& column) const { column = references_[column]->column; }
  void apply(ExprPtr& expr) const { expr = substitute(expr, references_); }
  void apply(std::vector<ExprPtr>& exprs) const {
    for (ExprPtr& expr : exprs) apply(expr);
  }

 private:
  std::vector<ExprPtr> references_;
  size_t next_ = 0;
};

// Each of these stops a step from making the outputs that are not `kept`, and widens `kept` by
// those that it makes regardless.

void trim(ScanNode& scan, const PlanNode& node, Columns& kept) {
  if (scan.watermark) mark_columns(*scan.watermark, kept);
  scan.outputs = keep(scan.outputs, kept);
  Columns read(scan.read.size());
  for (const ExprPtr& output : scan.outputs) mark_columns(*output, read);
  for (size_t i = 0; i < read.size(); ++i) {
    if (scan.table->definition.columns[scan.read[i]].not_null) read[i] = true;
  }
  Renumbering(stored_schema(scan), read).apply(scan.outputs);
  scan.read = keep(scan.read, read);
  if (!scan.watermark) return;
  const Renumbering outputs(node.schema, kept);
  outputs.apply(scan.watermark->time_column);
  if (scan.watermark->value) outputs.apply(scan.watermark->value);
}

void trim(ValuesNode& values, const PlanNode&, Columns& kept) {
  for (std::vector<ExprPtr>& row : values.rows) row = keep(row, kept);
}

void trim(CalcNode& calc, const PlanNode&, Columns& kept) {
  calc.outputs = keep(calc.outputs, kept);
}

void trim(ExpandNode& expand, const PlanNode&, Columns& kept) {
  for (std::vector<ExprPtr>& outputs : expand.projections) outputs = keep(outputs, kept);
}

void trim(WindowAssignNode&, const PlanNode&, Columns& kept) {
  std::fill_n(kept.rbegin(), kWindowColumns, true);
}

void trim(WindowAggregateNode& aggregate, const PlanNode&, Columns& kept) {
  std::fill_n(kept.begin(), aggregate.keys.size(), true);
  std::fill_n(kept.rbegin(), kWindowColumns, true);
  aggregate.aggregates = keep(aggregate.aggregates, kept, aggregate.keys.size());
}

void trim(AggregateNode& aggregate, const PlanNode&, Columns& kept) {
  std::fill_n(kept.begin(), aggregate.keys.size(), true);
  aggregate.aggregates = keep(aggregate.aggregates, kept, aggregate.keys.size());
}

void trim(JoinNode& join, const PlanNode&, Columns& kept) {
  join.outputs = keep(join.outputs, kept);
}

void trim(RankNode& rank, const PlanNode&, Columns& kept) {
  rank.emits_number = rank.emits_number && kept.back();
}

void trim(OverNode& over, const PlanNode& node, Columns& kept) {
  over.aggregates = keep(over.aggregates, kept, node.inputs[0]->schema.size());
  if (over.aggregates.empty()) over = {};
}

void trim(UnnestNode& unnest, const PlanNode&, Columns& kept) {
  std::fill(kept.begin() + std::ssize(unnest.passed), kept.end() - unnest.with_ordinality, true);
  unnest.passed = keep(unnest.passed, kept);
  unnest.with_ordinality = unnest.with_ordinality && kept.back();
}

void trim(LookupJoinNode& lookup, const PlanNode& node, Columns& kept) {
  for (const LookupJoinNode::Key& key : lookup.keys) kept[key.input] = true;
  if (lookup.condition) {
    mark_columns(*lookup.condition, kept);
    Renumbering(node.schema, kept).apply(lookup.condition);
  }
  lookup.read = keep(lookup.read, kept, node.inputs[0]->schema.size());
}

void trim(OutletNode& outlet, const PlanNode&, Columns& kept) {
  outlet.read = keep(outlet.read, kept);
}

void trim(ElementNode&, const PlanNode&, Columns&) {}
void trim(DeadLettersNode&, const PlanNode&, Columns& kept) { kept.assign(kept.size(), true); }
void trim(MaterializeNode&, const PlanNode&, Columns&) {}
void trim(UnionNode&, const PlanNode&, Columns&) {}
void trim(DeduplicateNode&, const PlanNode&, Columns&) {}
void trim(LimitNode&, const PlanNode&, Columns&) {}
void trim(TimeSortNode&, const PlanNode&, Columns&) {}
void trim(StampNode&, const PlanNode&, Columns& kept) { kept.back() = true; }
void trim(SinkNode&, const PlanNode&, Columns& kept) { kept.assign(kept.size(), true); }

// What the node's step names of each input.
std::vector<Columns> columns_named(PlanNode& node) {
  size_t width = 0;
  for (const PlanPtr& input : node.inputs) width += input->schema.size();
  Columns all(width, is_a<ElementNode>(node));
  visit_references(node, {[&](size_t& column, size_t input) {
                            all[input * node.inputs[0]->schema.size() + column] = true;
                          },
                          [&](ExprPtr& expr) { mark_columns(*expr, all); }});
  std::vector<Columns> named;
  named.reserve(node.inputs.size());
  for (auto next = all.begin(); const PlanPtr& input : node.inputs) {
    named.emplace_back(next, next + std::ssize(input->schema));
    next += std::ssize(input->schema);
  }
  return named;
}

void include(Columns& columns, const Columns& more) {
  for (size_t i = 0; i < std::min(columns.size(), more.size()); ++i) {
    if (more[i]) columns[i] = true;
  }
}

class Pruner {
 public:
  Plan run(const Plan& plan) {
    const std::vector<PlanPtr> nodes = plan.nodes();
    for (const PlanPtr& node : nodes) pruned_[node.get()].kept.resize(node->schema.size());
    for (size_t i = nodes.size(); i-- > 0;) pass_demand_upstream(*nodes[i]);
    return rewrite_plan(plan, [&](const PlanNode& original, PlanNode copy) {
      return rebuild(original, std::move(copy.inputs));
    });
  }

 private:
  struct Pruned {
    Columns kept;               // Of its outputs.
    PlanNode node;              // Makes only those, but still from the original inputs.
    std::vector<Columns> read;  // Of each input.
  };

  void pass_demand_upstream(const PlanNode& original) {
    Pruned& own = pruned_.at(&original);
    own.node = original;
    std::visit([&](auto& step) { trim(step, original, own.kept); }, own.node.step);
    own.read = columns_named(own.node);
    for (size_t i = 0; i < own.read.size(); ++i) {
      if (passes_columns_on(original)) {
        include(own.read[i], own.kept);
        include(own.kept, own.read[i]);
      }
      include(pruned_.at(original.inputs[i].get()).kept, own.read[i]);
    }
  }

  // An input may keep more than this node reads: for itself, or for another consumer. A node that
  // would store or pass on those columns gets a Calc that drops them.
  PlanPtr rebuild(const PlanNode& original, std::vector<PlanPtr> inputs) {
    auto& [kept, node, read] = pruned_.at(&original);
    const bool takes_all = passes_columns_on(node) || is_a<JoinNode>(node);
    Renumbering all;
    Renumbering last;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Columns& given = pruned_.at(original.inputs[i].get()).kept;
      if (takes_all && given != read[i]) {
        inputs[i] = narrow(inputs[i], keep(read[i], given), node.span);
      }
      last = {original.inputs[i]->schema, takes_all ? read[i] : given};
      all.append(original.inputs[i]->schema, takes_all ? read[i] : given);
    }
    visit_references(
        node, {[&](size_t& column, size_t input) { (input == 0 ? all : last).apply(column); },
               [&](ExprPtr& expr) { all.apply(expr); }});
    const auto* over = std::get_if<OverNode>(&node.step);
    if (over && over->aggregates.empty()) return inputs[0];
    return share({std::move(node.step), std::move(inputs), keep(node.schema, kept), node.span});
  }

  static PlanPtr narrow(const PlanPtr& input, const Columns& kept, const Span& span) {
    return make_calc(input, {.outputs = keep(column_references(input->schema), kept)},
                     field_names(keep(input->schema, kept)), span);
  }

  std::unordered_map<const PlanNode*, Pruned> pruned_;  // By the node of the original plan.
};

}  // namespace

Plan prune_columns(const Plan& plan) { return Pruner().run(plan); }

}  // namespace weir
