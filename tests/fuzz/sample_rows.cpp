#include "tests/fuzz/sample_rows.h"

#include "formats/format_testing.h"

namespace weir::fuzz {

const Schema& sample_schema() {
  static const Schema schema = {{"n", Type::bigint()},
                                {"s", Type::string()},
                                {"d", Type::float64()},
                                {"b", Type::boolean()},
                                {"m", Type::decimal(30, 2)},
                                {"t", Type::timestamp(3)},
                                {"r", Type::row({{"i", Type::integer()}, {"day", Type::date()}})},
                                {"a", Type::array(Type::string())},
                                {"p", Type::map(Type::string(), Type::integer())}};
  return schema;
}

std::vector<Type> sample_types() {
  std::vector<Type> types;
  for (const Field& field : sample_schema()) types.push_back(field.type);
  return types;
}

const std::string_view kSampleJson =
    R"({"n":1,"s":"longer than twelve bytes","d":2.5,"b":true,"m":1.25,"t":"2024-01-31 07:08:09.25",)"
    R"("r":{"i":-3,"day":"2024-02-29"},"a":["x",null],"p":{"k":1}})"
    "\n"
    R"({"n":null,"s":"\u00e9","d":1e-7,"r":null,"a":[],"x":[{}]})"
    "\n";

Batch sample_batch() { return read_text({"json", sample_schema()}, kSampleJson).batches.at(0); }

void touch(const Batch& batch) {
  Schema schema;
  for (const ColumnPtr& column : batch.columns) schema.push_back({"c", column->type()});
  std::string text;
  make_print_encoder(schema, "")->encode(batch, text);
}

}  // namespace weir::fuzz
