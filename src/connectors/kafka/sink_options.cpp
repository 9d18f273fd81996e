#include "connectors/kafka/sink_options.h"

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

constexpr int64_t kLargestRequest = 1 << 20;  // As Java's client has it.
constexpr int64_t kFramingBytes = 80;         // Of a batch of one record.
constexpr int64_t kMostInFlight = 5;          // For which a broker remembers sequence numbers.

// The property that rules out idempotence, as it does in Java, or null.
const Option* against_idempotence(const KafkaTable& table) {
  const ClientProperties& properties = table.properties;
  const std::string acks = ascii_lower(properties.value("acks").value_or("all"));
  if (acks != "all" && acks != "-1") return properties.origin("acks");
  if (properties.number("retries") == 0) return properties.origin("retries");
  const std::string wanted = ascii_lower(properties.value("enable.idempotence").value_or("true"));
  const bool is_off = wanted.starts_with('f') || wanted == "0";
  return is_off ? properties.origin("enable.idempotence") : nullptr;
}

}  // namespace

KafkaSinkOptions::KafkaSinkOptions(const KafkaTable& table, OptionReader& options) {
  // The second is the older name, and Flink lets it win.
  for (const char* key : {"sink.delivery-guarantee", "sink.semantic"}) {
    if (const auto chosen = options.choice(key, {"none", "at-least-once", "exactly-once"})) {
      chosen_guarantee = static_cast<Guarantee>(*chosen);
      guarantee_span = options.find(key)->value_span;
    }
  }
  if (const auto prefix = options.text("sink.transactional-id-prefix")) {
    constexpr size_t kLongestPrefix = 200;
    if (prefix->empty() || prefix->size() > kLongestPrefix) {
      options.reject("sink.transactional-id-prefix", "give 1 to 200 bytes");
    }
    id_prefix = options.find("sink.transactional-id-prefix")->value;
  }
  on_missing_marker = static_cast<OnMissingMarker>(
      options.choice("sink.on-missing-marker", {"fail", "resend", "skip"}).value_or(0));
  // No result depends on these: a sink has an instance per thread, and one transactional id.
  options.integer("sink.parallelism", 1, INT32_MAX);
  options.choice("sink.transaction-naming-strategy", {"INCREMENTING", "POOLING"});

  if (!table.is_upsert) {
    partitioner = static_cast<Partitioner>(
        options.choice("sink.partitioner", {"default", "fixed", "round-robin"}).value_or(0));
    // With no key to go by, only its writer's partition keeps a retraction behind its row.
    if (partitioner == Partitioner::Default && !table.key.format &&
        table.value.format->holds_changes()) {
      partitioner = Partitioner::Fixed;
    }
    return;
  }
  buffered_keys = options.integer("sink.buffer-flush.max-rows", 0, INT32_MAX).value_or(0);
  buffer_ms = options.duration_ms("sink.buffer-flush.interval").value_or(0);
  if ((buffered_keys > 0) != (buffer_ms > 0)) {
    options.reject(buffer_ms > 0 ? "sink.buffer-flush.interval" : "sink.buffer-flush.max-rows",
                   "set both 'sink.buffer-flush.max-rows' and 'sink.buffer-flush.interval' above "
                   "zero, or neither");
  }
}

// A replay may cancel a row against its retraction, and so never take back what a crashed run sent.
Guarantee KafkaSinkOptions::guarantee(const KafkaTable& table, bool is_checkpointed) const {
  const bool takes_updates = table.is_upsert || table.value.format->holds_changes();
  return chosen_guarantee.value_or(is_checkpointed && takes_updates ? Guarantee::ExactlyOnce
                                                                    : Guarantee::AtLeastOnce);
}

void KafkaSinkOptions::check(const KafkaTable& table, bool is_checkpointed) const {
  const Guarantee given = guarantee(table, is_checkpointed);
  if (given == Guarantee::AtLeastOnce && table.properties.value("acks") == "0") {
    throw SqlError(table.properties.origin("acks")->value_span,
                   "delivery at least once needs the broker's acknowledgements",
                   "remove this, or set 'sink.delivery-guarantee' = 'none'");
  }
  if (given != Guarantee::ExactlyOnce) return;
  if (!is_checkpointed) {
    throw SqlError(guarantee_span, "delivery exactly once needs checkpoints",
                   "run with --state DIR, or use 'at-least-once'");
  }
  const std::string or_less = fmt::format(
      ", or set 'sink.delivery-guarantee' = 'at-least-once'{}",
      chosen_guarantee ? "" : "; with --state, a table of changes is exactly-once by default");
  if (const Option* option = against_idempotence(table)) {
    throw SqlError(option->value_span,
                   fmt::format("delivery exactly once cannot have this '{}'", option->key),
                   "remove it" + or_less);
  }
  if (table.topic_pattern) {
    throw SqlError(table.topic_option.key_span,
                   "delivery exactly once needs a known topic, on which to mark its progress",
                   "list the topics in 'topic', with ';' between them" + or_less);
  }
}

size_t largest_record(const KafkaTable& table) {
  return table.properties.number("message.max.bytes").value_or(kLargestRequest) - kFramingBytes;
}

ClientSettings producer_defaults(const KafkaTable& table, bool is_transactional) {
  return {
      // Requests in flight make batches under load. A transaction has all its records at once.
      {"linger.ms", is_transactional ? "5" : "1"},
      {"batch.size", "262144"},
      {"message.max.bytes", std::to_string(kLargestRequest)},
      {"queue.buffering.max.kbytes",
       std::to_string(std::max<size_t>(32 << 10, largest_record(table) >> 9))},
      {"delivery.timeout.ms", "0"},
      {"retry.backoff.ms", "20"},
      // Without sequence numbers, only this keeps retries in order.
      {"max.in.flight.requests.per.connection", "1"},
  };
}

ClientSettings producer_requirements(const KafkaTable& table, bool is_transactional) {
  const bool is_idempotent = is_transactional || !against_idempotence(table);
  ClientSettings settings = {{"partitioner", "murmur2_random"},
                             {"enable.idempotence", is_idempotent ? "true" : "false"}};
  if (is_idempotent) {
    const char* const in_flight = "max.in.flight.requests.per.connection";
    settings[in_flight] = std::to_string(
        std::min(table.properties.number(in_flight).value_or(kMostInFlight), kMostInFlight));
  }
  if (is_transactional) {
    // Whatever fails is sent again, in a new transaction.
    settings["acks"] = "all";
    settings["retries"] = std::to_string(INT32_MAX);
    settings["delivery.timeout.ms"] = settings["transaction.timeout.ms"] =
        table.properties.value("transaction.timeout.ms").value_or("60000");
  }
  return settings;
}

}  // namespace weir
