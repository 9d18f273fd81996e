#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/batch.h"
#include "data/bytes.h"

// A batch's columns as bytes, laid out as docs/state-format.md says. The reader supplies the types,
// and whoever stores or sends the bytes checks them.
namespace weir {

constexpr size_t kMostSerializedRows = 1 << 20;

// Writes chosen rows of one batch, each time as a batch. The batch must outlive it.
class BatchSerializer {
 public:
  explicit BatchSerializer(const Batch& batch);
  // Requires: no more rows than the most.
  void write(Rows rows, std::string& out) const;

 private:
  const Batch& batch_;
  // By column: its values have one length if they are strings, and are equal if they are not.
  std::vector<bool> is_uniform_;
};

void serialize_batch(const Batch& batch, std::string& out);
// Throws RunError for damaged bytes or another version.
Batch deserialize_batch(ByteReader& in, std::span<const Type> types);

// The same, after a text with a byte for each row's change, which is empty if all are inserts.
void serialize_with_changes(const Batch& batch, std::string& out);
Batch deserialize_with_changes(ByteReader& in, std::span<const Type> types);

}  // namespace weir
