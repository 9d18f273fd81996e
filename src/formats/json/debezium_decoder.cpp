#include "formats/json/debezium_decoder.h"

#include <array>

#include <fmt/core.h>

#include "formats/change_events.h"
#include "formats/json/json_decoder.h"
#include "formats/json/json_tree.h"

namespace weir {
namespace {

class DebeziumDecoder final : public Decoder {
 public:
  DebeziumDecoder(const Type& row, bool has_schema, const JsonReadOptions& options)
      : has_schema_(has_schema),
        options_(options),
        json_(make_json_decoder(debezium_envelope(row, has_schema), options)) {}

  DecodedChunk decode(const Chunk& chunk) override {
    DecodedChunk result = json_->decode(chunk);
    if (has_schema_) result.batch.columns = ColumnPtr(result.batch.columns[0])->children();
    RecordFinder lines(chunk.text);
    apply_change_events(result, bad_record_rule(options_.ignore_errors, chunk.keeps_records),
                        [&](uint64_t line) { return describe_missing_op(lines.find(line)); });
    return result;
  }

 private:
  // Gives nothing for a tombstone, which follows a delete and says no more.
  std::optional<BadRow> describe_missing_op(std::string_view line) {
    static const Schema kNames = {{"payload", {}}, {"op", {}}};
    std::array<const JsonTreeNode*, 2> members{};
    if (tree_.parse(line) == JsonTree::Status::Ok) {
      match_members(tree_.root(), kNames, members.data());
    }
    const auto [payload, op] = members;
    if (payload && payload->value.kind == JsonKind::Null) return std::nullopt;
    if (payload && !has_schema_) {
      return BadRow{.message = "the change event is inside a 'payload'",
                    .hint = fmt::format("set '{}debezium-json.schema-include' = 'true'",
                                        options_.option_prefix)};
    }
    if (!payload && op && has_schema_) {
      return BadRow{
          .message = "the change event is not inside a 'payload'",
          .hint = fmt::format("remove '{}debezium-json.schema-include'", options_.option_prefix)};
    }
    return BadRow{
        .message = "the record has no 'op', so it is no change event",
        .hint = fmt::format("for plain rows, set '{}format' = 'json'", options_.option_prefix)};
  }

  bool has_schema_;
  JsonReadOptions options_;
  std::unique_ptr<Decoder> json_;
  JsonTree tree_;
};

}  // namespace

Type debezium_envelope(const Type& row, bool has_schema) {
  const Type event = change_event_type(row);
  return has_schema ? Type::row({{"payload", event}}) : event;
}

std::unique_ptr<Decoder> make_debezium_decoder(const Type& row, bool has_schema,
                                               const JsonReadOptions& options) {
  return std::make_unique<DebeziumDecoder>(row, has_schema, options);
}

}  // namespace weir
