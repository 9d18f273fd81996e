#include "connectors/jdbc/remote_table.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

// The server reads the name as it would in a statement, so it is in lower case unless quoted.
// Bit 8 of what can be done to a view is INSERT.
constexpr const char* kFindTable = R"(
SELECT c.oid, n.nspname, c.relname, c.relkind = 'v', c.relhastriggers,
       CASE c.relkind WHEN 'v' THEN pg_catalog.pg_relation_is_updatable(c.oid, true) & 8 <> 0
       ELSE c.relkind <> 'm' END,
       c.relkind = 'r' AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = c.oid)
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid = pg_catalog.to_regclass($1) AND c.relkind IN ('r', 'p', 'v', 'm', 'f'))";

constexpr const char* kListTables = R"(
SELECT CASE WHEN pg_catalog.pg_table_is_visible(c.oid) AND strpos($1, '.') = 0 THEN ''
       ELSE quote_ident(n.nspname) || '.' END, quote_ident(c.relname), c.relname
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
  AND n.nspname NOT IN ('pg_catalog', 'information_schema')
ORDER BY 1, 2 LIMIT 10000)";

// Goes down through domains and arrays to the type at the bottom.
constexpr const char* kListColumns = R"(
WITH RECURSIVE step(number, type, is_array, depth) AS (
  SELECT attnum, atttypid, false, 0 FROM pg_catalog.pg_attribute
  WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT number, CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END,
         is_array OR t.typtype <> 'd', depth + 1
  FROM step JOIN pg_catalog.pg_type t ON t.oid = step.type
  WHERE t.typtype = 'd' OR t.typcategory = 'A')
SELECT DISTINCT ON (a.attnum) a.attname, format_type(a.atttypid, a.atttypmod),
       format_type(t.oid, -1), t.typname, t.typcategory, step.is_array, a.attnotnull,
       a.atthasdef OR a.attidentity <> '' OR own.typdefault IS NOT NULL, a.attgenerated <> '',
       a.attidentity = 'a'
FROM step JOIN pg_catalog.pg_type t ON t.oid = step.type
JOIN pg_catalog.pg_attribute a ON a.attrelid = $1::oid AND a.attnum = step.number
JOIN pg_catalog.pg_type own ON own.oid = a.atttypid
ORDER BY a.attnum, step.depth DESC)";

constexpr const char* kListKeys = R"(
SELECT i.indexrelid, a.attname, i.indimmediate
FROM pg_catalog.pg_index i CROSS JOIN generate_series(0, i.indnkeyatts - 1) AS place
JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[place]
WHERE i.indrelid = $1::oid AND i.indisunique AND i.indisvalid
  AND i.indpred IS NULL AND i.indexprs IS NULL
ORDER BY i.indisprimary DESC, i.indexrelid, place)";

// With each part quoted as it stands.
std::string exactly(std::string_view name) {
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos) return pg_identifier(name);
  return pg_identifier(name.substr(0, dot)) + "." + pg_identifier(name.substr(dot + 1));
}

PgResult find_table(PgConnection& connection, const std::string& name) {
  try {
    return connection.run(kFindTable, std::span(&name, 1));
  } catch (const PgRefusal& refusal) {
    const bool is_no_name =
        refusal.sqlstate == "42601" || refusal.sqlstate == "42602" || refusal.sqlstate == "0A000";
    if (!is_no_name) throw;
    return PgResult(nullptr);
  }
}

std::string suggest_table(PgConnection& connection, const std::string& wanted) {
  const PgResult tables = connection.run(kListTables, std::span(&wanted, 1));
  std::vector<std::string> names;
  for (size_t row = 0; row < tables.rows(); ++row) {
    names.push_back(fmt::format("{}{}", tables.text(row, 0), tables.text(row, 1)));
    if (equals_ignoring_case(tables.text(row, 2), wanted.substr(wanted.rfind('.') + 1))) {
      return fmt::format("did you mean {}?", quote(names.back()));
    }
  }
  const std::string near = did_you_mean(wanted, names);
  return near.empty() ? "create it there first, or name it with its schema" : near;
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool agrees(const Type& declared, const PgColumn& column, bool is_written) {
  if (declared.is_text()) return true;
  const Type* scalar = &declared;
  while (scalar->is_nested()) scalar = &scalar->element();
  if (declared.is_nested() != column.is_array) return false;
  if (scalar->is_text() || (is_written && column.category == 'S')) return true;

  const std::string& name = column.scalar_name;
  if (scalar->is_numeric()) {
    return is_among(name, {"int2", "int4", "int8", "numeric", "float4", "float8"});
  }
  if (scalar->is_binary()) return name == "bytea";
  if (scalar->is_timestamp() || (is_written && scalar->kind() == TypeKind::Date)) {
    return is_among(name, {"date", "timestamp", "timestamptz"});
  }
  if (scalar->kind() == TypeKind::Date) return name == "date";
  return name == (scalar->kind() == TypeKind::Time ? "time" : "bool");
}

std::string suggest_type(const PgColumn& column) {
  static const std::map<std::string_view, std::string_view> kTypes = {
      {"bool", "BOOLEAN"}, {"int2", "SMALLINT"},         {"int4", "INT"},
      {"int8", "BIGINT"},  {"float4", "FLOAT"},          {"float8", "DOUBLE"},
      {"bytea", "BYTES"},  {"numeric", "DECIMAL(p, s)"}, {"date", "DATE"},
      {"time", "TIME(3)"}, {"timestamp", "TIMESTAMP"},   {"timestamptz", "TIMESTAMP_LTZ"}};
  const auto found = kTypes.find(column.scalar_name);
  const std::string_view scalar = found == kTypes.end() ? "STRING" : found->second;
  return column.is_array ? fmt::format("ARRAY<{}>", scalar) : std::string(scalar);
}

}  // namespace

PgTable::PgTable(PgConnection& connection, const JdbcSettings& settings) : settings_(settings) {
  const std::string oid = find(connection);
  read_columns(connection, oid);
  read_keys(connection, oid);
}

std::string PgTable::find(PgConnection& connection) {
  PgResult found = find_table(connection, settings_.table_name);
  if (found.rows() == 0) found = find_table(connection, exactly(settings_.table_name));
  if (found.rows() == 0) {
    throw SqlError(settings_.table_name_span,
                   fmt::format("{} has no table {}", settings_.shown_server, settings_.shown_table),
                   settings_.fit_to_show(suggest_table(connection, settings_.table_name)));
  }
  schema_sql_ = pg_identifier(found.text(0, 1));
  sql_ = schema_sql_ + "." + pg_identifier(found.text(0, 2));
  is_view_ = found.text(0, 3) == "t";
  has_triggers_ = found.text(0, 4) == "t";
  takes_rows_ = found.text(0, 5) == "t";
  has_heirs_ = found.text(0, 6) == "t";
  return std::string(found.text(0, 0));
}

void PgTable::read_columns(PgConnection& connection, const std::string& oid) {
  const PgResult result = connection.run(kListColumns, std::span(&oid, 1));
  for (size_t row = 0; row < result.rows(); ++row) {
    const auto text = [&](size_t field) { return std::string(result.text(row, field)); };
    const auto is_true = [&](size_t field) { return result.text(row, field) == "t"; };
    columns_.push_back({text(0), pg_identifier(text(0)), text(1),
                        text(2) + (is_true(5) ? "[]" : ""), text(3), text(4)[0], is_true(5),
                        is_true(6), is_true(7), is_true(8), is_true(9)});
  }
}

void PgTable::read_keys(PgConnection& connection, const std::string& oid) {
  const PgResult result = connection.run(kListKeys, std::span(&oid, 1));
  for (size_t row = 0; row < result.rows(); ++row) {
    if (row == 0 || result.text(row, 0) != result.text(row - 1, 0)) {
      keys_.push_back({.is_immediate = result.text(row, 2) == "t"});
    }
    keys_.back().columns.push_back(&column(result.text(row, 1)) - columns_.data());
  }
}

const PgColumn& PgTable::column(std::string_view name, const Span& span) const {
  auto found = std::ranges::find(columns_, name, &PgColumn::name);
  if (found == columns_.end()) {
    found = std::ranges::find(columns_, ascii_lower(name), &PgColumn::name);
  }
  if (found == columns_.end()) found = std::ranges::find(columns_, name, &PgColumn::sql);
  if (found != columns_.end()) return *found;

  std::vector<std::string> names(columns_.size());
  std::ranges::transform(columns_, names.begin(), &PgColumn::name);
  const std::string near = did_you_mean(name, names);
  throw SqlError(
      span,
      fmt::format("PostgreSQL's table {} has no column {}", settings_.shown_table, quote(name)),
      near.empty() ? "its columns are " + list_of(names, "and") : near);
}

const PgColumn& PgTable::column(size_t stored) const {
  const StoredColumn& declared = settings_.table.columns[stored];
  return column(declared.name, declared.span);
}

void PgTable::check_type(size_t stored, bool is_written) const {
  const StoredColumn& declared = settings_.table.columns[stored];
  const PgColumn& remote = column(stored);
  if (agrees(declared.type, remote, is_written)) return;
  throw SqlError(
      declared.span,
      fmt::format("column {} is {} here, but {} in PostgreSQL's table {}", quote(declared.name),
                  declared.type.to_string(), remote.full_type, settings_.shown_table),
      "declare it as " + suggest_type(remote));
}

void PgTable::check_readable(std::span<const size_t> columns) const {
  for (const size_t stored : columns) check_type(stored, false);
}

void PgTable::check_writable() const {
  if (!takes_rows_) {
    throw SqlError(settings_.table_name_span,
                   fmt::format("PostgreSQL's {} {} cannot be written",
                               is_view_ ? "view" : "materialized view", settings_.shown_table),
                   "name a table, or a view that takes INSERTs");
  }
  std::set<const PgColumn*> written;
  for (size_t stored = 0; stored < settings_.table.columns.size(); ++stored) {
    check_type(stored, true);
    written.insert(&column(stored));
    if (!column(stored).is_generated && !column(stored).is_always_identity) continue;
    throw SqlError(
        settings_.table.columns[stored].span,
        fmt::format("PostgreSQL computes column {}, so it cannot be written",
                    quote(column(stored).name)),
        column(stored).is_generated
            ? "leave it out of this CREATE TABLE"
            : "leave it out of this CREATE TABLE, or make it GENERATED BY DEFAULT there");
  }
  for (const PgColumn& remote : columns_) {
    // A trigger may fill it.
    if (!remote.is_not_null || remote.has_default || has_triggers_) continue;
    if (written.contains(&remote)) continue;
    throw SqlError(settings_.table.span,
                   fmt::format("PostgreSQL's table {} needs a value for column {}",
                               settings_.shown_table, quote(remote.name)),
                   "add the column to this CREATE TABLE, or give it a default there");
  }
  if (!settings_.table.primary_key.empty() && !is_view_) check_primary_key();
}

void PgTable::check_primary_key() const {
  if (has_heirs_) {
    throw SqlError(settings_.table.span,
                   fmt::format("other tables inherit from PostgreSQL's table {}, so no index of it "
                               "covers all its rows to upsert by",
                               settings_.shown_table),
                   "write to one of those, or to a table that is declared with PARTITION BY");
  }
  std::vector<size_t> wanted;
  std::string names;
  for (const size_t stored : settings_.table.primary_key) {
    wanted.push_back(&column(stored) - columns_.data());
    names += (names.empty() ? "" : ", ") + column(stored).sql;
  }
  const auto serves = [&](const Key& key) {
    return key.is_immediate && std::ranges::is_permutation(key.columns, wanted);
  };
  if (std::ranges::any_of(keys_, serves)) return;
  throw SqlError(
      settings_.table.span,
      fmt::format("PostgreSQL's table {} has no primary key or unique index on ({}) to upsert by",
                  settings_.shown_table, names),
      fmt::format("declare the PRIMARY KEY that it has, or add one that is not deferrable: ALTER "
                  "TABLE ... ADD UNIQUE ({})",
                  names));
}

std::vector<const PgColumn*> PgTable::identifying_columns() const {
  if (has_heirs_) return {};
  for (const Key& key : keys_) {
    std::vector<const PgColumn*> found(key.columns.size());
    std::ranges::transform(key.columns, found.begin(), [&](size_t i) { return &columns_[i]; });
    if (std::ranges::all_of(found, &PgColumn::is_not_null)) return found;
  }
  return {};
}

}  // namespace weir
