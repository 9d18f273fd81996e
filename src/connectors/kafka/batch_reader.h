#pragma once

#include <span>
#include <vector>

#include "connectors/kafka/batch_inflater.h"
#include "connectors/kafka/fetch_messages.h"
#include "connectors/kafka/records.h"
#include "connectors/kafka/wire.h"

namespace weir {

// Walks the record batches of a response in place, and leaves out what a consumer must not see:
// markers, aborted records, and those before the offset that was asked for.
class BatchReader {
 public:
  explicit BatchReader(bool reads_headers) : reads_headers_(reads_headers) {}

  // `fetched` must outlive the reading.
  void open(const FetchedPartition& fetched, int64_t offset);
  // The next few records, which last until the next call. None are left if it is empty. Throws
  // FetchTrouble for damage, and for the formats of Kafka before 0.11.
  std::span<const RecordView> next();
  // Where to fetch next, once none are left.
  int64_t offset() const { return offset_; }

 private:
  struct Header;

  bool open_batch();
  bool is_hidden(const Header& header, std::string_view records);
  void read_record(WireReader in, RecordView& record);

  const bool reads_headers_;
  BatchInflater inflater_;
  WireReader batches_{{}};
  std::vector<AbortedTransaction> aborted_;  // Those yet to begin, the earliest last.
  std::vector<int64_t> aborting_;            // Producers.
  int64_t offset_ = 0;

  // Of the batch that is open.
  WireReader records_{{}};
  int32_t records_left_ = 0;
  int64_t base_offset_ = 0;
  int64_t end_offset_ = 0;
  Timestamp base_time_ = 0;
  bool has_append_time_ = false;

  std::vector<RecordView> views_;
  std::vector<std::string> headers_;  // By view.
};

}  // namespace weir
