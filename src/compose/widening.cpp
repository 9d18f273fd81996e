#include "compose/widening.h"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "connectors/connector.h"
#include "plan/projection.h"
#include "plan/references.h"

namespace weir {
namespace {

std::vector<bool> columns_needed(const ScanNode& scan) {
  std::vector<bool> used(scan.read.size());
  for (const ExprPtr& output : scan.outputs) mark_columns(*output, used);
  return used;
}

ExprPtr renumber(const ExprPtr& expr, const std::function<size_t(size_t)>& number) {
  return replace_columns(expr, [&](const ExprPtr& column) {
    return make_column(number(column->column), column->type, column->span);
  });
}

std::string rows_of(const ScanNode& scan, Signatures& signatures) {
  std::string rows = fmt::format("{} {} {}", identity_of(*scan.table),
                                 scan.idle_timeout_ms.value_or(-1), scan.exact_watermarks);
  if (scan.watermark) {
    const ExprPtr& value = scan.watermark->value;
    rows += fmt::format(" time {} {}", signatures.of(scan.outputs[scan.watermark->time_column]),
                        signatures.of(value ? substitute(value, scan.outputs) : value));
  }
  // There a NULL drops its row, and a bad value otherwise stays within its column.
  const std::vector<bool> used = columns_needed(scan);
  for (size_t i = 0; i < used.size() && connector_of(*scan.table).read_policy.ignore_errors; ++i) {
    if (used[i] && scan.table->definition.columns[i].not_null)
      rows += fmt::format(" required {}", i);
  }
  return rows;
}

Itemized itemize_values(std::string rows, const std::vector<ExprPtr>& values,
                        Signatures& signatures) {
  Itemized result;
  std::set<size_t> risks;
  for (const ExprPtr& value : values) {
    result.items.push_back(std::to_string(signatures.of(value)));
    if (can_fail(*value)) risks.insert(signatures.of(value));
  }
  result.rows = fmt::format("{} risks {}", rows, fmt::join(risks, " "));
  return result;
}

void add_item(PlanNode& node, const PlanNode& from, size_t index) {
  if (auto* window = std::get_if<WindowAggregateNode>(&node.step)) {
    window->aggregates.push_back(std::get<WindowAggregateNode>(from.step).aggregates[index]);
    node.schema.insert(node.schema.end() - kWindowColumns,
                       from.schema[window->keys.size() + index]);
    return;
  }
  if (auto* scan = std::get_if<ScanNode>(&node.step)) {
    scan->outputs.push_back(std::get<ScanNode>(from.step).outputs[index]);
  } else {
    std::get<CalcNode>(node.step).outputs.push_back(std::get<CalcNode>(from.step).outputs[index]);
  }
  node.schema.push_back(from.schema[index]);
}

}  // namespace

std::string identity_of(const Table& whole) {
  const TableDefinition& table = whole.definition;
  std::set<std::string> options;
  for (const Option& option : table.options)
    options.insert(fmt::format("{:?}={:?}", option.key, option.value));
  std::string text = fmt::to_string(fmt::join(options, " "));
  for (const StoredColumn& column : table.columns) {
    text += fmt::format("|{:?} {} {} {:?}", column.name, column.type.to_string(), column.not_null,
                        column.metadata_key.value_or(""));
  }
  // Only these have other rows under another name.
  const std::string_view kind = whole.provider->kind();
  return kind == "stream" || kind == "datagen" ? text + table.name : text;
}

Itemized itemize(const PlanNode& node, Signatures& signatures) {
  if (const auto* scan = std::get_if<ScanNode>(&node.step))
    return itemize_values(rows_of(*scan, signatures), scan->outputs, signatures);
  if (const auto* calc = std::get_if<CalcNode>(&node.step))
    return itemize_values(std::to_string(signatures.of(calc->filter)), calc->outputs, signatures);
  const auto& [window, time_column, keys, aggregates] = std::get<WindowAggregateNode>(node.step);
  Itemized result{fmt::format("{} by {} in {}", time_column, fmt::join(keys, " "),
                              window.on_instants ? window.zone.name() : "")};
  for (const AggregateCall& call : aggregates) result.items.push_back(signatures.of(call));
  return result;
}

std::vector<size_t> add_items(PlanNode& node, const PlanNode& from, Signatures& signatures) {
  std::vector<std::string> items = itemize(node, signatures).items;
  std::vector<size_t> numbers;
  for (const std::string& item : itemize(from, signatures).items) {
    numbers.push_back(std::ranges::find(items, item) - items.begin());
    if (numbers.back() < items.size()) continue;
    items.push_back(item);
    add_item(node, from, numbers.size() - 1);
  }
  return numbers;
}

PlanNode with_input_columns(PlanNode node, const std::function<size_t(size_t)>& number) {
  visit_references(node, {[&](size_t& column, size_t) { column = number(column); },
                          [&](ExprPtr& expr) { expr = renumber(expr, number); }});
  return node;
}

PlanNode over_all_columns(const PlanNode& node, const Plan& as_written) {
  PlanNode wide = node;
  auto& scan = std::get<ScanNode>(wide.step);
  for (ExprPtr& output : scan.outputs)
    output = renumber(output, [&](size_t column) { return scan.read[column]; });
  scan.read.resize(scan.table->definition.columns.size());
  std::iota(scan.read.begin(), scan.read.end(), 0);
  if (!scan.watermark || scan.watermark->value) return wide;
  for (const PlanPtr& other : as_written.nodes()) {
    const auto* written = std::get_if<ScanNode>(&other->step);
    if (!written || written->table != scan.table || !written->watermark ||
        !written->watermark->value)
      continue;
    std::vector<bool> used(written->outputs.size());
    mark_columns(*written->watermark, used);
    if (std::ranges::count(used, true) > 1 || !is_deterministic(*written->watermark->value))
      continue;
    scan.watermark->value =
        renumber(written->watermark->value, [&](size_t) { return scan.watermark->time_column; });
  }
  return wide;
}

PlanNode over_needed_columns(const PlanNode& node) {
  PlanNode narrow = node;
  auto& scan = std::get<ScanNode>(narrow.step);
  std::erase_if(scan.read, [used = columns_needed(scan)](size_t column) { return !used[column]; });
  for (ExprPtr& output : scan.outputs) {
    output = renumber(output, [&](size_t column) {
      return std::ranges::find(scan.read, column) - scan.read.begin();
    });
  }
  return narrow;
}

}  // namespace weir
