#pragma once

#include <string>
#include <string_view>

#include "connectors/file/path_pattern.h"

namespace weir {

struct PartFile {
  std::string partition;  // Its folder below the sink's; empty for that one itself.
  std::string name;
  uint64_t size = 0;
  bool is_complete = false;
};

// A sink's folder. A file is staged at its top, under a hidden name that says who owns it, and is
// published by renaming it into its partition. So recovery has one folder to search.
//
// No file stays open between calls. Any thread may make them; they block, and throw RunError.
class PartFolder {
 public:
  PartFolder(Storage& storage, PathPattern pattern, uint64_t owner, int64_t generation = 0);
  PartFolder owned_by(uint64_t owner, int64_t generation) const {
    return {storage_, pattern_, owner, generation};
  }

  // Makes the folder. Throws SqlError if it cannot be written.
  void prepare() const;
  std::string shown(const PartFile& file) const { return pattern_.shown(path_of(file)); }

  void create(const PartFile& file) const;
  void append(const PartFile& file, std::string_view bytes) const;
  void truncate(const PartFile& file) const;
  // Stages `copy` with the first bytes of a file that `source` has staged.
  void copy(const PartFolder& source, const PartFile& original, const PartFile& copy) const;
  // Also makes its partition, so that what may fail does so before a checkpoint relies on it.
  void sync(const PartFile& file) const;
  // Makes durable the names in a partition.
  void sync_names(const std::string& partition = {}) const;
  // Requires: it is synced.
  void publish(const PartFile& file) const;
  // Removes all that this owner has staged or, if it has generations, the earlier ones have.
  void discard_staged() const;

  // Nothing if it is not staged.
  std::optional<uint64_t> staged_size(const PartFile& file) const;
  bool is_published(const PartFile& file) const;

 private:
  std::string path_of(const std::string& partition) const;
  std::string path_of(const PartFile& file) const;
  std::string staged_path_of(const PartFile& file) const;

  Storage& storage_;
  PathPattern pattern_;
  int64_t generation_;
  std::string owner_suffix_;
  std::string staged_suffix_;
};

}  // namespace weir
