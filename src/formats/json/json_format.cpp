#include "formats/json/json_format.h"

#include <fmt/core.h>

#include "formats/chunk_builder.h"
#include "formats/json/json_decoder.h"
#include "formats/json/json_encoder.h"
#include "formats/json/json_layout.h"
#include "formats/json/json_messages.h"

namespace weir {
namespace {

constexpr std::string_view kIgnoreErrors = "json.ignore-parse-errors";

JsonReadOptions read_options(OptionReader& reader, Framing framing) {
  constexpr std::string_view kFailOnMissing = "json.fail-on-missing-field";
  JsonReadOptions options{
      .ignore_errors = reader.boolean(kIgnoreErrors).value_or(false),
      .fail_on_missing_field = reader.boolean(kFailOnMissing).value_or(false),
      .fail_on_fraction = reader.boolean("json.fail-on-fraction").value_or(false),
      .learn_shapes = reader.boolean("json.decode.json-parser.enabled").value_or(true),
      .framing = framing,
      .option_prefix = reader.full_key(""),
      .conventions = json_conventions(reader, "json", framing)};
  if (options.ignore_errors && options.fail_on_missing_field) {
    throw SqlError(reader.find(kFailOnMissing)->key_span,
                   fmt::format("'{}' and '{}' cannot both be true", reader.full_key(kFailOnMissing),
                               reader.full_key(kIgnoreErrors)),
                   "remove one of them");
  }
  return options;
}

class JsonFormat final : public LineFormat {
 public:
  JsonFormat(OptionReader& options, Schema record, Framing framing)
      : record_(std::move(record)),
        read_(read_options(options, framing)),
        write_(json_write_options(options, "json")) {}

  std::shared_ptr<const InputLayout> inspect(Head head,
                                             std::span<const size_t> wanted) const override {
    const auto make = [row = wanted_row(record_, wanted)](const JsonReadOptions& options) {
      return make_json_decoder(row, options);
    };
    return inspect_json(head, {Type::row(record_), wanted, read_, make});
  }

  std::unique_ptr<Decoder> make_message_decoder(std::span<const size_t> wanted) const override {
    return with_one_line_per_message(make_json_decoder(wanted_row(record_, wanted), read_));
  }

  std::unique_ptr<Encoder> make_encoder() const override {
    return make_json_encoder(record_, write_);
  }
  std::string ignore_errors_option() const override {
    return read_.option_prefix + std::string(kIgnoreErrors);
  }
  bool ignores_errors() const override { return read_.ignore_errors; }

 private:
  Schema record_;
  JsonReadOptions read_;
  JsonWriteOptions write_;
};

}  // namespace

std::shared_ptr<const LineFormat> make_json_format(OptionReader& options, const Schema& record,
                                                   const Span& table, Framing framing) {
  check_json_can_hold(record, table);
  return std::make_shared<JsonFormat>(options, record, framing);
}

}  // namespace weir
