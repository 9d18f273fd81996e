#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/jdbc/connection.h"
#include "connectors/jdbc/settings.h"

namespace weir {

// A column as the server has it. Names and types are ready to be put in SQL.
struct PgColumn {
  std::string name;
  std::string sql;
  std::string full_type;  // As declared: "character varying(10)".
  // Under any domain, and with no length, since a cast to a length cuts text short in silence.
  std::string type;
  // Of the value, or of an array's elements: pg_type's name and category.
  std::string scalar_name;
  char category = 0;
  bool is_array = false;
  bool is_not_null = false;
  bool has_default = false;
  bool is_generated = false;
  bool is_always_identity = false;
};

// What the server knows of the table that 'table-name' means. Whatever does not agree with the
// script is thrown as a SqlError.
class PgTable {
 public:
  PgTable(PgConnection& connection, const JdbcSettings& settings);

  // Quoted, and the first with its schema.
  const std::string& sql() const { return sql_; }
  const std::string& schema_sql() const { return schema_sql_; }

  // The column that has a declared one's name: as written or, failing that, in lower case.
  const PgColumn& column(std::string_view name, const Span& span = {}) const;
  const PgColumn& column(size_t stored) const;

  // Both take indices into the stored columns.
  void check_readable(std::span<const size_t> columns) const;
  void check_writable() const;

  // Columns that tell every row from all others, or none if there is no such index.
  std::vector<const PgColumn*> identifying_columns() const;

 private:
  struct Key {
    std::vector<size_t> columns;
    bool is_immediate;
  };

  std::string find(PgConnection& connection);
  void read_columns(PgConnection& connection, const std::string& oid);
  void read_keys(PgConnection& connection, const std::string& oid);
  void check_type(size_t stored, bool is_written) const;
  void check_primary_key() const;

  const JdbcSettings& settings_;
  std::string sql_;
  std::string schema_sql_;
  bool is_view_ = false;
  bool has_triggers_ = false;
  bool takes_rows_ = false;
  bool has_heirs_ = false;  // Their rows are read with its own, but are not in its indexes.
  std::vector<PgColumn> columns_;
  std::vector<Key> keys_;  // The primary key first.
};

}  // namespace weir
