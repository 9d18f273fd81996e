#include "plan/describe.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "plan/app_parts.h"
#include "plan/projection.h"
#include "plan/references.h"
#include "plan/state_growth.h"

namespace weir {
namespace {

using Names = std::vector<std::string>;

std::string join(const Names& items, std::string_view separator = ", ") {
  std::string text;
  for (const std::string& item : items) {
    if (&item != &items.front()) text += separator;
    text += item;
  }
  return text;
}

// Those that are not empty, with spaces between.
std::string clauses(Names items) {
  std::erase(items, "");
  return join(items, " ");
}

Names input_names(const PlanNode& node) { return field_names(node.inputs[0]->schema); }

std::string describe_outputs(const std::vector<ExprPtr>& outputs, const Names& input,
                             const Schema& schema) {
  Names items;
  for (const ExprPtr& output : outputs) {
    const std::string& name = schema[items.size()].name;
    std::string text = to_sql(*output, input);
    if (text != name && !name.starts_with("EXPR$") &&
        !(output->kind == Expr::Kind::Column && input[output->column] == name)) {
      text += " AS " + name;
    }
    items.push_back(std::move(text));
  }
  return items.empty() ? "no columns" : join(items);
}

std::string describe_window(const WindowSpec& window, const std::string& time) {
  Names arguments = {time};
  if (window.kind == WindowKind::Hop || window.kind == WindowKind::Cumulate) {
    arguments.push_back(format_duration(window.step_ms));
  }
  if (window.kind != WindowKind::Attached) arguments.push_back(format_duration(window.size_ms));
  if (window.offset_ms != 0) arguments.push_back("offset " + format_duration(window.offset_ms));
  std::string text = fmt::format("{}({})", window_kind_name(window.kind), join(arguments));
  if (!window.zone.is_utc()) text += fmt::format(" in {}", window.zone.name());
  return text;
}

std::string describe_keys(const std::vector<size_t>& keys, const Names& input) {
  Names names;
  for (const size_t key : keys) names.push_back(input[key]);
  return keys.empty() ? "" : "by " + join(names);
}

std::string describe_order(const std::vector<SortKey>& order, const Names& input) {
  Names items;
  for (const SortKey& key : order) {
    const char* nulls = key.nulls_first ? "NULLS FIRST" : "NULLS LAST";
    items.push_back(clauses({input[key.column], key.descending ? "DESC" : "",
                             key.nulls_first == key.descending ? nulls : ""}));
  }
  return order.empty() ? "" : "ORDER BY " + join(items);
}

std::string describe_time_order(std::optional<size_t> time_column, const Names& input) {
  return time_column ? "ORDER BY " + input[*time_column] : "in order of arrival";
}

std::string describe_frame(const OverNode::Frame& frame) {
  const bool counts_rows = frame.unit == OverNode::Frame::Unit::Rows;
  std::string reach = "UNBOUNDED";
  if (frame.preceding) {
    reach = counts_rows ? std::to_string(*frame.preceding) : format_duration(*frame.preceding);
  }
  return clauses({counts_rows ? "ROWS" : "RANGE", reach, "PRECEDING"});
}

std::string with_calls(const std::string& grouping, const std::vector<AggregateCall>& calls,
                       const Names& input) {
  Names items;
  for (const AggregateCall& call : calls) items.push_back(to_sql(call, input));
  return grouping + (grouping.empty() || calls.empty() ? "" : ": ") + join(items);
}

std::string describe_ttl(int64_t ttl_ms, std::string_view whose = "") {
  return ttl_ms == 0 ? "" : fmt::format("; {}TTL {}", whose, format_duration(ttl_ms));
}

// The columns of both sides. A name that both have says which it is from.
Names joined_names(Names left, Names right) {
  const Names sides[] = {std::move(left), std::move(right)};
  Names both;
  for (const size_t side : {0, 1}) {
    for (const std::string& name : sides[side]) {
      const bool is_ambiguous = std::ranges::count(sides[1 - side], name) > 0;
      both.push_back(is_ambiguous ? (side == 0 ? "left." : "right.") + name : name);
    }
  }
  return both;
}

std::string describe_on(Names keys, const ExprPtr& condition, const Names& both) {
  if (condition) {
    const std::string text = to_sql(*condition, both);
    const bool binds_looser = condition->function == "OR" && !keys.empty();
    keys.push_back(binds_looser ? "(" + text + ")" : text);
  }
  return "ON " + (keys.empty() ? "TRUE" : join(keys, " AND "));
}

using Side = std::span<const std::string>;

std::string describe_timing(const RegularJoin& timing, Side, Side) {
  if (timing.left_ttl_ms == timing.right_ttl_ms) return describe_ttl(timing.left_ttl_ms);
  return describe_ttl(timing.left_ttl_ms, "left ") + describe_ttl(timing.right_ttl_ms, "right ");
}

std::string describe_timing(const IntervalJoin& timing, Side left, Side right) {
  const auto length = [](int64_t ms) {
    return (ms < 0 ? "-" : "") + format_duration(std::abs(ms));
  };
  return fmt::format("; {} - {} from {} to {}", left[timing.left_time], right[timing.right_time],
                     length(timing.least_ms), length(timing.most_ms));
}

std::string describe_timing(const WindowJoin&, Side, Side) { return ""; }

std::string describe_timing(const TemporalJoin& timing, Side left, Side right) {
  return fmt::format("; {} AS OF {}", right[timing.right_time], left[timing.left_time]);
}

std::string details(const ScanNode& scan, const PlanNode& node) {
  std::string text = describe_outputs(scan.outputs, field_names(stored_schema(scan)), node.schema);
  if (scan.watermark && scan.watermark->value) {
    text += fmt::format("; {}WATERMARK {}", scan.exact_watermarks ? "exact " : "",
                        to_sql(*scan.watermark->value, field_names(node.schema)));
  }
  if (!scan.dead_letter_table.empty()) text += "; dead letters to " + scan.dead_letter_table;
  return text;
}

std::string details(const DeadLettersNode&, const PlanNode&) { return "bad and late rows"; }

std::string details(const ValuesNode& values, const PlanNode&) {
  return counted(values.rows.size(), "row");
}

std::string details(const CalcNode& calc, const PlanNode& node) {
  const Names input = input_names(node);
  std::string text = describe_outputs(calc.outputs, input, node.schema);
  if (calc.filter) text += " WHERE " + to_sql(*calc.filter, input);
  return text;
}

std::string details(const UnionNode&, const PlanNode& node) {
  return counted(node.inputs.size(), "input");
}

std::string details(const ExpandNode& expand, const PlanNode&) {
  return counted(expand.projections.size(), "grouping set");
}

std::string details(const WindowAssignNode& assign, const PlanNode& node) {
  const Names input = input_names(node);
  return clauses({describe_window(assign.window, input[assign.time_column]),
                  describe_keys(assign.session_keys, input)});
}

std::string details(const WindowAggregateNode& aggregate, const PlanNode& node) {
  const Names input = input_names(node);
  return with_calls(clauses({describe_window(aggregate.window, input[aggregate.time_column]),
                             describe_keys(aggregate.keys, input)}),
                    aggregate.aggregates, input);
}

std::string details(const AggregateNode& aggregate, const PlanNode& node) {
  const Names input = input_names(node);
  return with_calls(describe_keys(aggregate.keys, input), aggregate.aggregates, input) +
         describe_ttl(aggregate.ttl_ms);
}

std::string details(const RankNode& rank, const PlanNode& node) {
  const Names input = input_names(node);
  std::string rows = fmt::format("rows {} to {}", rank.first, rank.last);
  if (rank.first == rank.last) rows = fmt::format("row {}", rank.first);
  if (rank.last == INT64_MAX) rows = fmt::format("rows from {}", rank.first);
  return clauses({rows, describe_keys(rank.keys, input), describe_order(rank.order, input),
                  rank.later_wins ? "latest first" : ""}) +
         (rank.emits_number ? "; numbered" : "") + describe_ttl(rank.ttl_ms);
}

std::string details(const DeduplicateNode& unique, const PlanNode& node) {
  const Names input = input_names(node);
  return clauses({unique.keeps_last ? "last row" : "first row", describe_keys(unique.keys, input),
                  describe_time_order(unique.time_column, input)}) +
         (unique.emits_every_change ? "; every change" : "") + describe_ttl(unique.ttl_ms);
}

std::string details(const LimitNode& limit, const PlanNode&) {
  return clauses(
      {counted(limit.count, "row"), limit.offset == 0 ? "" : "after " + with_commas(limit.offset)});
}

std::string details(const TimeSortNode& sort, const PlanNode& node) {
  std::vector<SortKey> order = {{sort.time_column}};
  order.insert(order.end(), sort.ties.begin(), sort.ties.end());
  return describe_order(order, input_names(node));
}

std::string details(const OverNode& over, const PlanNode& node) {
  const Names input = input_names(node);
  const std::string window =
      clauses({describe_keys(over.keys, input), describe_time_order(over.time_column, input),
               describe_frame(over.frame)});
  return with_calls(window, over.aggregates, input) + describe_ttl(over.ttl_ms);
}

std::string details(const UnnestNode& unnest, const PlanNode& node) {
  Names made = field_names(node.schema);
  made.erase(made.begin(), made.begin() + std::ssize(unnest.passed));
  return clauses({input_names(node)[unnest.collection_column],
                  unnest.with_ordinality ? "WITH ORDINALITY" : "", "AS", join(made),
                  unnest.keeps_empty ? "or NULL if empty" : ""});
}

std::string details(const StampNode& stamp, const PlanNode& node) {
  return fmt::format("the clock AS {}, ticking every {}", node.schema.back().name,
                     format_duration(stamp.tick_ms));
}

std::string details(const JoinNode& step, const PlanNode& node) {
  constexpr const char* kKinds[] = {"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"};
  const Names both = joined_names(input_names(node), field_names(node.inputs[1]->schema));
  const auto right = std::span(both).subspan(node.inputs[0]->schema.size());
  Names conditions;
  for (const JoinKey& key : step.keys) {
    conditions.push_back(clauses(
        {both[key.left], key.nulls_match ? "IS NOT DISTINCT FROM" : "=", right[key.right]}));
  }
  const auto describe = [&](const auto& timing) { return describe_timing(timing, both, right); };
  return clauses({kKinds[static_cast<size_t>(step.kind)],
                  describe_on(conditions, step.condition, both)}) +
         std::visit(describe, step.timing);
}

std::string details(const LookupJoinNode& lookup, const PlanNode& node) {
  Names stored;
  for (const StoredColumn& column : lookup.table->definition.columns) stored.push_back(column.name);
  Names outputs = joined_names(input_names(node), stored);
  const size_t width = node.inputs[0]->schema.size();
  const Names all = outputs;
  Names keys;
  for (const auto& [input, column] : lookup.keys)
    keys.push_back(all[input] + " = " + all[width + column]);
  outputs.resize(width);
  Names read;
  for (const size_t column : lookup.read) {
    outputs.push_back(all[width + column]);
    read.push_back(stored[column]);
  }
  return clauses({lookup.keeps_unmatched ? "LEFT" : "INNER",
                  describe_on(keys, lookup.condition, outputs)}) +
         "; reads " + (read.empty() ? "no columns" : join(read)) + describe_ttl(lookup.ttl_ms);
}

std::string details(const MaterializeNode& materialize, const PlanNode& node) {
  return clauses({"last row added", describe_keys(materialize.keys, input_names(node))}) +
         describe_ttl(materialize.ttl_ms);
}

std::string details(const ElementNode& part, const PlanNode&) {
  Names members;
  for (const size_t member : part.members) members.push_back(member_in_words(*part.graph, member));
  return join(members);
}

std::string details(const OutletNode&, const PlanNode& node) {
  return node.schema.empty() ? "no columns" : join(field_names(node.schema));
}

std::string details(const SinkNode&, const PlanNode& node) {
  return join(field_names(node.schema));
}

std::string name(const ScanNode& scan) { return "Scan(" + scan.table->definition.name + ")"; }
std::string name(const ValuesNode&) { return "Values"; }
std::string name(const CalcNode&) { return "Calc"; }
std::string name(const UnionNode&) { return "Union"; }
std::string name(const ExpandNode&) { return "Expand"; }
std::string name(const WindowAssignNode&) { return "WindowAssign"; }
std::string name(const WindowAggregateNode&) { return "WindowAggregate"; }
std::string name(const AggregateNode&) { return "Aggregate"; }
std::string name(const RankNode& rank) { return rank.window ? "WindowRank" : "Rank"; }
std::string name(const DeduplicateNode&) { return "Deduplicate"; }
std::string name(const LimitNode&) { return "Limit"; }
std::string name(const TimeSortNode&) { return "TimeSort"; }
std::string name(const OverNode&) { return "Over"; }
std::string name(const UnnestNode&) { return "Unnest"; }
std::string name(const StampNode&) { return "Stamp"; }
std::string name(const DeadLettersNode&) { return "DeadLetters"; }
std::string name(const ElementNode&) { return "Elements"; }
std::string name(const OutletNode&) { return "ToRows"; }
std::string name(const MaterializeNode&) { return "Materialize"; }
std::string name(const LookupJoinNode& lookup) {
  return "LookupJoin(" + lookup.table->definition.name + ")";
}
std::string name(const JoinNode& step) {
  constexpr const char* kByTiming[] = {"Join", "IntervalJoin", "WindowJoin", "TemporalJoin"};
  return kByTiming[step.timing.index()];
}
std::string name(const SinkNode& sink) {
  return sink.table ? "Sink(" + sink.table->definition.name + ")" : "Result";
}

}  // namespace

std::string node_name(const PlanNode& node) {
  return std::visit([](const auto& step) { return name(step); }, node.step);
}

std::string node_details(const PlanNode& node) {
  const std::string text =
      std::visit([&](const auto& step) { return details(step, node); }, node.step);
  Names notes;
  if (node.updates) notes.emplace_back("updates");
  if (state_grows(node)) notes.emplace_back("state grows");
  return printable(clauses({text, notes.empty() ? "" : "(" + join(notes) + ")"}));
}

std::string step_in_words(const PlanNode& node) {
  if (const auto* scan = std::get_if<ScanNode>(&node.step)) {
    return "the table " + quote(scan->table->definition.name);
  }
  if (const auto* part = std::get_if<ElementNode>(&node.step)) return "the " + details(*part, node);
  std::string_view kind = "step";
  if (is_a<WindowAssignNode, WindowAggregateNode>(node)) kind = "window";
  if (is_a<AggregateNode>(node)) kind = "aggregate";
  if (is_a<JoinNode>(node)) kind = "join";
  if (is_a<LookupJoinNode>(node)) kind = "lookup join";
  if (is_a<MaterializeNode>(node)) kind = "ordering of upserts";
  if (is_a<RankNode>(node)) kind = "ranking";
  if (is_a<DeduplicateNode>(node)) kind = "deduplication";
  if (is_a<OverNode>(node)) kind = "OVER";
  if (is_a<TimeSortNode>(node)) kind = "ORDER BY";
  return fmt::format("the {} at line {}", kind, node.span.line());
}

std::string_view window_kind_name(WindowKind kind) {
  switch (kind) {
    case WindowKind::Tumble: return "TUMBLE";
    case WindowKind::Hop: return "HOP";
    case WindowKind::Cumulate: return "CUMULATE";
    case WindowKind::Session: return "SESSION";
    case WindowKind::Attached: return "ENDING";
  }
  WEIR_UNREACHABLE();
}

std::string to_sql(const AggregateCall& call, std::span<const std::string> column_names) {
  Names arguments;
  for (const auto* list : {&call.aggregate.arguments, &call.aggregate.parameters}) {
    for (const ExprPtr& argument : *list) arguments.push_back(to_sql(*argument, column_names));
  }
  std::string text = fmt::format("{}({}{})", call.aggregate.name, call.distinct ? "DISTINCT " : "",
                                 arguments.empty() ? "*" : join(arguments));
  if (call.filter_column)
    text += fmt::format(" FILTER (WHERE {})", column_names[*call.filter_column]);
  return text;
}

}  // namespace weir
