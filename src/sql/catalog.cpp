#include "sql/catalog.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "sql/bind/dead_letters.h"
#include "sql/bind/scope.h"
#include "sql/bind/tables.h"
#include "sql/parse/parser.h"
#include "sql/refusal.h"
#include "weir/detail/graph.h"

namespace weir {
namespace {

bool same_scan(const Relation& first, const Relation& second) {
  const auto& a = std::get<ScanNode>(first.plan->step);
  const auto& b = std::get<ScanNode>(second.plan->step);
  const auto same = [](const ExprPtr& x, const ExprPtr& y) { return same_expr(*x, *y); };
  return std::ranges::equal(a.outputs, b.outputs, same) &&
         a.dead_letter_table == b.dead_letter_table &&
         (!a.watermark ||
          (a.idle_timeout_ms == b.idle_timeout_ms && same(a.watermark->value, b.watermark->value)));
}

[[noreturn]] void fail_on_direction(const Table& table, const ast::Name& name,
                                    std::string_view verb) {
  throw SqlError(name.span, fmt::format("{} cannot be {}, as its connector is {}", quote(name.text),
                                        verb, quote(table.provider->kind())));
}

bool is_temporary(const Catalog::Entry& entry) {
  return std::visit([](const auto& form) { return form.definition.is_temporary; }, entry);
}

}  // namespace

Catalog::Catalog(const ConnectorCatalog& connectors, FileDescriber describe_file,
                 std::shared_ptr<const AppGraph> app)
    : connectors_(connectors), describe_file_(std::move(describe_file)), app_(std::move(app)) {
  if (!app_) return;
  for (const detail::GraphTable& table : app_->graph().tables) {
    add(table.name, ViewEntry{{.name = {table.name}}});
  }
}

std::shared_ptr<const Table> Catalog::blackhole(std::string name) const {
  const TableDefinition table{.name = std::move(name), .options = {{"connector", "blackhole"}}};
  return std::make_shared<Table>(Table{table, connectors_.provide(table)});
}

bool Catalog::can_create(const ast::Name& name, bool as_temporary, bool if_not_exists) const {
  const auto visible = entries_.find(name.text);
  if (visible == entries_.end()) return true;
  if (is_temporary(visible->second) != as_temporary && !hidden_.contains(name.text)) return true;
  if (if_not_exists) return false;
  throw SqlError(name.span, fmt::format("{} exists already", quote(name.text)),
                 "choose another name, or DROP it first");
}

void Catalog::hide(const std::string& name) {
  if (!entries_.contains(name)) return;
  hidden_.insert(entries_.extract(name));
  forget_bindings();
}

void Catalog::add(const std::string& name, Entry entry) {
  if (is_temporary(entry)) hide(name);
  (entries_.contains(name) ? hidden_ : entries_).emplace(name, std::move(entry));
}

void Catalog::add_table(ast::CreateTable table, Environment& environment) {
  if (table.like) {
    const ast::CreateTable& base = this->table(table.like->table).definition;
    table = inherit(std::move(table), base);
  }
  TableEntry entry{std::move(table)};
  // Binding it once finds its mistakes even if it is never read.
  columns_of(entry, environment);
  const std::string name = entry.definition.name.text;
  add(name, std::move(entry));
}

Catalog::TableEntry& Catalog::file_table(const ast::Name& path, Environment&) {
  if (const auto known = files_.find(path.text); known != files_.end()) return known->second;
  if (!describe_file_) throw unsupported(path.span, "a path as a table", "use CREATE TABLE");
  const auto script = std::make_shared<const Script>(
      Script{"the table inferred for " + quote(path.text), describe_file_(path.text, path.span)});
  auto table = std::get<ast::CreateTable>(parse_script(script).at(0));
  table.name = path;
  return files_[path.text] = {std::move(table)};
}

Relation Catalog::columns_of(TableEntry& entry, Environment& environment) const {
  return bind_scan(entry.definition, {open(entry, {}).table}, environment);
}

void Catalog::add_view(ast::CreateView view, Relation relation) {
  const std::string name = view.name.text;
  add(name, ViewEntry{std::move(view), std::move(relation)});
}

void Catalog::drop(const ast::Drop& drop) {
  const Entry* entry = find(drop.name.text);
  if (!entry && drop.if_exists) return;
  if (!entry) fail_on_name(drop.name);
  if (drop.is_temporary && !is_temporary(*entry)) {
    if (drop.if_exists) return;
    throw SqlError(drop.name.span, fmt::format("{} is not temporary", quote(drop.name.text)),
                   "leave out TEMPORARY");
  }
  if (!drop.is_temporary && hidden_.contains(drop.name.text)) {
    throw SqlError(drop.name.span,
                   fmt::format("a temporary {} hides the permanent one", quote(drop.name.text)),
                   "drop that first, with DROP TEMPORARY");
  }
  if (std::holds_alternative<ViewEntry>(*entry) != drop.is_view) {
    throw SqlError(
        drop.name.span,
        fmt::format("{} is a {}", quote(drop.name.text), drop.is_view ? "table" : "view"),
        drop.is_view ? "write DROP TABLE" : "write DROP VIEW");
  }
  entries_.erase(drop.name.text);
  entries_.insert(hidden_.extract(drop.name.text));
  forget_bindings();
}

void Catalog::forget_files() {
  if (files_.empty()) return;
  files_.clear();
  forget_bindings();
}

void Catalog::forget_bindings() {
  const auto expire = [](TableEntry& table) {
    for (auto& [options, opened] : table.opened) opened.scan_is_stale = true;
  };
  bound_parts_.clear();
  for (auto& [path, table] : files_) expire(table);
  for (auto& [name, entry] : entries_) {
    if (auto* view = std::get_if<ViewEntry>(&entry)) {
      view->relation.reset();
    } else {
      expire(std::get<TableEntry>(entry));
    }
  }
}

Catalog::Entry* Catalog::find(std::string_view name) {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

Catalog::TableEntry& Catalog::table(const ast::Name& name) {
  Entry* entry = find(name.text);
  if (!entry) fail_on_name(name);
  if (auto* table = std::get_if<TableEntry>(entry)) return *table;
  throw SqlError(name.span,
                 fmt::format("{} is a view, and a table is needed here", quote(name.text)));
}

void Catalog::fail_on_name(const ast::Name& name, std::vector<std::string> others) const {
  if (hidden_.contains(name.text)) {
    throw SqlError(
        name.span,
        fmt::format("a temporary view cannot read the {} that it hides", quote(name.text)),
        "give the view another name");
  }
  for (const auto& [known, entry] : entries_) others.push_back(known);
  throw SqlError(name.span, fmt::format("there is no table {}", quote(name.text)),
                 others.empty() ? "declare it first with CREATE TABLE"
                                : suggest_name(name.text, others, "tables"));
}

Relation Catalog::read(TableEntry& entry, const ast::NamedTable& use, const Settings& settings,
                       Environment& environment) {
  Opened& opened = open(entry, use.hinted_options);
  const TableProvider& provider = *opened.table->provider;
  if (!provider.is_readable() && !provider.can_be_looked_up()) {
    fail_on_direction(*opened.table, use.name, "read");
  }
  if (!opened.scan || opened.scan_is_stale) {
    Relation scan = bind_scan(entry.definition,
                              {.table = opened.table,
                               .idle_timeout_ms = settings.idle_timeout_ms(),
                               .dead_letter_table = dead_letter_table(entry, use, settings)},
                              environment);
    if (!opened.scan || !same_scan(*opened.scan, scan)) opened.scan = std::move(scan);
    opened.scan_is_stale = false;
  }
  return *opened.scan;
}

std::string Catalog::dead_letter_table(const TableEntry& entry, const ast::NamedTable& use,
                                       const Settings& settings) {
  const std::vector<Option> options =
      override_options(entry.definition.options, use.hinted_options);
  const auto own = std::ranges::find(options, kDeadLetterTable, &Option::key);
  const ast::Name name =
      own == options.end() ? settings.dead_letter_table() : ast::Name{own->value, own->value_span};
  if (name.text.empty()) return {};
  const Entry* target = find(name.text);
  if (!target) fail_on_dead_letter_table(name);
  if (std::get_if<TableEntry>(target) != &entry) {
    write(table(name), {name});
    return name.text;
  }
  if (own == options.end()) return {};
  throw SqlError(name.span, fmt::format("{} cannot be its own dead-letter table", quote(name.text)),
                 "declare another table for its bad and late rows");
}

std::shared_ptr<const Table> Catalog::write(TableEntry& entry, const ast::NamedTable& use) {
  const Opened& opened = open(entry, use.hinted_options);
  if (!opened.table->provider->is_writable()) fail_on_direction(*opened.table, use.name, "written");
  return opened.table;
}

Catalog::Opened& Catalog::open(TableEntry& entry, std::span<const Option> overrides) const {
  std::vector<Option> options = override_options(entry.definition.options, overrides);
  std::map<std::string, std::string> values;
  for (const Option& option : options) values.emplace(option.key, option.value);
  Opened& opened = entry.opened[values];
  if (!opened.table) opened.table = open_table(entry.definition, std::move(options), connectors_);
  return opened;
}

}  // namespace weir
