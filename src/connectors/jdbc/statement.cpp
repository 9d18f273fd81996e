#include "connectors/jdbc/statement.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "connectors/jdbc/values.h"
#include "data/bytes.h"
#include "data/column_ops.h"
#include "data/packed_rows.h"

namespace weir {
namespace {

constexpr uint8_t kStatementVersion = 1;
constexpr size_t kMostRows = 8'192;
constexpr size_t kMostBytes = 1 << 20;

void check_values(const TableDefinition& table, size_t stored, const Column& column, Rows rows) {
  if (!column.type().is_text() && !column.type().is_nested()) return;
  for (const uint32_t row : rows) {
    const char* fault = pg_value_fault(column, row);
    if (!fault) continue;
    const bool is_text = column.type().is_text();
    throw RunError(
        fmt::format("PostgreSQL cannot store {}, which column {} of table {} has{}", fault,
                    quote(table.columns[stored].name), quote(table.name),
                    is_text ? ": " + quote(column.string_at(row)) : ""),
        is_text ? "take such characters out with REGEXP_REPLACE, or write BYTES to a bytea column"
                : "filter such rows out, or write them as JSON in a STRING",
        {}, table.columns[stored].span);
  }
}

PgStatement make_statement(const TableDefinition& table, std::span<const ColumnPtr> columns,
                           Rows rows, bool deletes) {
  PgStatement statement{deletes};
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool is_key = std::ranges::find(table.primary_key, i) != table.primary_key.end();
    if (deletes && !is_key) continue;
    check_values(table, i, *columns[i], rows);
    statement.fields.push_back({table.columns[i].name, pg_type_of(columns[i]->type()), is_key});
    statement.arrays.push_back(pg_array_of(*columns[i], rows));
  }
  return statement;
}

// Where the statement that starts at `begin` ends.
size_t end_of_part(const Column& packed, size_t begin) {
  const size_t last = std::min(packed.size(), begin + kMostRows);
  size_t end = begin;
  for (size_t bytes = 0; end < last && bytes < kMostBytes; ++end) {
    bytes += packed.string_at(end).size();
  }
  return end;
}

void append_item(std::string& list, std::string_view item, std::string_view separator = ", ") {
  list.append(list.empty() ? "" : separator).append(item);
}

std::string source_of(const PgStatement& statement) {
  std::string arrays;
  for (size_t i = 0; i < statement.fields.size(); ++i) {
    append_item(arrays, pg_unnest(i, statement.fields[i].type));
  }
  return fmt::format("(SELECT {}) AS given", arrays);
}

std::string insert_sql(const PgTable& table, const PgStatement& statement) {
  std::string names, values, key, updates;
  for (size_t i = 0; i < statement.fields.size(); ++i) {
    const PgStatement::Field& field = statement.fields[i];
    const PgColumn& column = table.column(field.name);
    append_item(names, column.sql);
    append_item(values, fmt::format("{}::{}", pg_unnested_for(column, i, field.type), column.type));
    if (field.is_key) {
      append_item(key, column.sql);
    } else {
      append_item(updates, fmt::format("{0} = excluded.{0}", column.sql));
    }
  }
  std::string insert = fmt::format("INSERT INTO {} AS t ({}) SELECT {} FROM {}", table.sql(), names,
                                   values, source_of(statement));
  if (key.empty()) return insert;
  return fmt::format("{} ON CONFLICT ({}) DO {}", insert, key,
                     updates.empty() ? "NOTHING" : "UPDATE SET " + updates);
}

std::string delete_sql(const PgTable& table, const PgStatement& statement) {
  std::string tests;
  for (size_t i = 0; i < statement.fields.size(); ++i) {
    const PgColumn& column = table.column(statement.fields[i].name);
    // A number or a time is rounded as it was when it went in.
    const bool is_rounded = column.category == 'N' || column.category == 'D';
    append_item(tests,
                fmt::format("t.{} = {}::{}", column.sql,
                            pg_unnested_for(column, i, statement.fields[i].type),
                            is_rounded ? column.full_type : column.type),
                " AND ");
  }
  return fmt::format("DELETE FROM {} AS t USING {} WHERE {}", table.sql(), source_of(statement),
                     tests);
}

// It goes into SQL, and comes from a file.
bool is_type_name(std::string_view type) {
  return type.find_first_not_of("abcdefghijklmnopqrstuvwxyz48[]") == std::string_view::npos;
}

}  // namespace

std::string PgStatement::save() const {
  std::string out(1, kStatementVersion);
  put_number(out, deletes);
  for (size_t i = 0; i < fields.size(); ++i) {
    put_text(out, fields[i].name);
    put_text(out, fields[i].type);
    put_number(out, fields[i].is_key);
    put_text(out, arrays[i]);
  }
  return out;
}

PgStatement PgStatement::load(std::string_view bytes) {
  ByteReader in(bytes);
  in.expect_version(kStatementVersion);
  PgStatement statement{in.number() != 0};
  while (!in.done()) {
    statement.fields.push_back({std::string(in.text()), std::string(in.text()), in.number() != 0});
    if (!is_type_name(statement.fields.back().type)) ByteReader::damaged();
    statement.arrays.emplace_back(in.text());
  }
  return statement;
}

std::vector<PgStatement> make_statements(const TableDefinition& table, const Batch& changes) {
  const std::vector<Type> types = field_types(table.record_schema());
  std::vector<PgStatement> statements;
  for (size_t begin = 0, end = 0; begin < changes.rows; begin = end) {
    end = end_of_part(*changes.columns[0], begin);
    const auto columns = unpack_rows(*slice(changes.columns[0], begin, end - begin), types);
    std::vector<uint32_t> kept, deleted;
    for (uint32_t row = 0; row < end - begin; ++row) {
      (is_retraction(changes.change(begin + row)) ? deleted : kept).push_back(row);
    }
    if (!deleted.empty()) statements.push_back(make_statement(table, columns, deleted, true));
    if (!kept.empty()) statements.push_back(make_statement(table, columns, kept, false));
  }
  return statements;
}

void apply_statements(PgSession& session, std::span<const PgStatement> statements) {
  for (const bool deletes : {true, false}) {
    for (const PgStatement& statement : statements) {
      if (statement.deletes != deletes) continue;
      session.connection.run((deletes ? delete_sql : insert_sql)(session.table, statement),
                             statement.arrays);
    }
  }
}

// An array cannot hold arrays, so those go as text.
std::string pg_unnest(size_t field, const std::string& type) {
  return fmt::format("unnest(${}::{}[]) AS c{}", field + 1, type.ends_with(']') ? "text" : type,
                     field);
}

std::string pg_unnested(size_t field, const std::string& type) {
  return fmt::format("given.c{}::{}", field, type);
}

// The server's own cast to numeric keeps only 6 digits of a float4, and 15 of a float8.
std::string pg_unnested_for(const PgColumn& column, size_t field, const std::string& type) {
  const bool goes_as_text = type.starts_with("float") && column.scalar_name == "numeric";
  return pg_unnested(field, type) + (goes_as_text ? "::text" : "");
}

}  // namespace weir
