#include "engine/column_meanings.h"

#include <algorithm>
#include <cctype>
#include <numeric>

#include <fmt/format.h>

#include "base/escapes.h"
#include "base/text.h"
#include "data/packed_values.h"
#include "data/value_codec.h"
#include "engine/state_name.h"
#include "expr/kernel.h"
#include "plan/app_parts.h"
#include "plan/lineage.h"
#include "weir/detail/graph.h"

namespace weir {
namespace {

using Meaning = ColumnMeanings::Meaning;
using Meanings = ColumnMeanings::Meanings;

// Each level of views may double a spelling, so a long one ends in its digest.
std::string bounded(std::string text) {
  constexpr size_t kMostBytes = 200;
  if (text.size() <= kMostBytes) return text;
  return fmt::format("{}...{}", text.substr(0, character_start(text, kMostBytes / 2)),
                     digest_of(text));
}

Meaning enclose(std::string_view before, const Meanings& parts, std::string_view between = ", ",
                std::string_view after = ")") {
  Meaning whole{std::string(before)};
  for (const Meaning& part : parts) {
    if (&part != parts.data()) whole.text += between;
    whole.text += part.text;
    whole.reads.insert(part.reads.begin(), part.reads.end());
  }
  whole.text = bounded(whole.text.append(after));
  return whole;
}

Meanings pick(const Meanings& meanings, std::span<const size_t> columns) {
  Meanings picked;
  for (const size_t column : columns) picked.push_back(meanings[column]);
  return picked;
}

Meanings sorted(Meanings meanings) {
  std::ranges::sort(meanings, {}, &Meaning::text);
  return meanings;
}

Meaning by_keys(const Meaning& value, const Meanings& keys) {
  return enclose("", {value, enclose("(", sorted(keys))}, " BY ", "");
}

// A column that has any of several values.
Meaning any_of(std::string_view function, const Meanings& values) {
  const auto is_first = [&](const Meaning& value) { return value.text == values[0].text; };
  return std::ranges::all_of(values, is_first) ? values[0] : enclose(function, values);
}

std::string spell_literal(const Expr& literal) {
  const Column& value = *literal.value;
  if (value.is_null(0)) return "NULL";
  if (literal.type.is_integer()) return std::to_string(value.values<int64_t>()[0]);
  if (literal.type.is_text()) {
    std::string text = "'";
    for (const char c : value.string_at(0)) text.append(c == '\'' ? 2 : 1, c);
    return bounded(text + "'");
  }
  std::string bytes;
  encode_value(bytes, value, 0);
  std::string text = literal.type.to_string() + " x";
  append_hex(text, bytes);
  return bounded(text);
}

Meaning spell_call(const Expr& call, Meanings arguments) {
  std::string name = call.function;
  if (name == ">" || name == ">=") {
    name[0] = '<';
    std::ranges::reverse(arguments);
  } else if (name == "IN") {
    std::ranges::sort(arguments.begin() + 1, arguments.end(), {}, &Meaning::text);
  } else if (name == "+" || name == "*" || name == "=" || name == "<>" || name == "AND" ||
             name == "OR" || name == "IS DISTINCT FROM") {
    arguments = sorted(std::move(arguments));
  }
  std::string end = call.bound->zone.empty() ? ")" : fmt::format(" AT {})", call.bound->zone);
  if (name.ends_with("CAST")) end = fmt::format(" AS {}{}", call.type.to_string(), end);
  const bool is_infix = name == "AND" || name == "OR" || !std::isalpha(name[0]);
  if (is_infix && arguments.size() > 1) return enclose("(", arguments, " " + name + " ", end);
  return enclose(name + "(", arguments, ", ", end);
}

Meaning meaning_of(const Expr& expr, const Meanings& input) {
  if (expr.kind == Expr::Kind::Column) return input[expr.column];
  if (expr.kind == Expr::Kind::Literal) return {spell_literal(expr)};
  Meanings arguments;
  for (const ExprPtr& argument : expr.arguments) arguments.push_back(meaning_of(*argument, input));
  return spell_call(expr, std::move(arguments));
}

Meanings meanings_of(std::span<const ExprPtr> exprs, const Meanings& input) {
  Meanings meanings;
  for (const ExprPtr& expr : exprs) meanings.push_back(meaning_of(*expr, input));
  return meanings;
}

Meaning meaning_of(const AggregateCall& call, const Meanings& input) {
  Meanings arguments;
  for (const ExprPtr& argument : call.aggregate.arguments) {
    arguments.push_back(meaning_of(*argument, input));
  }
  for (const ExprPtr& constant : call.aggregate.parameters) {
    arguments.push_back(meaning_of(*constant, input));
  }
  if (arguments.empty()) arguments.push_back({"*"});
  Meaning meaning = enclose(call.aggregate.name + (call.distinct ? "(DISTINCT " : "("), arguments);
  if (!call.filter_column) return meaning;
  return enclose("", {meaning, input[*call.filter_column]}, " FILTER ", "");
}

// Each of these gives the columns of a step from those of its inputs.
struct Step {
  const PlanNode& node;
  Meanings input;

  Meanings operator()(const ScanNode& scan) {
    for (const size_t index : scan.read) {
      const StoredColumn& column = scan.table->definition.columns[index];
      const std::string name =
          column.metadata_key ? "METADATA " + *column.metadata_key : column.name;
      input.push_back({name, {column.name}});
    }
    return meanings_of(scan.outputs, input);
  }
  Meanings operator()(const ValuesNode& values) { return merge("VALUES(", values.rows); }
  Meanings operator()(const CalcNode& calc) { return meanings_of(calc.outputs, input); }
  Meanings operator()(const ExpandNode& expand) { return merge("SETS(", expand.projections); }
  Meanings operator()(const JoinNode& join) { return pick(input, join.outputs); }

  Meanings operator()(const UnionNode&) {
    Meanings columns;
    for (size_t i = 0; i < node.schema.size(); ++i) {
      Meanings values;
      for (size_t at = i; at < input.size(); at += node.schema.size()) values.push_back(input[at]);
      columns.push_back(any_of("UNION(", sorted(std::move(values))));
    }
    return columns;
  }

  Meanings operator()(const WindowAssignNode& assign) {
    return with_bounds(input, assign.window, assign.time_column);
  }
  Meanings operator()(const WindowAggregateNode& step) {
    const Meanings keys = pick(input, step.keys);
    Meanings groups = keys;
    groups.push_back(enclose(spell(step.window) + " OF ", {input[step.time_column]}, "", ""));
    return with_bounds(with_calls(keys, step.aggregates, groups), step.window, step.time_column);
  }
  Meanings operator()(const AggregateNode& step) {
    const Meanings keys = pick(input, step.keys);
    return with_calls(keys, step.aggregates, keys);
  }
  Meanings operator()(const OverNode& over) {
    Meanings groups = pick(input, over.keys);
    const bool by_rows = over.frame.unit == OverNode::Frame::Unit::Rows;
    groups.push_back(
        {fmt::format("{} {}", by_rows ? "ROWS" : "RANGE", over.frame.preceding.value_or(-1))});
    return with_calls(input, over.aggregates, groups);
  }
  Meanings operator()(const RankNode& rank) {
    if (rank.emits_number) input.push_back(by_keys({"ROW_NUMBER()"}, pick(input, rank.keys)));
    return input;
  }
  Meanings operator()(const UnnestNode& unnest) {
    Meanings columns = pick(input, unnest.passed);
    const Meanings collection = {input[unnest.collection_column]};
    for (size_t field = 1; columns.size() + unnest.with_ordinality < node.schema.size(); ++field) {
      columns.push_back(enclose("UNNEST(", collection, "", fmt::format(", {})", field)));
    }
    if (unnest.with_ordinality) columns.push_back(enclose("ORDINALITY(", collection));
    return columns;
  }
  Meanings operator()(const StampNode&) {
    input.push_back({"PROCTIME()"});
    return input;
  }
  Meanings operator()(const LookupJoinNode& lookup) {
    const TableDefinition& table = lookup.table->definition;
    for (const size_t index : lookup.read) {
      const std::string& name = table.columns[index].name;
      input.push_back({bounded(fmt::format("LOOKUP({}.{})", table.name, name)), {name}});
    }
    return input;
  }
  Meanings operator()(const DeadLettersNode&) {
    for (const Field& field : node.schema) input.push_back({field.name, {field.name}});
    return input;
  }
  Meanings operator()(const OutletNode&) {
    for (const Field& field : node.schema) input.push_back({field.name, {field.name}});
    return input;
  }
  Meanings operator()(const ElementNode&) { return {}; }
  Meanings operator()(const DeduplicateNode&) { return input; }
  Meanings operator()(const MaterializeNode&) { return input; }
  Meanings operator()(const LimitNode&) { return input; }
  Meanings operator()(const TimeSortNode&) { return input; }
  Meanings operator()(const SinkNode&) { return input; }

  Meanings merge(std::string_view function, const std::vector<std::vector<ExprPtr>>& rows) const {
    Meanings columns;
    for (size_t i = 0; i < node.schema.size(); ++i) {
      Meanings values;
      for (const std::vector<ExprPtr>& row : rows) values.push_back(meaning_of(*row[i], input));
      columns.push_back(values.empty() ? Meaning{"NULL"} : any_of(function, values));
    }
    return columns;
  }

  Meanings with_calls(Meanings columns, const std::vector<AggregateCall>& calls,
                      const Meanings& groups) const {
    for (const AggregateCall& call : calls) {
      columns.push_back(by_keys(meaning_of(call, input), groups));
    }
    return columns;
  }

  Meanings with_bounds(Meanings columns, const WindowSpec& window, size_t time_column) const {
    for (const char* bound : {"START(", "END(", "TIME("}) {
      columns.push_back(enclose(bound, {input[time_column], {spell(window)}}));
    }
    return columns;
  }
};

}  // namespace

ColumnMeanings::ColumnMeanings(std::span<const PlanPtr> nodes) {
  for (const PlanPtr& node : nodes) {
    Facts own{std::visit(Step{*node, input_of(*node)}, node->step)};
    for (const PlanPtr& input : node->inputs) {
      const Facts& facts = facts_.at(input.get());
      own.tables.insert(facts.tables.begin(), facts.tables.end());
      own.declared.insert(facts.declared.begin(), facts.declared.end());
    }
    if (const auto* scan = std::get_if<ScanNode>(&node->step)) {
      own.tables.insert(scan->table->definition.name);
      for (const StoredColumn& column : scan->table->definition.columns) {
        own.declared.insert(column.name);
      }
    }
    if (std::holds_alternative<OutletNode>(node->step)) {
      const auto& outlet = std::get<OutletNode>(node->step);
      const detail::Graph& graph = *std::get<ElementNode>(node->inputs[0]->step).graph;
      own.tables = {outlet_source(*node)};
      own.declared.clear();
      for (const Field& field : outlet.output
                                    ? schema_of(graph.output({outlet.member, *outlet.output}).shape)
                                    : Schema()) {
        own.declared.insert(field.name);
      }
    }
    facts_.emplace(node.get(), std::move(own));
  }
}

const std::string& ColumnMeanings::of(const PlanNode& node, size_t column) const {
  return facts_.at(&node).columns[column].text;
}

std::vector<std::string> ColumnMeanings::typed(const PlanNode& node,
                                               std::span<const size_t> columns) const {
  std::vector<std::string> texts;
  for (const size_t column : columns) {
    texts.push_back(of(node, column) + "::" + node.schema[column].type.to_string());
  }
  return texts;
}

std::vector<std::string> ColumnMeanings::typed(const PlanNode& node) const {
  std::vector<size_t> columns(node.schema.size());
  std::iota(columns.begin(), columns.end(), 0);
  return typed(node, columns);
}

std::string ColumnMeanings::spell(const PlanNode& node, const ExprPtr& expr) const {
  return meaning_of(*expr, input_of(node)).text;
}

std::string ColumnMeanings::spell(const PlanNode& node, const AggregateCall& call) const {
  return meaning_of(call, input_of(node)).text;
}

Meanings ColumnMeanings::input_of(const PlanNode& node) const {
  if (const auto* join = std::get_if<JoinNode>(&node.step)) return both_sides_of(node, *join);
  Meanings all;
  for (const PlanPtr& input : node.inputs) {
    const Meanings& columns = facts_.at(input.get()).columns;
    all.insert(all.end(), columns.begin(), columns.end());
  }
  return all;
}

// A value is marked with its side only if the other side could give another of the same spelling.
// So a join that merely adds columns leaves the states after it as they were.
Meanings ColumnMeanings::both_sides_of(const PlanNode& node, const JoinNode& join) const {
  Meanings both;
  for (const size_t port : {0, 1}) {
    const Meanings& own = facts_.at(node.inputs[port].get()).columns;
    const Facts& other = facts_.at(node.inputs[1 - port].get());
    const Lineage partners = across_keys(node, port);
    const bool is_padded = keeps_unmatched(join.kind, 1 - port);
    const bool is_alone = port == 0 && (join.kind == JoinKind::Semi || join.kind == JoinKind::Anti);
    for (size_t i = 0; i < own.size(); ++i) {
      const auto is_shared = [&](const std::string& name) { return other.declared.contains(name); };
      const bool equals_namesake =
          !is_padded && partners[i] && other.columns[partners[i]->column].text == own[i].text;
      const bool is_ambiguous =
          own[i].reads.empty() || std::ranges::any_of(own[i].reads, is_shared);
      const bool needs_side = is_ambiguous && !equals_namesake && !is_alone;
      both.push_back(needs_side ? enclose(port == 0 ? "LEFT." : "RIGHT.", {own[i]}, "", "")
                                : own[i]);
    }
  }
  return both;
}

std::string spell(const WindowSpec& window) {
  std::string end = window.offset_ms == 0 ? "" : fmt::format(" offset {} ms", window.offset_ms);
  if (window.on_instants) end += fmt::format(" at {}", window.zone.name());
  switch (window.kind) {
    case WindowKind::Tumble: return fmt::format("TUMBLE({} ms{})", window.size_ms, end);
    case WindowKind::Hop:
      return fmt::format("HOP({} ms every {} ms{})", window.size_ms, window.step_ms, end);
    case WindowKind::Cumulate:
      return fmt::format("CUMULATE({} ms by {} ms{})", window.size_ms, window.step_ms, end);
    case WindowKind::Session: return fmt::format("SESSION({} ms{})", window.size_ms, end);
    case WindowKind::Attached: return fmt::format("WINDOW(of the input{})", end);
  }
  WEIR_UNREACHABLE();
}

}  // namespace weir
