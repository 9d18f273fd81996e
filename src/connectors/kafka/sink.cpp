#include "connectors/kafka/sink.h"

#include <optional>
#include <utility>

#include "base/text.h"
#include "connectors/kafka/sink_buffer.h"
#include "connectors/kafka/sink_committer.h"
#include "connectors/kafka/sink_context.h"
#include "connectors/kafka/sink_delivery.h"
#include "connectors/kafka/sink_encoder.h"
#include "connectors/write_queue.h"

namespace weir {
namespace {

class KafkaSink final : public Sink {
 public:
  KafkaSink(const SinkContext& context, const KafkaSinkOptions& options,
            std::unique_ptr<Delivery> delivery, const WriteRequest& request)
      : encoder_(std::make_shared<RecordEncoder>(context.table, *request.table,
                                                 request.environment.warn)),
        delivery_(std::move(delivery)),
        task_(request.task),
        clock_(context.clock),
        instance_(request.instance),
        registry_(
            std::make_shared<Outage>("the schema registry of table " + quote(context.table->name),
                                     request.environment, request.control, clock_)),
        connecting_(task_, request.meter),
        most_keys_(options.buffered_keys),
        buffer_ns_(options.buffer_ms * kNanosPerMilli) {}

  bool has_room() override {
    if (registry_) {
      connecting_.add([encoder = encoder_, registry = std::exchange(registry_, nullptr)] {
        registry->retry([&] { encoder->connect(); });
      });
    }
    if (latest_.keys() > 0 && clock_.steady_ns() >= flush_at_ns_) flush();
    if (latest_.keys() > 0) task_.wake_at(flush_at_ns_);
    return delivery_->has_room() && connecting_.is_drained();
  }

  void write(const Batch& batch) override {
    std::string pack = encoder_->encode(batch, clock_.now(), instance_);
    if (most_keys_ == 0) return delivery_->write(std::move(pack));

    constexpr size_t kMostBufferedBytes = 16 << 20;
    RecordUnpacker records(pack);
    for (OutgoingRecord record; records.next(record);) {
      if (latest_.keys() == 0) flush_at_ns_ = clock_.steady_ns() + buffer_ns_;
      latest_.add(record);
      if (latest_.keys() >= most_keys_ || latest_.bytes() >= kMostBufferedBytes) flush();
    }
  }

  bool prepare() override {
    flush();
    return delivery_->prepare();
  }

  FrozenState freeze() override { return delivery_->freeze(); }

  bool finish(bool succeeded) override {
    if (succeeded) flush();
    return connecting_.is_drained() && delivery_->finish();
  }

 private:
  void flush() {
    if (latest_.keys() > 0) delivery_->write(latest_.take(instance_));
  }

  std::shared_ptr<RecordEncoder> encoder_;
  std::unique_ptr<Delivery> delivery_;
  Runnable& task_;
  const Clock& clock_;
  size_t instance_;
  std::shared_ptr<Outage> registry_;  // Until the encoder is asked to connect.
  WriteQueue connecting_;

  LatestRecords latest_;
  size_t most_keys_;
  int64_t buffer_ns_;
  int64_t flush_at_ns_ = 0;
};

}  // namespace

Schema KafkaOutput::writable_metadata() const { return kafka_writable_metadata(*table_); }

std::shared_ptr<Outage> KafkaOutput::outage_for(const RunEnvironment& environment,
                                                const RunControl& control,
                                                const Clock& clock) const {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Outage> outage = last_outage_.lock();
  if (std::exchange(last_job_, &control) != &control || !outage) {
    last_outage_ = outage = std::make_shared<Outage>(table_->server(), environment, control, clock);
  }
  return outage;
}

std::unique_ptr<Sink> KafkaOutput::open_sink(const WriteRequest& request) const {
  options_.check(*table_, request.is_checkpointed);
  const Clock& clock = request.task.scheduler().clock();
  const SinkContext context{table_,
                            options_.partitioner,
                            outage_for(request.environment, request.control, clock),
                            request.environment,
                            clock,
                            request.meter};
  const Guarantee guarantee = options_.guarantee(*table_, request.is_checkpointed);
  auto delivery = guarantee == Guarantee::ExactlyOnce
                      ? make_staged_delivery(request)
                      : make_direct_delivery(context, guarantee == Guarantee::AtLeastOnce, request);
  return std::make_unique<KafkaSink>(context, options_, std::move(delivery), request);
}

std::unique_ptr<Committer> KafkaOutput::open_committer(const CommitRequest& request) const {
  const SinkContext context{table_,
                            options_.partitioner,
                            outage_for(request.environment, request.control, request.clock),
                            request.environment,
                            request.clock,
                            request.meter};
  KafkaCommitter::Settings settings{table_->name, request.lineage, request.environment.run_id,
                                    std::nullopt, options_.on_missing_marker};
  if (options_.guarantee(*table_, true) == Guarantee::ExactlyOnce) {
    settings.place = {options_.id_prefix, table_->topic_option.value, request.lineage};
  }
  return std::make_unique<KafkaCommitter>(
      std::move(settings),
      [context](const MarkerPlace& place) { return open_transactions(context, place); },
      context.outage, request.clock);
}

}  // namespace weir
