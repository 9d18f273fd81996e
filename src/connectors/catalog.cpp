#include "connectors/catalog.h"

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

struct Entry {
  std::string_view name;
  std::unique_ptr<Connector> (*make)(const TableDefinition&, OptionReader&);
};

constexpr Entry kConnectors[] = {
    {"filesystem", make_filesystem},
    {"kafka", make_kafka},
    {"upsert-kafka", make_upsert_kafka},
    {"datagen", make_datagen},
    {"trades", make_trades},
    {"nexmark", make_nexmark},
    {"print", make_print},
    {"blackhole", make_blackhole},
    {"jdbc", make_jdbc},
    {"stream", make_stream},
};

const Entry& find_connector(OptionReader& options) {
  const std::string name = options.required_text("connector", "filesystem");
  std::vector<std::string> names;
  for (const Entry& entry : kConnectors) {
    if (equals_ignoring_case(entry.name, name)) return entry;
    names.emplace_back(entry.name);
  }
  const Option& option = *options.find("connector");
  const std::string near = did_you_mean(name, names);
  throw SqlError(option.value_span, fmt::format("there is no connector {}", quote(option.value)),
                 near.empty() ? "the connectors are " + list_of(names, "and") : near);
}

void read_common_options(OptionReader& options, ReadPolicy& policy) {
  policy.rows_per_second = options.number("source.rows-per-second");
  if (policy.rows_per_second && *policy.rows_per_second < 0.001) {
    options.reject("source.rows-per-second", "give a rate of at least 0.001");
  }
  policy.idle_timeout_ms = options.duration_ms("scan.watermark.idle-timeout");
  policy.max_ahead_ms = options.duration_ms("scan.watermark.max-ahead");
  // Either strategy gets the finer one: the watermark moves after every row.
  options.choice("scan.watermark.emit.strategy", {"on-event", "on-periodic"});
  // Inputs are always aligned: the one that is furthest behind is read first.
  options.text("scan.watermark.alignment.group");
  options.duration_ms("scan.watermark.alignment.max-drift");
  options.duration_ms("scan.watermark.alignment.update-interval");
}

class BuiltinConnectors final : public ConnectorCatalog {
 public:
  std::shared_ptr<const TableProvider> provide(const TableDefinition& table) const override {
    OptionReader options(table.options, table.span);
    std::unique_ptr<Connector> connector = find_connector(options).make(table, options);
    if (connector->is_readable()) read_common_options(options, connector->read_policy);
    // Parallelism is the engine's to choose, and no result depends on it.
    if (connector->is_readable()) options.integer("scan.parallelism", 1, INT32_MAX);
    if (connector->is_writable()) options.integer("sink.parallelism", 1, INT32_MAX);
    options.reject_unknown();
    return connector;
  }
};

}  // namespace

const ConnectorCatalog& builtin_connectors() {
  static const BuiltinConnectors catalog;
  return catalog;
}

}  // namespace weir
