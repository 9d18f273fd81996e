#include "connectors/kafka/batch_reader.h"

#include <algorithm>

namespace weir {
namespace {

constexpr size_t kRecordsPerCall = 128;
constexpr int kCodecBits = 0x07;
constexpr int kAppendTimeBit = 0x08;
constexpr int kTransactionBit = 0x10;
constexpr int kMarkerBit = 0x20;

// Wraps around, so that a damaged delta is no undefined behaviour.
int64_t plus(int64_t base, int64_t delta) {
  return static_cast<int64_t>(static_cast<uint64_t>(base) + static_cast<uint64_t>(delta));
}

bool is_abort_marker(std::string_view records) {
  WireReader in(records);
  in.varint();  // The length.
  in.raw(1);    // Attributes.
  in.varint();  // The time.
  in.varint();  // The offset.
  WireReader key(in.raw(in.varint()));
  key.number<int16_t>();  // Its version.
  return key.number<int16_t>() == 0;
}

void read_headers(WireReader in, std::string& out) {
  out.clear();
  for (int64_t count = in.varint(); count > 0; --count) {
    const std::string_view name = in.raw(in.varint());
    put_header(out, name, in.nullable(in.varint()));
  }
}

}  // namespace

struct BatchReader::Header {
  // From just after the batch's length to its records.
  explicit Header(WireReader& in) {
    in.number<int32_t>();  // The leader's epoch.
    if (in.number<int8_t>() != 2) throw FetchTrouble("an old format of records");
    in.number<int32_t>();  // The checksum.
    attributes = in.number<int16_t>();
    last_offset_delta = in.number<int32_t>();
    first_time = in.number<int64_t>();
    latest_time = in.number<int64_t>();
    producer = in.number<int64_t>();
    in.raw(sizeof(int16_t) + sizeof(int32_t));  // The producer's epoch and sequence.
    records = in.number<int32_t>();
    if (last_offset_delta < 0 || records < 0) WireReader::malformed();
  }

  int16_t attributes;
  int32_t last_offset_delta;
  Timestamp first_time;
  Timestamp latest_time;
  int64_t producer;
  int32_t records;
};

void BatchReader::open(const FetchedPartition& fetched, int64_t offset) {
  batches_ = WireReader(fetched.batches);
  aborted_ = fetched.aborted;
  std::ranges::sort(aborted_, std::greater(), &AbortedTransaction::first_offset);
  aborting_.clear();
  offset_ = end_offset_ = offset;
  records_left_ = 0;
}

[[gnu::always_inline]] inline void BatchReader::read_record(WireReader in, RecordView& record) {
  in.raw(1);  // Attributes.
  const int64_t time_delta = in.varint();
  record.timestamp = has_append_time_ ? base_time_ : plus(base_time_, time_delta);
  record.timestamp_type = has_append_time_ ? TimestampType::LogAppend : TimestampType::Create;
  record.offset = plus(base_offset_, in.varint());
  if (record.offset < base_offset_ || record.offset >= end_offset_) WireReader::malformed();
  record.key = in.nullable(in.varint());
  record.value = in.nullable(in.varint());
  if (!reads_headers_) return;
  std::string& headers = headers_[&record - views_.data()];
  read_headers(in, headers);
  record.headers = headers;
}

std::span<const RecordView> BatchReader::next() {
  views_.resize(kRecordsPerCall);
  if (reads_headers_) headers_.resize(kRecordsPerCall);
  size_t count = 0;
  while (count == 0 && (records_left_ > 0 || open_batch())) {
    // In locals, which no write through a pointer can change.
    WireReader records = records_;
    int64_t offset = offset_;
    const int32_t most = std::min<int32_t>(records_left_, kRecordsPerCall);
    for (int32_t i = 0; i < most; ++i) {
      RecordView& record = views_[count];
      read_record(WireReader(records.raw(records.varint())), record);
      if (record.offset < offset) continue;
      offset = record.offset + 1;
      ++count;
    }
    records_ = records;
    records_left_ -= most;
    offset_ = offset;
  }
  return std::span(views_).first(count);
}

// The last batch of a response may be cut short.
bool BatchReader::open_batch() {
  // Compaction may have removed the last records of the batch before.
  offset_ = std::max(offset_, end_offset_);
  if (batches_.rest().size() < sizeof(int64_t) + sizeof(int32_t)) return false;
  WireReader rest = batches_;
  base_offset_ = rest.number<int64_t>();
  const auto size = rest.number<int32_t>();
  if (size > std::ssize(rest.rest())) return false;
  WireReader batch(rest.raw(size));
  batches_ = rest;

  const Header header(batch);
  end_offset_ = plus(base_offset_, int64_t{header.last_offset_delta} + 1);
  if (base_offset_ < 0 || end_offset_ < 0) WireReader::malformed();
  if (is_hidden(header, batch.rest()) || header.records == 0) return true;
  records_ = WireReader(inflater_.inflate(header.attributes & kCodecBits, batch.rest()));
  records_left_ = header.records;
  has_append_time_ = (header.attributes & kAppendTimeBit) != 0;
  base_time_ = has_append_time_ ? header.latest_time : header.first_time;
  return true;
}

// A producer's records are aborted from the offset that the broker lists until its next marker.
bool BatchReader::is_hidden(const Header& header, std::string_view records) {
  for (; !aborted_.empty() && aborted_.back().first_offset < end_offset_; aborted_.pop_back())
    aborting_.push_back(aborted_.back().producer);
  if ((header.attributes & kMarkerBit) == 0) {
    return (header.attributes & kTransactionBit) != 0 &&
           std::ranges::find(aborting_, header.producer) != aborting_.end();
  }
  if (header.records > 0 &&
      is_abort_marker(inflater_.inflate(header.attributes & kCodecBits, records)))
    std::erase(aborting_, header.producer);
  return true;
}

}  // namespace weir
