#include "connectors/kafka/records.h"

#include "base/clock.h"
#include "base/hash.h"
#include "data/bytes.h"

namespace weir {
namespace {

constexpr uint8_t kMarkVersion = 1;

uint64_t hash_of(std::string_view value, Timestamp time) { return stable_hash(value) ^ mix(time); }

void add_message(std::optional<std::string_view> message, Messages& out) {
  if (message) {
    out.add(*message);
  } else {
    out.add_null();
  }
}

template <typename T>
void append_all(const std::vector<T>& from, std::vector<T>& to) {
  to.insert(to.end(), from.begin(), from.end());
}

void append_all(const Messages& from, Messages& to) {
  for (size_t i = 0; i < from.size(); ++i) copy_message(from, i, to);
}

}  // namespace

void put_header(std::string& out, std::string_view name, std::optional<std::string_view> value) {
  put_text(out, name);
  put_number(out, value.has_value());
  put_text(out, value.value_or(""));
}

Fingerprint Fingerprint::of(const RecordView& record) {
  return {record.offset, hash_of(record.value.value_or(""), record.timestamp)};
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

void Records::reserve(size_t records, size_t value_bytes) {
  offsets.reserve(records);
  timestamps.reserve(records);
  values.reserve(records, value_bytes);
}

void Records::add(std::span<const RecordView> records, RecordNeeds needs) {
  if (offsets.empty()) fetched_ns = SystemClock().steady_ns();
  for (const RecordView& record : records) {
    offsets.push_back(record.offset);
    timestamps.push_back(record.timestamp);
    add_message(record.value, values);
    null_values += record.value ? 0 : 1;
    if (needs.keys) add_message(record.key, keys);
    if (needs.headers) headers.add(record.headers);
    if (needs.timestamp_types)
      timestamp_types.push_back(static_cast<uint8_t>(record.timestamp_type));
    if (needs.leader_epochs) leader_epochs.push_back(record.leader_epoch);
  }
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
