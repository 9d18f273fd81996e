#pragma once

#include <vector>

#include "connectors/file/path_pattern.h"
#include "formats/infer/table_guess.h"

namespace weir {

struct Samples {
  std::vector<FileSample> files;
  bool is_whole = true;  // They hold every byte of every file.
};

// Reads a bounded part of what the pattern names: files from all over its list, and pieces from all
// over each one that needs no unpacking. Throws SqlError, and RunError with no place.
//
// What is read of a pipe is lost to others, so one is refused unless it `may_consume`.
Samples sample_files(const PathPattern& pattern, Storage& storage, bool may_consume);

}  // namespace weir
