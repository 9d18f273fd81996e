#include "base/text.h"
#include "connectors/catalog.h"
#include "connectors/kafka/kafka_source.h"
#include "connectors/kafka/metadata_columns.h"
#include "connectors/kafka/sink.h"

namespace weir {
namespace {

bool has_debezium_json_values(OptionReader& options) {
  const std::string format = *options.text(options.find("format") ? "format" : "value.format");
  return equals_ignoring_case(trim(format), "debezium-json");
}

class Kafka final : public Connector {
 public:
  Kafka(const TableDefinition& definition, OptionReader& options, bool is_upsert)
      : table_(std::make_shared<const KafkaTable>(definition, options, is_upsert)),
        source_options_(*table_, options),
        output_(table_, options),
        metadata_(has_debezium_json_values(options) ? kafka_and_debezium_metadata()
                                                    : kafka_metadata()) {
    read_policy.ignore_errors_option = table_->value.format->ignore_errors_option();
    read_policy.ignore_errors = table_->value.format->ignores_errors() ||
                                (table_->key.format && table_->key.format->ignores_errors());
  }

  std::string_view kind() const override { return table_->is_upsert ? "upsert-kafka" : "kafka"; }
  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  bool updates() const override {
    return table_->is_upsert || table_->value.format->holds_changes();
  }
  bool takes_updates() const override { return updates(); }
  bool reads_upserts() const override { return table_->is_upsert; }
  bool writes_upserts() const override { return table_->is_upsert; }
  bool is_endless() const override { return !source_options_.stop; }
  bool is_live() const override {
    return is_endless() && source_options_.start.kind == OffsetRule::Kind::Latest;
  }
  Schema metadata() const override { return metadata_; }
  Schema writable_metadata() const override { return output_.writable_metadata(); }

  void check_source(const RunEnvironment&) const override {
    source_options_.check_readable(*table_);
  }
  std::optional<std::vector<std::string>> splits_to_share(const RunEnvironment&) const override {
    return std::vector<std::string>();
  }
  std::unique_ptr<Source> open_source(const ReadRequest& request) const override {
    return make_kafka_source(table_, source_options_, request);
  }
  std::unique_ptr<Sink> open_sink(const WriteRequest& request) const override {
    return output_.open_sink(request);
  }
  std::unique_ptr<Committer> open_committer(const CommitRequest& request) const override {
    return output_.open_committer(request);
  }

 private:
  std::shared_ptr<const KafkaTable> table_;
  KafkaSourceOptions source_options_;
  KafkaOutput output_;
  Schema metadata_;
};

}  // namespace

std::unique_ptr<Connector> make_kafka(const TableDefinition& table, OptionReader& options) {
  return std::make_unique<Kafka>(table, options, false);
}

std::unique_ptr<Connector> make_upsert_kafka(const TableDefinition& table, OptionReader& options) {
  return std::make_unique<Kafka>(table, options, true);
}

}  // namespace weir
