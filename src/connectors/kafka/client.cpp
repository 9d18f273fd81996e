#include "connectors/kafka/client.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "base/unavailable.h"
#include "connectors/kafka/connection_fault.h"
#include "connectors/kafka/key_files.h"
#include "connectors/kafka/thread_meter.h"

namespace weir {
namespace {

constexpr int kShortestTimeoutMs = 1'000;
// A job that is told to stop waits for the question that is under way.
constexpr int kLongestTimeoutMs = 4'000;

using ErrorText = std::array<char, 512>;

// The same in every version of librdkafka, some of which have other defaults.
const ClientSettings& common_defaults() {
  static const ClientSettings settings = {
      {"client.id", "weir"},
      {"socket.nagle.disable", "true"},
      {"socket.keepalive.enable", "true"},
      {"ssl.endpoint.identification.algorithm", "https"},
  };
  return settings;
}

// These would be faults in a client of the other role.
bool suits(std::string_view setting, rd_kafka_type_t role) {
  return role == RD_KAFKA_PRODUCER ? setting != "group.id" : setting != "message.max.bytes";
}

// Of each pair of limits here, librdkafka refuses one that is beyond the other. So a default gives
// way.
ClientSettings paired_defaults(rd_kafka_type_t role, const ClientProperties& properties) {
  constexpr int64_t kFirstBackoffMs = 50;
  constexpr int64_t kLongestBackoffMs = 1'000;
  constexpr int64_t kMessageBytes = 1'000'000;  // It matters only to a producer.
  const int64_t first_ms = properties.number("reconnect.backoff.ms").value_or(0);
  const int64_t longest_ms = properties.number("reconnect.backoff.max.ms").value_or(INT64_MAX);
  ClientSettings settings = {
      {"reconnect.backoff.ms", std::to_string(std::min(kFirstBackoffMs, longest_ms))},
      {"reconnect.backoff.max.ms", std::to_string(std::max(kLongestBackoffMs, first_ms))}};
  const int64_t fetch_bytes = properties.number("fetch.max.bytes").value_or(INT64_MAX);
  if (role == RD_KAFKA_CONSUMER)
    settings["message.max.bytes"] = std::to_string(std::min(kMessageBytes, fetch_bytes));
  return settings;
}

void meter_threads(rd_kafka_conf_t* conf, ThreadMeter& threads) {
  const auto on_new = [](rd_kafka_t* client, const rd_kafka_conf_t*, void* opaque, char*, size_t) {
    const auto on_start = [](rd_kafka_t*, rd_kafka_thread_type_t, const char*, void* meter) {
      static_cast<ThreadMeter*>(meter)->thread_started();
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    };
    const auto on_exit = [](rd_kafka_t*, rd_kafka_thread_type_t, const char*, void* meter) {
      static_cast<ThreadMeter*>(meter)->thread_ending();
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    };
    rd_kafka_interceptor_add_on_thread_start(client, "meter", on_start, opaque);
    return rd_kafka_interceptor_add_on_thread_exit(client, "meter", on_exit, opaque);
  };
  rd_kafka_conf_interceptor_add_on_new(conf, "meter", on_new, &threads);
}

std::string hint_for(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return "have the cluster's ACLs allow it for this user";
    default: return {};
  }
}

}  // namespace

std::string plain_reason(std::string_view reason) {
  for (const std::string_view noise : {"Broker: ", "Local: "}) {
    if (reason.starts_with(noise)) reason.remove_prefix(noise.size());
  }
  const size_t capitals = reason.size() > 1 && reason[1] >= 'a' ? 1 : 0;
  return printable(ascii_lower(reason.substr(0, capitals)).append(reason.substr(capitals)));
}

std::string describe(rd_kafka_resp_err_t code) { return plain_reason(rd_kafka_err2str(code)); }

bool is_passing(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__SSL:
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:  // poll() tells a refusal from a lost connection.
    case RD_KAFKA_RESP_ERR__DESTROY:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__QUEUE_FULL:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
    case RD_KAFKA_RESP_ERR__WAIT_CACHE:
    case RD_KAFKA_RESP_ERR__PARTIAL:  // Metadata with nothing in it.
    case RD_KAFKA_RESP_ERR__UNKNOWN_BROKER:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
    case RD_KAFKA_RESP_ERR_CONCURRENT_TRANSACTIONS:
    case RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR:
    case RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT:
    case RD_KAFKA_RESP_ERR_THROTTLING_QUOTA_EXCEEDED: return true;
    default: return false;
  }
}

KafkaClient::KafkaClient(std::shared_ptr<const KafkaTable> table, const Setup& setup)
    : table_(std::move(table)), timeout_ms_(kShortestTimeoutMs) {
  const ClientProperties& properties = table_->properties;
  const KeyFiles key_files(properties);
  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  ErrorText error{};
  const auto refuse = [&] {
    throw SqlError(table_->span, fmt::format("cannot make a client of {}: {}", table_->server(),
                                             properties.scrub(error.data())));
  };
  const ClientSettings paired = paired_defaults(setup.role, properties);
  for (const ClientSettings* settings :
       {&common_defaults(), &paired, &setup.defaults, &properties.settings(), &key_files.settings(),
        &setup.fixed}) {
    for (const auto& [name, value] : *settings) {
      if (settings == &properties.settings() && !suits(name, setup.role)) continue;
      const auto result =
          rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), error.data(), error.size());
      // A default may be one that only later versions have.
      const bool is_optional = settings == &common_defaults() || settings == &setup.defaults;
      if (result != RD_KAFKA_CONF_OK && !is_optional) refuse();
    }
  }

  if (setup.configure) setup.configure(conf.get());
  if (properties.value("debug")) warn_ = setup.warn;
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(
      conf.get(), [](const rd_kafka_t* client, int, const char* facility, const char* text) {
        const auto* self = client ? static_cast<KafkaClient*>(rd_kafka_opaque(client)) : nullptr;
        if (!self || !self->warn_) return;
        self->warn_(printable(
            fmt::format("librdkafka {}: {}", facility, self->table_->properties.scrub(text))));
      });
  rd_kafka_conf_set_error_cb(conf.get(), [](rd_kafka_t*, int code, const char* reason, void* self) {
    static_cast<KafkaClient*>(self)->note_error(static_cast<rd_kafka_resp_err_t>(code), reason);
  });
  if (setup.meter) {
    threads_ = std::make_unique<ThreadMeter>(*setup.meter);
    meter_threads(conf.get(), *threads_);
  }

  handle_ = rd_kafka_new(setup.role, conf.get(), error.data(), error.size());
  if (!handle_) refuse();
  std::ignore = conf.release();
}

KafkaClient::~KafkaClient() {
  topics_.clear();
  rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

std::string KafkaClient::setting(const std::string& name) const {
  size_t size = 0;
  if (rd_kafka_conf_get(rd_kafka_conf(handle_), name.c_str(), nullptr, &size) != RD_KAFKA_CONF_OK)
    return {};
  std::string value(size + 1, '\0');
  size = value.size();
  rd_kafka_conf_get(rd_kafka_conf(handle_), name.c_str(), value.data(), &size);
  value.resize(value.find('\0'));
  return value;
}

rd_kafka_topic_t* KafkaClient::topic(const std::string& name) {
  const std::lock_guard lock(mutex_);
  auto& topic = topics_[name];
  if (!topic) topic.reset(rd_kafka_topic_new(handle_, name.c_str(), nullptr));
  if (!topic) {
    throw RunError(fmt::format("cannot use a topic of {}: {}", table_->server(),
                               describe(rd_kafka_last_error())));
  }
  return topic.get();
}

void KafkaClient::note_error(rd_kafka_resp_err_t code, const char* reason) {
  const std::optional<ConnectionFault> fault = explain_connection_fault(code, reason, *table_);
  if (!fault) return;
  const std::lock_guard lock(mutex_);
  (fault->is_refusal ? refusal_ : connection_fault_) = fault->error;
  if (was_answered_ && connection_fault_) connection_fault_->hint.clear();
}

void KafkaClient::poll(int timeout_ms) {
  rd_kafka_poll(handle_, timeout_ms);
  if (threads_) threads_->update();
  const std::lock_guard lock(mutex_);
  if (refusal_) throw RunError(*refusal_);
}

std::optional<RunError> KafkaClient::take_connection_fault() {
  const std::lock_guard lock(mutex_);
  return std::exchange(connection_fault_, std::nullopt);
}

int KafkaClient::timeout_ms() const {
  const std::lock_guard lock(mutex_);
  return timeout_ms_;
}

void KafkaClient::check(rd_kafka_resp_err_t code, std::string_view doing) {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  poll();
  const std::string message = fmt::format("cannot {}: {}", doing, describe(code));
  if (!is_passing(code)) throw RunError(message, hint_for(code), {}, table_->span);
  const std::lock_guard lock(mutex_);
  // The client gives its own codes, which say little, when it has no broker to ask.
  if (code < RD_KAFKA_RESP_ERR__END && connection_fault_) {
    throw Unavailable(connection_fault_->message, connection_fault_->hint);
  }
  if (code < RD_KAFKA_RESP_ERR__END) {
    const int given_ms = table_->properties.number("socket.timeout.ms").value_or(0);
    timeout_ms_ = std::min(2 * timeout_ms_, std::max(given_ms, kLongestTimeoutMs));
  }
  if (code == RD_KAFKA_RESP_ERR__TRANSPORT) {
    throw Unavailable(
        "no broker answers",
        was_answered_ ? "" : "if one is up, check its address and 'properties.security.protocol'");
  }
  throw Unavailable(message, code == RD_KAFKA_RESP_ERR__TIMED_OUT
                                 ? "if the broker is only slow, set 'properties.socket.timeout.ms'"
                                 : "");
}

KafkaClient::Metadata KafkaClient::fetch_metadata(rd_kafka_topic_t* topic) {
  const rd_kafka_metadata_t* metadata = nullptr;
  check(rd_kafka_metadata(handle_, topic ? 0 : 1, topic, &metadata, timeout_ms()),
        "look up topics");
  Metadata owned(metadata);
  const std::lock_guard lock(mutex_);
  connection_fault_.reset();
  was_answered_ = true;
  // One that is starting knows no topics either, and that does not mean that they are gone.
  if (metadata->broker_cnt == 0) throw Unavailable("the broker does not know its cluster yet");
  return owned;
}

std::optional<int32_t> KafkaClient::partition_count(const TopicName& topic) {
  const Metadata metadata = fetch_metadata(this->topic(topic.name));
  if (metadata->topic_cnt == 0) return std::nullopt;
  const rd_kafka_metadata_topic_t& found = metadata->topics[0];
  if (found.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return std::nullopt;
  check(found.err, "use topic " + quote(topic.shown));
  return found.partition_cnt;
}

std::map<std::string, int32_t> KafkaClient::partition_counts() {
  const Metadata metadata = fetch_metadata(nullptr);
  std::map<std::string, int32_t> counts;
  for (const auto& topic : std::span(metadata->topics, metadata->topic_cnt)) {
    counts[topic.topic] = topic.partition_cnt;
  }
  return counts;
}

rd_kafka_resp_err_t KafkaClient::read_group_offsets(const PartitionList& partitions) {
  // It takes two requests, of which the first finds the coordinator.
  const auto code = rd_kafka_committed(handle_, partitions.get(), 2 * timeout_ms());
  return code && take_group_refusal() ? RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED : code;
}

// It comes as if it were a record.
bool KafkaClient::take_group_refusal() {
  while (const Owned<rd_kafka_message_t, rd_kafka_message_destroy> report{
      rd_kafka_consumer_poll(handle_, 0)}) {
    if (report->err == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) return true;
  }
  return false;
}

std::map<int32_t, BrokerAddress> KafkaClient::leaders(const TopicName& topic) {
  const Metadata metadata = fetch_metadata(this->topic(topic.name));
  const std::span brokers(metadata->brokers, metadata->broker_cnt);
  std::map<int32_t, BrokerAddress> found;
  for (const auto& listed : std::span(metadata->topics, metadata->topic_cnt)) {
    for (const auto& partition : std::span(listed.partitions, listed.partition_cnt)) {
      const auto leader =
          std::ranges::find(brokers, partition.leader, &rd_kafka_metadata_broker_t::id);
      if (leader != brokers.end()) found[partition.id] = {leader->host, leader->port};
    }
  }
  return found;
}

}  // namespace weir
