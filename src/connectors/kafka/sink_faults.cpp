#include "connectors/kafka/sink_faults.h"

#include <algorithm>

namespace weir {
namespace {

struct Fault {
  rd_kafka_resp_err_t code;
  std::string_view hint;
  bool is_of_records = false;
};

constexpr std::string_view kTooLarge =
    "raise the topic's max.message.bytes; if it is only a batch of records that is too large, set "
    "'properties.batch.size' below that";
constexpr std::string_view kRejected =
    "the broker's log says why; a compacted topic needs 'key.format' and 'key.fields'";
constexpr std::string_view kTooOld = "this broker cannot do what the table's options ask of it";

constexpr Fault kLasting[] = {
    {RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
     "have the cluster's ACLs let this user Write the topic, and for exactly-once also Read it"},
    {RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED,
     "have the cluster's ACLs let this user Read the groups that start with "
     "'sink.transactional-id-prefix', which is 'weir' by default"},
    {RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
     "have the cluster's ACLs let this user Write the transactional ids that start with "
     "'sink.transactional-id-prefix', which is 'weir' by default"},
    {RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED,
     "have the cluster's ACLs let this user Write the topic, and before Kafka 2.8 also do "
     "IdempotentWrite"},
    {RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT,
     "lower 'properties.transaction.timeout.ms' to the brokers' transaction.max.timeout.ms"},
    {RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, kTooLarge, true},
    {RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE, kTooLarge, true},
    {RD_KAFKA_RESP_ERR__QUEUE_FULL, "raise 'properties.buffer.memory' above a record's size"},
    {RD_KAFKA_RESP_ERR_INVALID_RECORD, kRejected, true},
    {RD_KAFKA_RESP_ERR_INVALID_MSG, kRejected, true},
    {RD_KAFKA_RESP_ERR_POLICY_VIOLATION, kRejected, true},
    {RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP,
     "write times within the topic's message.timestamp.before.max.ms and "
     "message.timestamp.after.max.ms of the present, or raise those",
     true},
    {RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION, "name a topic that clients may write", true},
    {RD_KAFKA_RESP_ERR_INVALID_REQUIRED_ACKS, "set 'properties.acks' to 'all', '1' or '0'"},
    {RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE, kTooOld},
    {RD_KAFKA_RESP_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT, kTooOld},
    {RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION, kTooOld},
    {RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE, kTooOld},
};

const Fault* find_lasting(rd_kafka_resp_err_t code) {
  const Fault* found = std::ranges::find(kLasting, code, &Fault::code);
  return found == std::end(kLasting) ? nullptr : found;
}

}  // namespace

bool is_lasting(rd_kafka_resp_err_t code) { return find_lasting(code) != nullptr; }

bool refuses_records(rd_kafka_resp_err_t code) {
  return is_lasting(code) && find_lasting(code)->is_of_records;
}

std::string producer_hint(rd_kafka_resp_err_t code, bool is_transactional) {
  if (const Fault* fault = find_lasting(code)) return std::string(fault->hint);
  if (is_transactional) {
    return "the output is sent again in a new transaction; if every one times out, raise "
           "'properties.transaction.timeout.ms'";
  }
  if (code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) {
    return "without 'properties.delivery.timeout.ms', a sink waits as long as it takes";
  }
  return "run again; with --state, the job goes on from its last checkpoint";
}

}  // namespace weir
