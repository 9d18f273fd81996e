#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "connectors/connector.h"
#include "connectors/file/part_folder.h"

namespace weir {

// What one writer has staged at a barrier.
struct PreparedParts {
  int64_t last_stamp = 0;  // That in its newest name.
  std::string footer;      // What the files that are not complete still lack.
  std::vector<PartFile> files;

  std::string to_bytes() const;
  static PreparedParts from_bytes(std::string_view bytes);
};

// Publishes the complete files that a checkpoint lists. Recovery publishes the others too, cut to
// the length that they had then.
class PartCommitter final : public Committer {
 public:
  PartCommitter(const PathPattern& pattern, const CommitRequest& request);

  void recover(const Saved* saved) override;
  void commit(int64_t checkpoint, const StateImage& prepared) override;
  void tidy() override { folder_.discard_staged(); }

  // Later names must have a higher one, even if the clock has gone back.
  int64_t recovered_stamp() const { return recovered_stamp_; }

 private:
  // Returns false if the file is neither staged nor published.
  bool recover_file(const Saved& saved, const PartFile& file, const std::string& footer) const;
  void complete(const PartFile& file, const std::string& footer) const;

  PartFolder folder_;
  uint64_t lineage_;
  const RunEnvironment& environment_;
  Meter& meter_;
  std::atomic<int64_t> recovered_stamp_ = 0;
};

}  // namespace weir
