#include "sql/bind/query_binder.h"

#include <functional>

#include <fmt/core.h>

#include "base/text.h"
#include "sql/bind/lookup_hint.h"
#include "sql/bind/rows.h"
#include "sql/bind/set_operations.h"
#include "sql/limits.h"

namespace weir {
namespace {

// Makes a sound changelog of a scan that gives upserts, or may give a change twice, by keeping each
// key's last row.
Relation normalize(const Relation& scan, const ast::Name& name, int64_t ttl_ms) {
  const TableDefinition& table = std::get<ScanNode>(scan.plan->step).table->definition;
  if (table.primary_key.empty()) {
    throw SqlError(name.span,
                   fmt::format("'table.exec.source.cdc-events-duplicate' needs a primary key on {}",
                               quote(name.text)),
                   "declare PRIMARY KEY (column) NOT ENFORCED in it");
  }
  DeduplicateNode node{.keeps_last = true, .ttl_ms = ttl_ms};
  for (const size_t column : table.primary_key) {
    node.keys.push_back(*find_field(scan.plan->schema, table.columns[column].name));
  }
  return add_step(scan, std::move(node), table.span);
}

}  // namespace

Relation QueryBinder::bind(const ast::Query& query) {
  return bind(query, {.keeps_order = true}).rows;
}

Correlated QueryBinder::bind(const ast::Query& query, const QueryPlace& place) {
  check_nesting(++query_depth_, query.span);
  const size_t outer_tables = common_tables_.size();
  std::vector<ast::Name> names;
  names.reserve(query.with.size());
  for (const ast::CommonTable& table : query.with) names.push_back(table.name);
  check_distinct(names, "query");
  for (const ast::CommonTable& table : query.with) {
    Relation relation = bind(*table.query, {}).rows;
    rename_columns(relation.columns, table.columns);
    common_tables_.push_back({table.name.text, std::move(relation)});
  }
  Correlated result = bind_body(query, place);
  check_nesting(++result.rows.depth, query.span);
  common_tables_.resize(outer_tables);
  --query_depth_;
  return result;
}

Relation QueryBinder::bind(const ast::CreateView& view) {
  if (!view.query) return bind_published(view.name.text);
  Relation result = bind_alone(*view.query);
  rename_columns(result.columns, view.columns);
  return result;
}

Relation QueryBinder::bind_alone(const ast::Query& query, const QueryPlace& place) {
  std::vector<CommonTable> hidden = std::exchange(common_tables_, {});
  Relation result = bind(query, place).rows;
  common_tables_ = std::move(hidden);
  return result;
}

Correlated QueryBinder::bind_subquery(const ast::Query& query, OuterQuery& outer) {
  environment_.enclosing_scopes.push_back(&outer.scope);
  Correlated result = bind(query, {&outer});
  environment_.enclosing_scopes.pop_back();
  return result;
}

Correlated QueryBinder::bind_body(const ast::Query& query, const QueryPlace& place) {
  if (const auto* select = std::get_if<ast::Select>(&query.body)) {
    return bind_select_query(*select, query, place, std::nullopt);
  }
  const bool is_plain = query.order_by.empty() && !query.limit && !query.offset;
  Relation rows;
  if (const auto* chain = std::get_if<ast::SetChain>(&query.body)) {
    if (chain->steps.empty() && is_plain) return bind(*chain->first, place);
    std::vector<Relation> branches = {bind(*chain->first, {}).rows};
    for (const auto& step : chain->steps) branches.push_back(bind(*step.right, {}).rows);
    rows = bind_set_chain(*chain, branches, environment_);
  } else {
    rows = bind_values(std::get<ast::Values>(query.body), environment_, query.span);
  }
  if (is_plain) return {std::move(rows)};
  SelectSource source{make_tree(rows)};
  source.scope.add_table({"", query.span}, rows.columns);
  const ast::Select everything{.items = {{.span = query.span}}, .span = query.span};
  return bind_select_query(everything, query, place, std::move(source));
}

// `source` stands in for the FROM.
Correlated QueryBinder::bind_select_query(const ast::Select& select, const ast::Query& query,
                                          const QueryPlace& place,
                                          std::optional<SelectSource> source) {
  note_hints(select.hints.others);
  std::map<std::string, int64_t> ttls_ms;
  for (const Option& hint : select.hints.state_ttls) ttls_ms[hint.key] = read_ttl_ms(hint);
  std::swap(ttls_ms, environment_.hinted_ttls_ms);

  Subqueries subqueries(std::bind_front(&QueryBinder::bind_subquery, this), environment_);
  const Surroundings around{subqueries, place.outer};
  if (select.from) source = bind_table(*select.from, &around);
  if (!source) source = SelectSource{make_tree(single_row(select.span))};
  for (const Option& hint : select.hints.state_ttls) {
    if (!hint.key.empty() && source->scope.has_table(hint.key)) continue;
    throw SqlError(hint.key_span, fmt::format("there is no table {} in this FROM", quote(hint.key)),
                   "a table that has an alias goes by that");
  }
  for (const std::vector<Option>& hint : select.hints.lookups) {
    check_lookup_hint(hint, source->scope);
    environment_.ignored_hints.insert("LOOKUP");
  }
  Correlated result =
      bind_select(select, query, std::move(*source), place, subqueries, environment_);
  environment_.hinted_ttls_ms = std::move(ttls_ms);
  return result;
}

void QueryBinder::note_hints(std::span<const ast::Name> ignored) {
  for (const ast::Name& hint : ignored) environment_.ignored_hints.insert(hint.text);
}

Relation QueryBinder::bind_named(const ast::NamedTable& table) {
  note_hints(table.other_hints);
  if (table.is_file) {
    return catalog_.read(catalog_.file_table(table.name, environment_), table, settings_,
                         environment_);
  }
  const Relation* common = find_common_table(table.name.text);
  if (!common && !catalog_.find(table.name.text)) {
    std::vector<std::string> others;
    others.reserve(common_tables_.size());
    for (const CommonTable& other : common_tables_) others.push_back(other.name);
    catalog_.fail_on_name(table.name, std::move(others));
  }
  Catalog::Entry* entry = common ? nullptr : catalog_.find(table.name.text);
  if (auto* stored = std::get_if<Catalog::TableEntry>(entry)) {
    Relation rows = catalog_.read(*stored, table, settings_, environment_);
    const TableProvider& provider = *std::get<ScanNode>(rows.plan->step).table->provider;
    if (!provider.reads_upserts() && !(settings_.changes_repeat() && rows.plan->updates))
      return rows;
    return normalize(rows, table.name, settings_.state_ttl_ms());
  }
  if (!table.hinted_options.empty()) {
    throw SqlError(table.name.span,
                   fmt::format("{} is a query, so it takes no OPTIONS", quote(table.name.text)),
                   "put the hint on the table that it reads");
  }
  if (common) return *common;
  auto& view = std::get<Catalog::ViewEntry>(*entry);
  if (!view.relation) view.relation = bind(view.definition);
  return *view.relation;
}

const Relation* QueryBinder::find_common_table(std::string_view name) const {
  for (size_t i = common_tables_.size(); i-- > 0;) {
    if (common_tables_[i].name == name) return &common_tables_[i].relation;
  }
  return nullptr;
}

}  // namespace weir
