#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <librdkafka/rdkafka.h>

#include "connectors/kafka/broker_address.h"
#include "connectors/kafka/kafka_table.h"
#include "runtime/meter.h"

namespace weir {

template <auto Destroy>
struct Destroying {
  void operator()(auto* object) const { Destroy(object); }
};
// One of librdkafka's objects: Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>.
template <typename T, auto Destroy>
using Owned = std::unique_ptr<T, Destroying<Destroy>>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

class ThreadMeter;

// One librdkafka consumer or producer, with a table's properties. Any thread may use it.
class KafkaClient {
 public:
  struct Setup {
    rd_kafka_type_t role = RD_KAFKA_CONSUMER;
    ClientSettings defaults;  // The table's properties come before these,
    ClientSettings fixed;     // and these before the table's.
    // To set callbacks. The opaque pointer and the log and error callbacks are taken.
    std::function<void(rd_kafka_conf_t*)> configure;
    // Shows the log that 'properties.debug' asks for. Called on the client's threads.
    std::function<void(const std::string&)> warn;
    Meter* meter = nullptr;  // Pays for the client's threads.
  };

  // Reads the key stores, and connects only when it is first used. Throws SqlError.
  KafkaClient(std::shared_ptr<const KafkaTable> table, const Setup& setup);
  KafkaClient(const KafkaClient&) = delete;
  // Drops whatever is not sent. Requires: all queues, messages and events have been destroyed.
  ~KafkaClient();

  rd_kafka_t* handle() const { return handle_; }
  // The value that is in effect; empty if there is none.
  std::string setting(const std::string& name) const;
  // Valid as long as the client.
  rd_kafka_topic_t* topic(const std::string& name);

  // Serves the client's callbacks, waiting up to `timeout_ms` for the first, and updates the meter.
  // Throws RunError once a login or a TLS handshake was refused. Call it a few times a second.
  void poll(int timeout_ms = 0);
  // Why no broker could be reached, if that was so since the last call.
  std::optional<RunError> take_connection_fault();

  // Unless `code` is no error, polls, and then throws Unavailable if a later try may succeed and
  // otherwise RunError. `doing` follows "cannot": "read topic 'trades'".
  void check(rd_kafka_resp_err_t code, std::string_view doing);

  // These ask a broker, block for a few seconds at most, and throw as check() does. A producer's
  // question makes the topic, if the brokers allow that.
  std::optional<int32_t> partition_count(const TopicName& topic);  // Nothing if it does not exist.
  std::map<std::string, int32_t> partition_counts();               // Of all topics.
  std::map<int32_t, BrokerAddress> leaders(const TopicName& topic);  // Of those that have one.

  // These two require a 'group.id'. The first blocks, and fills in the group's offsets.
  rd_kafka_resp_err_t read_group_offsets(const PartitionList& partitions);
  // Whether a broker has refused to name the group's coordinator, for lack of a right, since the
  // last call. Requests to the coordinator then only time out.
  bool take_group_refusal();

  // For one request. It grows while requests time out, so that a slow link gets its answers: to a
  // few seconds, or to the table's 'socket.timeout.ms'.
  int timeout_ms() const;

 private:
  using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;

  Metadata fetch_metadata(rd_kafka_topic_t* topic);
  void note_error(rd_kafka_resp_err_t code, const char* reason);

  std::shared_ptr<const KafkaTable> table_;
  std::function<void(const std::string&)> warn_;
  std::unique_ptr<ThreadMeter> threads_;
  rd_kafka_t* handle_ = nullptr;

  mutable std::mutex mutex_;
  std::map<std::string, Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>> topics_;
  std::optional<RunError> refusal_;
  std::optional<RunError> connection_fault_;
  int timeout_ms_;
  bool was_answered_ = false;  // So its address and protocol are right.
};

// The client's own words, fit for a message: "Broker: Not leader" gives "not leader".
std::string plain_reason(std::string_view reason);
std::string describe(rd_kafka_resp_err_t code);

// Whether a request that failed so may succeed later.
bool is_passing(rd_kafka_resp_err_t code);

}  // namespace weir
