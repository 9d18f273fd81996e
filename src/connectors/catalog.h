#pragma once

#include "connectors/connector.h"

namespace weir {

// The connectors that come with Weir.
const ConnectorCatalog& builtin_connectors();

// Each reads its own options, and throws SqlError for a wrong one.
std::unique_ptr<Connector> make_filesystem(const TableDefinition& table, OptionReader& options);
std::unique_ptr<Connector> make_kafka(const TableDefinition& table, OptionReader& options);
std::unique_ptr<Connector> make_upsert_kafka(const TableDefinition& table, OptionReader& options);
std::unique_ptr<Connector> make_jdbc(const TableDefinition& table, OptionReader& options);
std::unique_ptr<Connector> make_datagen(const TableDefinition& table, OptionReader& options);
std::unique_ptr<Connector> make_trades(const TableDefinition& table, OptionReader& options);
std::unique_ptr<Connector> make_nexmark(const TableDefinition& table, OptionReader& options);
std::unique_ptr<Connector> make_print(const TableDefinition& table, OptionReader& options);
std::unique_ptr<Connector> make_blackhole(const TableDefinition& table, OptionReader& options);
std::unique_ptr<Connector> make_stream(const TableDefinition& table, OptionReader& options);

// What a blackhole table writes to.
std::unique_ptr<Sink> make_discarding_sink();

}  // namespace weir
