#pragma once

#include <memory>
#include <string>

#include "connectors/file/path_pattern.h"
#include "connectors/text_sink.h"

namespace weir {

struct RollingPolicy {
  explicit RollingPolicy(OptionReader& options);

  uint64_t file_bytes;
  int64_t rollover_ms;
  int64_t inactivity_ms;
  bool spans_checkpoints;  // Otherwise a file also ends at each.
};

struct PartFiles {
  PathPattern folder;
  RollingPolicy rolling;
  std::string extension;
  std::string header;  // What each file starts and ends with.
  std::string footer;
};

// Writes files whose names sort in the order in which they were begun. Each is hidden until it is
// complete and on disk and, if there are checkpoints, until one holds it.
// Throws SqlError if the folder cannot be written.
std::unique_ptr<Destination> make_part_files(PartFiles parts, const WriteRequest& request);

}  // namespace weir
