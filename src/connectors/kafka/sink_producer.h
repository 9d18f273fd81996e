#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "connectors/kafka/client.h"
#include "connectors/kafka/sink_context.h"
#include "connectors/kafka/sink_records.h"

namespace weir {

// Sends packed records in order, and waits out the times when Kafka is away. Used by one thread at
// a time, which it blocks.
//
// A failure is a RunError. In a transaction it is Unavailable, if a new one may succeed.
class SinkProducer {
 public:
  // `topic` is for records that name none. Throws SqlError.
  SinkProducer(SinkContext context, TopicName topic, const std::string& transactional_id = {});

  // Waits for that topic, which brokers may make when they are asked for it.
  void require_topic() { route_to(topic_); }
  // Returns when the client has them all. It has room for only so many that are not acknowledged.
  void send(std::string_view pack);
  // Each waits until all are acknowledged. The first does not hurry them, and gives way.
  void await(const std::function<bool()>& has_better_to_do);
  void flush();
  // From any thread. Has await() ask its question now.
  void interrupt() { rd_kafka_queue_yield(events_.get()); }

  // Repeats one of librdkafka's transactional calls until it has a result.
  using Call = std::function<rd_kafka_error_t*(rd_kafka_t*, int timeout_ms)>;
  void transact(std::string_view doing, const Call& call);
  // The same for a call that outlasts its time-out while no broker is up. It gets a thread, which
  // may be left behind, so it must own all that it uses.
  void transact_apart(std::string_view doing, const Call& call);
  // Tries briefly to abort the open transaction, which holds up readers until it times out.
  void abandon();

 private:
  struct Route {
    rd_kafka_topic_t* topic = nullptr;
    int32_t partitions = 0;
    int64_t counted_at_ns = 0;
    uint64_t turn = 0;
  };
  // It refers to nothing of the job's, which it may outlive.
  struct Connection {
    Connection(const SinkContext& context, const std::string& transactional_id);

    Meter meter;
    KafkaClient client;
  };
  struct Failure {
    rd_kafka_resp_err_t code;
    std::string topic;
  };

  TopicName topic_of(const OutgoingRecord& record) const;
  Route& route_to(const TopicName& topic);
  int32_t count_partitions(const TopicName& topic);
  int32_t partition_of(const OutgoingRecord& record, size_t writer, Route& route) const;
  rd_kafka_resp_err_t produce(const OutgoingRecord& record, const Route& route, int32_t partition);
  void note_delivery(const rd_kafka_message_t& message);
  void watch(int timeout_ms);
  Unavailable silence(std::string fallback);
  int64_t note_stall(const Unavailable& cause);
  void note_progress();
  [[noreturn]] void fail_to_write(const Failure& failure);
  [[noreturn]] void fail(rd_kafka_resp_err_t code, std::string_view doing, std::string_view reason);

  SinkContext context_;
  TopicName topic_;
  bool is_transactional_;
  int64_t patience_ns_;  // Before a wait for acknowledgements counts as an outage.
  std::map<std::string, Route> routes_;
  size_t unacknowledged_ = 0;
  bool has_news_ = false;
  int64_t waiting_since_ns_ = 0;
  bool is_stalled_ = false;
  std::optional<RunError> connection_fault_;
  std::optional<Failure> failure_;

  std::shared_ptr<Connection> connection_;
  KafkaClient& client_;
  int64_t charged_ns_ = 0;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> events_;
};

}  // namespace weir
