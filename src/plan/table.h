#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/options.h"
#include "data/type.h"

namespace weir {

// A column whose values come from, or go to, the connector. Computed columns are not among them.
struct StoredColumn {
  std::string name;
  Type type;  // For metadata, the connector's type; the planner casts it to the declared one.
  bool not_null = false;
  std::optional<std::string> metadata_key;  // Absent for a field of the record itself.
  Span span;
  bool is_virtual = false;  // Metadata that is never written.
};

// What a connector is told of a CREATE TABLE.
struct TableDefinition {
  std::string name;
  Span span;  // Of the name.
  // The fields of the record in declared order, and after them the metadata columns.
  std::vector<StoredColumn> columns;
  std::vector<Option> options;
  std::vector<size_t> primary_key;        // Indices into the columns; empty if there is none.
  std::vector<size_t> partition_columns;  // The same, for PARTITIONED BY.

  // The columns that are not metadata.
  Schema record_schema() const {
    Schema schema;
    for (const StoredColumn& column : columns) {
      if (!column.metadata_key) schema.push_back({column.name, column.type});
    }
    return schema;
  }

  // The columns that a sink is given: those of the record, and the metadata that is not virtual.
  Schema written_schema() const {
    Schema schema;
    for (const StoredColumn& column : columns) {
      if (!column.is_virtual) schema.push_back({column.name, column.type});
    }
    return schema;
  }
};

// A table's connector, as far as planning needs to know it. Immutable.
class TableProvider {
 public:
  virtual ~TableProvider() = default;

  // The connector's name, as in 'connector' = 'filesystem'.
  virtual std::string_view kind() const = 0;
  virtual bool is_readable() const = 0;
  virtual bool is_writable() const = 0;
  // Whether reading it may give retractions, and whether they can be written to it.
  virtual bool updates() const { return false; }
  virtual bool takes_updates() const { return false; }
  // Whether its changes go by the primary key: +I and +U set a key's row, and -D removes it.
  //
  // What is read has no -U, and of a -D only the key. What is written has no -U either, and all the
  // changes of a key reach the same writer, in an order that leaves the right row.
  virtual bool reads_upserts() const { return false; }
  virtual bool writes_upserts() const { return false; }
  virtual bool can_be_looked_up() const { return false; }
  virtual bool can_be_partitioned() const { return false; }
  // Whether reading it may go on for ever.
  virtual bool is_endless() const { return false; }
  // Whether a new reader starts at the present, so that it can as well join another.
  virtual bool is_live() const { return false; }
  // The metadata keys that can be read, with their types.
  virtual Schema metadata() const { return {}; }
  virtual Schema writable_metadata() const { return {}; }
};

// Finds the connector that a definition's options name.
class ConnectorCatalog {
 public:
  virtual ~ConnectorCatalog() = default;

  // Checks every option and throws SqlError for a wrong one. Does no I/O, and does not look at
  // metadata columns, whose types are settled from the result.
  virtual std::shared_ptr<const TableProvider> provide(const TableDefinition& table) const = 0;
};

struct Table {
  TableDefinition definition;
  std::shared_ptr<const TableProvider> provider;
};

}  // namespace weir
