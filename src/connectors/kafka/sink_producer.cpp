#include "connectors/kafka/sink_producer.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <future>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "connectors/kafka/sink_faults.h"
#include "connectors/kafka/sink_transactions.h"

namespace weir {
namespace {

constexpr int kPollMs = 100;
constexpr int kSilenceMs = 1'000;
constexpr int kApartTimeoutMs = 30'000;
constexpr int64_t kTopicCreationNs = 5'000 * kNanosPerMilli;
constexpr int64_t kRecountNs = 5 * kMillisPerMinute * kNanosPerMilli;

using ClientError = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;

char* bytes_of(const std::optional<std::string_view>& text) {
  return text ? const_cast<char*>(text->data()) : nullptr;
}

KafkaClient::Setup make_setup(const SinkContext& context, const std::string& transactional_id,
                              Meter& meter,
                              void (*on_delivery)(rd_kafka_t*, const rd_kafka_message_t*, void*)) {
  const bool is_transactional = !transactional_id.empty();
  KafkaClient::Setup setup{
      .role = RD_KAFKA_PRODUCER,
      .defaults = producer_defaults(*context.table, is_transactional),
      .fixed = producer_requirements(*context.table, is_transactional),
      .configure = [=](rd_kafka_conf_t* conf) { rd_kafka_conf_set_dr_msg_cb(conf, on_delivery); },
      .warn = context.environment.warn,
      .meter = &meter};
  if (is_transactional) setup.fixed["transactional.id"] = transactional_id;
  return setup;
}

}  // namespace

SinkProducer::Connection::Connection(const SinkContext& context,
                                     const std::string& transactional_id)
    : client(context.table,
             make_setup(context, transactional_id, meter,
                        [](rd_kafka_t*, const rd_kafka_message_t* message, void*) {
                          static_cast<SinkProducer*>(message->_private)->note_delivery(*message);
                        })) {}

SinkProducer::SinkProducer(SinkContext context, TopicName topic,
                           const std::string& transactional_id)
    : context_(std::move(context)),
      topic_(std::move(topic)),
      is_transactional_(!transactional_id.empty()),
      patience_ns_((kSilenceMs + context_.table->properties.number("linger.ms").value_or(0)) *
                   kNanosPerMilli),
      connection_(std::make_shared<Connection>(context_, transactional_id)),
      client_(connection_->client),
      events_(rd_kafka_queue_get_main(client_.handle())) {}

TopicName SinkProducer::topic_of(const OutgoingRecord& record) const {
  if (record.topic.empty()) return topic_;
  return {std::string(record.topic), std::string(record.topic)};
}

SinkProducer::Route& SinkProducer::route_to(const TopicName& topic) {
  Route& route = routes_[topic.name];
  const int64_t now_ns = context_.clock.steady_ns();
  // The client keeps its own count, for the default partitioner.
  const bool is_stale =
      context_.partitioner != Partitioner::Default && now_ns - route.counted_at_ns > kRecountNs;
  if (!route.topic || is_stale) {
    route.partitions = count_partitions(topic);
    route.counted_at_ns = now_ns;
    route.topic = client_.topic(topic.name);
  }
  return route;
}

int32_t SinkProducer::count_partitions(const TopicName& topic) {
  std::optional<int64_t> missed_at_ns;
  while (true) {
    std::optional<int32_t> count;
    try {
      count = client_.partition_count(topic);
    } catch (const Unavailable& cause) {
      missed_at_ns.reset();
      context_.outage->pause(note_stall(cause));
      continue;
    }
    note_progress();
    if (count > 0) return *count;
    const int64_t now_ns = context_.clock.steady_ns();
    if (!missed_at_ns) missed_at_ns = now_ns;
    if (now_ns - *missed_at_ns > kTopicCreationNs) {
      throw RunError(
          fmt::format("{} has no topic {}", context_.table->server(), quote(topic.shown)),
          "create it, or correct its name", {}, context_.table->topic_option.value_span);
    }
    context_.outage->pause(kPollMs);
  }
}

int32_t SinkProducer::partition_of(const OutgoingRecord& record, size_t writer,
                                   Route& route) const {
  if (context_.partitioner == Partitioner::Fixed) {
    return static_cast<int32_t>(writer % route.partitions);
  }
  if (context_.partitioner == Partitioner::RoundRobin && !record.key) {
    return static_cast<int32_t>((writer + route.turn++) % route.partitions);
  }
  return RD_KAFKA_PARTITION_UA;
}

void SinkProducer::send(std::string_view pack) {
  RecordUnpacker records(pack);
  Route* route = nullptr;
  std::string_view routed_topic;
  if (unacknowledged_ == 0) has_news_ = true;
  for (OutgoingRecord record; records.next(record);) {
    if (!route || record.topic != routed_topic) {
      route = &route_to(topic_of(record));
      routed_topic = record.topic;
    }
    const int32_t partition = partition_of(record, records.writer(), *route);
    while (const rd_kafka_resp_err_t code = produce(record, *route, partition)) {
      const bool is_full = code == RD_KAFKA_RESP_ERR__QUEUE_FULL && unacknowledged_ > 0;
      watch(is_full ? kPollMs : 0);
      if (!is_full) fail_to_write({code, topic_of(record).name});
    }
    ++unacknowledged_;
  }
  watch(0);
}

rd_kafka_resp_err_t SinkProducer::produce(const OutgoingRecord& record, const Route& route,
                                          int32_t partition) {
  Owned<rd_kafka_headers_t, rd_kafka_headers_destroy> headers;
  for (ByteReader in(record.headers); !in.done();) {
    if (!headers) headers.reset(rd_kafka_headers_new(4));
    const std::string_view name = in.text();
    const std::string_view value = in.text();
    rd_kafka_header_add(headers.get(), name.data(), std::ssize(name), value.data(),
                        std::ssize(value));
  }
  const rd_kafka_resp_err_t code = rd_kafka_producev(
      client_.handle(), RD_KAFKA_VTYPE_RKT, route.topic, RD_KAFKA_VTYPE_PARTITION, partition,
      RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY,                                       //
      RD_KAFKA_VTYPE_KEY, bytes_of(record.key), record.key.value_or("").size(),           //
      RD_KAFKA_VTYPE_VALUE, bytes_of(record.value), record.value.value_or("").size(),     //
      RD_KAFKA_VTYPE_TIMESTAMP, record.timestamp, RD_KAFKA_VTYPE_HEADERS, headers.get(),  //
      RD_KAFKA_VTYPE_OPAQUE, this, RD_KAFKA_VTYPE_END);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) std::ignore = headers.release();
  return code;
}

void SinkProducer::note_delivery(const rd_kafka_message_t& message) {
  --unacknowledged_;
  has_news_ = true;
  if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  // One failure takes others with it, which say less.
  if (!failure_ || (is_lasting(message.err) && !is_lasting(failure_->code))) {
    failure_ = {message.err, rd_kafka_topic_name(message.rkt)};
  }
}

void SinkProducer::await(const std::function<bool()>& has_better_to_do) {
  while (unacknowledged_ > 0 && !has_better_to_do()) watch(kPollMs);
}

void SinkProducer::flush() {
  while (unacknowledged_ > 0) {
    rd_kafka_flush(client_.handle(), kPollMs);
    watch(0);
  }
}

void SinkProducer::watch(int timeout_ms) {
  client_.poll(timeout_ms);
  const int64_t spent_ns = connection_->meter.io_cpu_ns.get();
  context_.meter.io_cpu_ns.add(spent_ns - std::exchange(charged_ns_, spent_ns));
  if (failure_) fail_to_write(*failure_);
  const int64_t now_ns = context_.clock.steady_ns();
  if (std::exchange(has_news_, false)) {
    waiting_since_ns_ = now_ns;
    client_.take_connection_fault();
    note_progress();
  } else if (unacknowledged_ > 0 && now_ns - waiting_since_ns_ > patience_ns_) {
    note_stall(silence("it has not acknowledged what was sent"));
  }
}

Unavailable SinkProducer::silence(std::string fallback) {
  if (auto fault = client_.take_connection_fault()) connection_fault_ = std::move(fault);
  if (connection_fault_) return Unavailable(connection_fault_->message, connection_fault_->hint);
  return Unavailable(std::move(fallback));
}

int64_t SinkProducer::note_stall(const Unavailable& cause) {
  is_stalled_ = true;
  return context_.outage->note_failure(cause);
}

void SinkProducer::note_progress() {
  connection_fault_.reset();
  if (std::exchange(is_stalled_, false)) context_.outage->note_success();
}

void SinkProducer::transact(std::string_view doing, const Call& call) {
  while (const ClientError error{call(client_.handle(), kSilenceMs)}) {
    client_.poll();
    if (failure_) fail_to_write(*failure_);
    if (!rd_kafka_error_is_retriable(error.get())) {
      fail(rd_kafka_error_code(error.get()), doing, rd_kafka_error_string(error.get()));
    }
    note_stall(silence(fmt::format("cannot {} yet", doing)));
    context_.outage->pause(1);
  }
  note_progress();
}

void SinkProducer::transact_apart(std::string_view doing, const Call& call) {
  transact(doing, [&](rd_kafka_t*, int) {
    std::packaged_task<ClientError()> task([connection = connection_, call] {
      return ClientError(call(connection->client.handle(), kApartTimeoutMs));
    });
    std::future<ClientError> result = task.get_future();
    std::thread thread(std::move(task));
    try {
      while (result.wait_for(std::chrono::milliseconds(kSilenceMs)) != std::future_status::ready) {
        watch(0);
        note_stall(silence(fmt::format("cannot {} yet", doing)));
      }
    } catch (...) {
      thread.detach();
      throw;
    }
    thread.join();
    return result.get().release();
  });
}

void SinkProducer::abandon() {
  rd_kafka_purge(client_.handle(), RD_KAFKA_PURGE_F_QUEUE);
  const ClientError ignored(rd_kafka_abort_transaction(client_.handle(), 2 * kSilenceMs));
}

void SinkProducer::fail_to_write(const Failure& failure) {
  const std::vector<TopicName>& listed = context_.table->topics;
  const auto known = std::ranges::find(listed, failure.topic, &TopicName::name);
  const std::string doing =
      "write to topic " + quote(known == listed.end() ? failure.topic : known->shown);
  if (!is_lasting(failure.code)) {
    // The records may only have been dropped for a fault that the client keeps.
    std::array<char, 512> reason{};
    if (const auto code = rd_kafka_fatal_error(client_.handle(), reason.data(), reason.size())) {
      fail(code, doing, reason.data());
    }
    // Within a transaction this call changes nothing, and tells what has broken it.
    const ClientError error(is_transactional_ ? rd_kafka_begin_transaction(client_.handle())
                                              : nullptr);
    if (error && rd_kafka_error_txn_requires_abort(error.get())) {
      fail(rd_kafka_error_code(error.get()), doing, rd_kafka_error_string(error.get()));
    }
  }
  fail(failure.code, doing, rd_kafka_err2str(failure.code));
}

void SinkProducer::fail(rd_kafka_resp_err_t code, std::string_view doing, std::string_view reason) {
  const KafkaTable& table = *context_.table;
  std::string message = fmt::format("cannot {}: {}", doing,
                                    plain_reason(table.properties.scrub(std::string(reason))));
  std::string hint = producer_hint(code, is_transactional_);
  if (is_transactional_ && !is_lasting(code))
    throw Unavailable(std::move(message), std::move(hint));
  if (refuses_records(code))
    throw RefusedRecords(std::move(message), std::move(hint), {}, table.span);
  throw RunError(std::move(message), std::move(hint), {}, table.span);
}

}  // namespace weir
