#include "connectors/kafka/sink_transactions.h"

#include <charconv>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "connectors/kafka/offsets.h"
#include "connectors/kafka/option_list.h"
#include "connectors/kafka/sink_faults.h"
#include "connectors/kafka/sink_producer.h"

// A marker is the offset of the topic's first partition, with the run in its metadata.
namespace weir {
namespace {

constexpr std::string_view kMetadataStart = "weir 1 ";  // With the format's version.

std::string expand(const std::string& written, const Span& span) {
  return *OptionReader({{"option", written, span, span}}, span).text("option");
}

std::string id_of(std::string_view prefix, uint64_t lineage) {
  return fmt::format("{}-{:016x}", prefix, lineage);
}

TopicName first_topic(const std::string& written, const Span& span) {
  const std::vector<std::string> names = split_list(expand(written, span), ';');
  if (names.empty()) throw SqlError(span, quote(written) + " names no topic", "set the variable");
  return {names.front(), split_list(written, ';').front()};
}

class KafkaTransactions final : public Transactions {
 public:
  KafkaTransactions(SinkContext context, const MarkerPlace& place)
      : context_(std::move(context)),
        id_(id_of(expand(place.prefix_option, context_.table->span), place.lineage)),
        name_(id_of(place.prefix_option, place.lineage)),
        topic_(first_topic(place.topic_option, context_.table->span)) {}

  std::optional<Marker> peek() override { return read_marker("read_uncommitted"); }

  std::optional<Marker> fence() override {
    producer_.reset();
    producer_.emplace(context_, topic_, id_);
    producer_->require_topic();
    producer_->transact("start transactions", rd_kafka_init_transactions);
    return read_marker("read_committed");
  }

  void commit(std::span<const std::string_view> packs, const Marker& marker) override {
    try {
      producer_->transact("begin a transaction", [](rd_kafka_t* client, int) {
        return rd_kafka_begin_transaction(client);
      });
      for (const std::string_view pack : packs) producer_->send(pack);
      send_marker(marker);
      producer_->flush();
      producer_->transact("commit a transaction", rd_kafka_commit_transaction);
    } catch (const Unavailable&) {
      producer_.reset();
      throw;
    } catch (const RunError&) {
      producer_->abandon();
      throw;
    }
  }

  std::string name() const override { return name_; }

 private:
  PartitionList marked_partition() const {
    const TopicPartition first{topic_, 0};
    return make_partition_list({&first, 1});
  }

  void send_marker(const Marker& marker) {
    const std::shared_ptr<rd_kafka_topic_partition_list_t> list = marked_partition();
    const std::string metadata = fmt::format("{}{:016x}", kMetadataStart, marker.run);
    rd_kafka_topic_partition_t& place = list->elems[0];
    place.offset = marker.checkpoint;
    place.metadata = rd_kafka_mem_malloc(nullptr, metadata.size());  // The list frees it.
    place.metadata_size = metadata.size();
    std::memcpy(place.metadata, metadata.data(), metadata.size());
    const std::shared_ptr<rd_kafka_consumer_group_metadata_t> group(
        rd_kafka_consumer_group_metadata_new(id_.c_str()),
        rd_kafka_consumer_group_metadata_destroy);
    producer_->transact_apart("commit the offset of group " + quote(name_),
                              [list, group](rd_kafka_t* client, int timeout_ms) {
                                return rd_kafka_send_offsets_to_transaction(
                                    client, list.get(), group.get(), timeout_ms);
                              });
  }

  std::optional<Marker> read_marker(const char* isolation) {
    KafkaClient::Setup setup;
    setup.fixed = {{"group.id", id_},
                   {"isolation.level", isolation},
                   {"enable.auto.commit", "false"},
                   {"allow.auto.create.topics", "false"}};
    setup.warn = context_.environment.warn;
    KafkaClient reader(context_.table, setup);
    const PartitionList list = marked_partition();
    const rd_kafka_topic_partition_t& place = list->elems[0];
    const std::string doing = "read the offset of group " + quote(name_);
    // The same client tries again, since it grows more patient.
    while (true) {
      try {
        reader.partition_count(topic_);
        const auto code = reader.read_group_offsets(list);
        if (is_lasting(code))
          throw RunError(fmt::format("cannot {}: {}", doing, describe(code)),
                         producer_hint(code, true));
        reader.check(code ? code : place.err, doing);
        break;
      } catch (const Unavailable& cause) {
        context_.outage->pause(context_.outage->note_failure(cause));
      }
    }
    if (place.offset < 0) return std::nullopt;

    // One that somebody else has set belongs to no run.
    Marker marker{.checkpoint = place.offset};
    const std::string_view metadata(static_cast<const char*>(place.metadata), place.metadata_size);
    if (metadata.starts_with(kMetadataStart)) {
      std::from_chars(metadata.begin() + kMetadataStart.size(), metadata.end(), marker.run, 16);
    }
    return marker;
  }

  SinkContext context_;
  std::string id_;  // Of the producer, and of the group.
  std::string name_;
  TopicName topic_;
  std::optional<SinkProducer> producer_;
};

}  // namespace

std::unique_ptr<Transactions> open_transactions(const SinkContext& context,
                                                const MarkerPlace& place) {
  return std::make_unique<KafkaTransactions>(context, place);
}

}  // namespace weir
