#include "connectors/kafka/records.h"

#include <librdkafka/rdkafka.h>

#include "base/clock.h"
#include "base/hash.h"
#include "data/bytes.h"

namespace weir {
namespace {

constexpr uint8_t kMarkVersion = 1;

std::string_view text_at(const void* data, size_t size) {
  return {static_cast<const char*>(data), size};
}

uint64_t hash_of(std::string_view value, Timestamp time) { return stable_hash(value) ^ mix(time); }

void add_message(const void* data, size_t size, Messages& out) {
  if (data) {
    out.add(text_at(data, size));
  } else {
    out.add_null();
  }
}

void add_headers(const rd_kafka_message_t& message, Messages& out) {
  rd_kafka_headers_t* headers = nullptr;
  rd_kafka_message_headers(&message, &headers);
  const char* name = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  for (size_t i = 0; headers && !rd_kafka_header_get_all(headers, i, &name, &value, &size); ++i) {
    put_text(out.open_message(), name);
    put_number(out.open_message(), value != nullptr);
    put_text(out.open_message(), text_at(value, value ? size : 0));
  }
  out.end_message();
}

int32_t leader_epoch_of([[maybe_unused]] const rd_kafka_message_t& message) {
#if RD_KAFKA_VERSION >= 0x020100ff
  return rd_kafka_message_leader_epoch(&message);
#else
  return -1;
#endif
}

template <typename T>
void append_all(const std::vector<T>& from, std::vector<T>& to) {
  to.insert(to.end(), from.begin(), from.end());
}

void append_all(const Messages& from, Messages& to) {
  for (size_t i = 0; i < from.size(); ++i) copy_message(from, i, to);
}

}  // namespace

Fingerprint Fingerprint::of(const rd_kafka_message_t& message) {
  return {message.offset, hash_of(text_at(message.payload, message.len),
                                  rd_kafka_message_timestamp(&message, nullptr))};
}

SplitPosition LogPosition::stored() const {
  SplitPosition position{.offset = static_cast<uint64_t>(offset)};
  if (!last_read) return position;
  position.mark += kMarkVersion;
  put_number(position.mark, offset - last_read->offset);
  put_number(position.mark, static_cast<int64_t>(last_read->hash));
  return position;
}

LogPosition LogPosition::from(const SplitPosition& stored) {
  LogPosition position{.offset = static_cast<int64_t>(stored.offset)};
  if (stored.mark.empty()) return position;
  ByteReader in(stored.mark);
  in.expect_version(kMarkVersion);
  position.last_read =
      Fingerprint{position.offset - in.number(), static_cast<uint64_t>(in.number())};
  return position;
}

Fingerprint Records::fingerprint(size_t index) const {
  return {offsets[index], hash_of(values[index], timestamps[index])};
}

void Records::add(const rd_kafka_message_t& message, RecordNeeds needs) {
  if (offsets.empty()) fetched_ns = SystemClock().steady_ns();
  rd_kafka_timestamp_type_t timestamp_type{};
  offsets.push_back(message.offset);
  timestamps.push_back(rd_kafka_message_timestamp(&message, &timestamp_type));
  add_message(message.payload, message.len, values);
  null_values += message.payload ? 0 : 1;
  if (needs.keys) add_message(message.key, message.key_len, keys);
  if (needs.headers) add_headers(message, headers);
  if (needs.timestamp_types) timestamp_types.push_back(timestamp_type);
  if (needs.leader_epochs) leader_epochs.push_back(leader_epoch_of(message));
}

void Records::append(const Records& later) {
  if (offsets.empty()) fetched_ns = later.fetched_ns;
  append_all(later.offsets, offsets);
  append_all(later.timestamps, timestamps);
  append_all(later.values, values);
  null_values += later.null_values;
  append_all(later.keys, keys);
  append_all(later.headers, headers);
  append_all(later.timestamp_types, timestamp_types);
  append_all(later.leader_epochs, leader_epochs);
  next = later.next;
}

void copy_message(const Messages& from, size_t index, Messages& to) {
  if (from.is_null(index)) {
    to.add_null();
  } else {
    to.add(from[index]);
  }
}

}  // namespace weir
