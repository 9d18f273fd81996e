#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/message_format.h"
#include "runtime/source.h"

namespace weir {

enum class TimestampType : uint8_t { None, Create, LogAppend };

// A record in memory that is another's.
struct RecordView {
  int64_t offset = 0;
  Timestamp timestamp = -1;
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  std::string_view headers;  // As put_header() writes them, if they are needed.
  int32_t leader_epoch = -1;
  TimestampType timestamp_type = TimestampType::None;
};

// Its name, whether it has a value, and that.
void put_header(std::string& out, std::string_view name, std::optional<std::string_view> value);

// Tells a record from another that later has its offset, in a topic that was made again.
struct Fingerprint {
  int64_t offset = 0;
  uint64_t hash = 0;

  static Fingerprint of(const RecordView& record);
  bool operator==(const Fingerprint&) const = default;
};

// Where to go on reading a partition.
struct LogPosition {
  int64_t offset = 0;
  std::optional<Fingerprint> last_read;

  SplitPosition stored() const;
  // Throws RunError for damage.
  static LogPosition from(const SplitPosition& stored);
};

// The parts of records that are kept only for a query that reads them.
struct RecordNeeds {
  bool keys = false;
  bool headers = false;
  bool timestamp_types = false;
  bool leader_epochs = false;
};

// Consecutive records of one partition, by column. They take a fifth of the memory that the
// client's own messages do, and keep no response of the broker alive.
struct Records {
  std::vector<int64_t> offsets;
  std::vector<Timestamp> timestamps;  // -1 for none.
  Messages values;
  size_t null_values = 0;
  Messages keys;
  Messages headers;
  std::vector<uint8_t> timestamp_types;  // TimestampType.
  std::vector<int32_t> leader_epochs;    // -1 for none.
  int64_t fetched_ns = 0;                // Of the first, by the system's steady clock.
  LogPosition next;                      // May be past offsets that hold nothing to read.

  size_t size() const { return offsets.size(); }
  // About the memory that they take.
  size_t bytes() const {
    return values.text().size() + keys.text().size() + headers.text().size() + 32 * size();
  }
  Fingerprint fingerprint(size_t index) const;

  void reserve(size_t records, size_t value_bytes);
  void add(std::span<const RecordView> records, RecordNeeds needs);
  void append(const Records& later);
};

// Adds one of `from`, which may be null.
void copy_message(const Messages& from, size_t index, Messages& to);

}  // namespace weir
