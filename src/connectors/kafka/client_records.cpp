#include "connectors/kafka/client_records.h"

namespace weir {
namespace {

static_assert(static_cast<int>(TimestampType::Create) == RD_KAFKA_TIMESTAMP_CREATE_TIME &&
              static_cast<int>(TimestampType::LogAppend) == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME);

std::optional<std::string_view> nullable(const void* data, size_t size) {
  if (!data) return std::nullopt;
  return std::string_view(static_cast<const char*>(data), size);
}

std::string_view write_headers(const rd_kafka_message_t& message, std::string& out) {
  out.clear();
  rd_kafka_headers_t* headers = nullptr;
  rd_kafka_message_headers(&message, &headers);
  const char* name = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  for (size_t i = 0; headers && !rd_kafka_header_get_all(headers, i, &name, &value, &size); ++i)
    put_header(out, name, nullable(value, size));
  return out;
}

}  // namespace

RecordView view_of(const rd_kafka_message_t& message, std::string* headers) {
  rd_kafka_timestamp_type_t type{};
  RecordView record{.offset = message.offset,
                    .timestamp = rd_kafka_message_timestamp(&message, &type),
                    .key = nullable(message.key, message.key_len),
                    .value = nullable(message.payload, message.len)};
  record.timestamp_type = static_cast<TimestampType>(type);
  if (headers) record.headers = write_headers(message, *headers);
#if RD_KAFKA_VERSION >= 0x020100ff
  record.leader_epoch = rd_kafka_message_leader_epoch(&message);
#endif
  return record;
}

}  // namespace weir
