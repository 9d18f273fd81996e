#include "formats/json/debezium_format.h"

#include "formats/chunk_builder.h"
#include "formats/json/debezium_decoder.h"
#include "formats/json/json_encoder.h"
#include "formats/json/json_layout.h"
#include "formats/json/json_messages.h"

namespace weir {
namespace {

constexpr std::string_view kIgnoreErrors = "debezium-json.ignore-parse-errors";
constexpr std::string_view kSchemaInclude = "debezium-json.schema-include";

class DebeziumFormat final : public LineFormat {
 public:
  DebeziumFormat(OptionReader& options, Schema record, Framing framing)
      : record_(std::move(record)),
        has_schema_(options.boolean(kSchemaInclude).value_or(false)),
        read_{.ignore_errors = options.boolean(kIgnoreErrors).value_or(false),
              .fail_on_fraction = options.boolean("debezium-json.fail-on-fraction").value_or(false),
              .skips_null = true,
              .framing = framing,
              .option_prefix = options.full_key(""),
              .conventions = json_conventions(options, "debezium-json", framing)},
        write_(json_write_options(options, "debezium-json")) {
    if (has_schema_) schema_option_ = options.find(kSchemaInclude)->key_span;
  }

  std::shared_ptr<const InputLayout> inspect(Head head,
                                             std::span<const size_t> wanted) const override {
    const auto make = [row = wanted_row(record_, wanted),
                       has_schema = has_schema_](const JsonReadOptions& options) {
      return make_debezium_decoder(row, has_schema, options);
    };
    JsonRecords events{debezium_envelope(Type::row(record_), has_schema_), wanted, read_, make};
    events.rows_at = has_schema_ ? std::vector<std::string>{"payload", "after"}
                                 : std::vector<std::string>{"after"};
    return inspect_json(head, std::move(events));
  }

  std::unique_ptr<Decoder> make_message_decoder(std::span<const size_t> wanted) const override {
    return with_one_line_per_message(
        make_debezium_decoder(wanted_row(record_, wanted), has_schema_, read_));
  }

  // The halves of an update may be far apart, so each is an event of its own.
  std::unique_ptr<Encoder> make_encoder() const override {
    if (has_schema_) {
      throw SqlError(schema_option_, "change events cannot be written with their schema",
                     "remove this option from a table that is written to");
    }
    const bool omits = write_.omit_null_fields;
    const JsonFrame added{omits ? R"({"after":)" : R"({"before":null,"after":)",
                          ",\"op\":\"c\"}\n"};
    const JsonFrame removed{R"({"before":)",
                            omits ? ",\"op\":\"d\"}\n" : ",\"after\":null,\"op\":\"d\"}\n"};
    return make_json_encoder(record_, write_, {added, removed, added, removed});
  }

  bool holds_changes() const override { return true; }
  std::string ignore_errors_option() const override {
    return read_.option_prefix + std::string(kIgnoreErrors);
  }
  bool ignores_errors() const override { return read_.ignore_errors; }

 private:
  Schema record_;
  bool has_schema_;
  JsonReadOptions read_;
  JsonWriteOptions write_;
  Span schema_option_;
};

}  // namespace

std::shared_ptr<const LineFormat> make_debezium_format(OptionReader& options, const Schema& record,
                                                       const Span& table, Framing framing) {
  check_json_can_hold(record, table);
  return std::make_shared<DebeziumFormat>(options, record, framing);
}

}  // namespace weir
