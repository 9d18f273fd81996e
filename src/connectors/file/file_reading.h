#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/file/file_remarks.h"
#include "connectors/file/partitioning.h"
#include "connectors/file/unpack.h"

namespace weir {

// How to read each file of a table.
class FileReading {
 public:
  FileReading(std::shared_ptr<const Format> format, Unpacking unpacking,
              std::shared_ptr<const Partitioning> partitioning, const ReadRequest& request);

  // For each wanted column: null if it is decoded, and otherwise one row with the value that it has
  // in all of this file. Throws RunError, with no place.
  std::vector<ColumnPtr> constants_of(const FileInfo& file) const;

  std::shared_ptr<const Format> format;
  Unpacking unpacking;
  std::vector<size_t> fields;  // The wanted ones, as the format counts them.
  const SourceContext& context;
  size_t chunk_bytes;
  std::unique_ptr<FileRemarks> remarks;  // Only for the source's task.

 private:
  std::shared_ptr<const Partitioning> partitioning_;
  const TableDefinition& table_;
  std::vector<size_t> columns_;
};

// The metadata columns that a file has.
Schema file_metadata();

}  // namespace weir
