#pragma once

#include <string>

#include "connectors/stream/stream_log.h"
#include "plan/table.h"
#include "state/snapshot.h"

namespace weir {

// Which stream the table stands for: its name and its columns. Empty for another connector's.
std::string stream_of(const Table& table);

// What a checkpoint holds of the sink that writes it.
StreamLog::Tail saved_tail(const StateImage& image, const TableDefinition& table);
uint64_t saved_end(const StateImage& image);

}  // namespace weir
