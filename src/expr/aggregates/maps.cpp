// COLLECT and JSON_OBJECTAGG.
#include <fmt/core.h>

#include "base/escapes.h"
#include "data/column_ops.h"
#include "expr/aggregates/definition.h"
#include "expr/aggregates/tally.h"
#include "expr/json/writer.h"

namespace weir {
namespace {

// An encoded map is its size, followed by its entries as encoded rows.
struct Collect : Tally {
  static std::optional<std::string> result(const State& state, const BlobStore& blobs) {
    const std::vector<Entry> values = entries(state, blobs);
    ColumnBuilder builder(Type::bigint(), values.size() + 1);
    builder.append(std::ssize(values));
    for (const Entry& entry : values) builder.append(wrap_integer(entry.count, 32));
    const ColumnPtr numbers = builder.finish();
    std::string map;
    encode_value(map, *numbers, 0);
    for (size_t i = 0; i < values.size(); ++i) {
      encode_value(map.append(1, '\0').append(values[i].value), *numbers, i + 1);
    }
    return map;
  }
};

// A member is its key as a text, followed by its JSON unless that is NULL. It is empty if the key
// is NULL.
void encode_member(std::string& out, const Column& pair, size_t row) {
  if (pair.child(0)->is_null(row)) return;
  put_text(out, pair.child(0)->string_at(row));
  if (!pair.child(1)->is_null(row)) out += pair.child(1)->string_at(row);
}

struct JsonObject : Tally {
  bool keeps_nulls;

  std::optional<std::string> result(const State& state, const BlobStore& blobs) const {
    std::vector<std::pair<std::string_view, std::string_view>> members;
    for (const Entry& entry : entries(state, blobs)) {
      if (entry.value.empty()) {
        throw RunError("a key of JSON_OBJECTAGG is NULL", "give it a name with COALESCE");
      }
      ByteReader in(entry.value);
      const std::string_view key = in.text();
      members.insert(members.end(), std::min<int64_t>(entry.count, 2),
                     {key, in.raw(in.remaining())});
    }
    std::ranges::sort(members);
    std::string json = "{";
    for (size_t i = 0; i < members.size(); ++i) {
      const auto& [key, value] = members[i];
      if (i > 0 && key == members[i - 1].first) {
        throw RunError(fmt::format("JSON_OBJECTAGG got the key '{}' twice", key),
                       "group by the key first, so that each has one value");
      }
      if (value.empty() && !keeps_nulls) continue;
      if (json.size() > 1) json += ',';
      append_json_string(json, key);
      json.append(":").append(value.empty() ? "null" : value);
    }
    std::string encoded;
    encode_value(encoded, *string_column(Type::string(), json += '}', 1), 0);
    return encoded;
  }
};

BoundAggregate bind_collect(const AggregateRequest& request) {
  const Type& type = request.only_argument([](const Type&) { return true; }, "one value");
  return request.bind_encoded(Collect{}, Type::multiset(type), {.keeps_nulls = false});
}

BoundAggregate bind_json_object(const AggregateRequest& request) {
  const bool keeps_nulls = request.json_keeps_nulls(2, "a key that is text, and a value");
  BoundAggregate bound =
      request.bind_encoded(JsonObject{{}, keeps_nulls}, Type::string(), {.encode = encode_member});
  bound.arguments = {request.call("ROW", {request.arguments[1], request.arguments[2]})};
  bound.parameters = {request.arguments[0]};
  return bound;
}

}  // namespace

void add_maps(AggregateCatalog& catalog) {
  catalog.push_back(
      {"COLLECT", "COLLECT(x)", "A MULTISET: each value, and how often it occurs.", bind_collect});
  catalog.push_back({"JSON_OBJECTAGG", "JSON_OBJECTAGG([KEY] key VALUE x [NULL or ABSENT ON NULL])",
                     "An object with a member per row, in order of key. Keys must differ.",
                     bind_json_object});
}

}  // namespace weir
