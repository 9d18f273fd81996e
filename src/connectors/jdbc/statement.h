#pragma once

#include <string>
#include <vector>

#include "connectors/jdbc/database.h"
#include "data/batch.h"

namespace weir {

// Some rows for one INSERT or DELETE, as an array for each column. It says all that is needed to
// write them, so a checkpoint's statements still run after the script's columns have changed.
struct PgStatement {
  struct Field {
    std::string name;  // As declared.
    std::string type;  // From pg_type_of().
    bool is_key = false;

    bool operator==(const Field&) const = default;
  };

  bool deletes = false;
  std::vector<Field> fields;
  std::vector<std::string> arrays;

  std::string save() const;
  // Throws RunError for damage or another version.
  static PgStatement load(std::string_view bytes);

  bool operator==(const PgStatement&) const = default;
};

// The statements that apply what a ChangeBuffer gave. Throws RunError for a value that PostgreSQL
// cannot hold.
std::vector<PgStatement> make_statements(const TableDefinition& table, const Batch& changes);

// Runs those that delete first, which frees their values in other unique indexes.
// Requires: no key is in them twice.
void apply_statements(PgSession& session, std::span<const PgStatement> statements);

// "unnest($2::int8[]) AS c1" for the array of field 1, and the SQL for its value after that.
std::string pg_unnest(size_t field, const std::string& type);
std::string pg_unnested(size_t field, const std::string& type);
// The same, ready to be cast to the column's type.
std::string pg_unnested_for(const PgColumn& column, size_t field, const std::string& type);

}  // namespace weir
