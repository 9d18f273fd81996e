// Nexmark's auction site: the persons, auctions or bids among one numbered run of events.
#include "connectors/catalog.h"
#include "connectors/generator/generated_source.h"
#include "connectors/generator/nexmark_events.h"

namespace weir {
namespace {

// A fixed start, so that tables which are opened at different moments tell of the same events.
constexpr Timestamp kStartOf2024 = 1'704'067'200'000;
constexpr int64_t kMostEvents = 1'000'000'000'000'000;

const NexmarkKind& read_kind(OptionReader& options) {
  std::vector<std::string> names;
  for (const NexmarkKind& kind : nexmark_kinds()) names.push_back(kind.name);
  options.required_text("kind", "bid");
  return nexmark_kinds()[*options.choice("kind", names)];
}

class Nexmark final : public Connector {
 public:
  Nexmark(const TableDefinition& table, OptionReader& options)
      : kind_(read_kind(options)),
        events_(options.integer("number-of-events", 0, kMostEvents)),
        paced_(options.boolean("paced").value_or(!events_)) {
    std::vector<FixedField> offered;
    offered.reserve(kind_.fields.size());
    for (const NexmarkField& field : kind_.fields) offered.push_back(field.declared);
    fields_ = match_fields(table, offered, kind_.one_of_them);
    settings_.seed = options.integer("seed", 0, INT64_MAX).value_or(1);
    settings_.events_per_second =
        options.integer("events-per-second", 1, 1'000'000'000).value_or(10'000);
    settings_.start =
        options.integer("start-time", kEarliestTimestamp, kLatestTimestamp).value_or(kStartOf2024);
  }

  std::string_view kind() const override { return "nexmark"; }
  bool is_readable() const override { return true; }
  bool is_writable() const override { return false; }
  bool is_endless() const override { return !events_; }
  std::optional<double> own_pace() const override {
    if (!paced_) return std::nullopt;
    return static_cast<double>(settings_.events_per_second * kind_.per_round) / kNexmarkRound;
  }
  bool is_one_sequence() const override { return true; }
  std::optional<std::vector<std::string>> splits_to_share(const RunEnvironment&) const override {
    if (is_endless() || paced_) return std::nullopt;
    return std::vector<std::string>();
  }

  std::unique_ptr<Source> open_source(const ReadRequest& request) const override {
    std::vector<std::pair<const NexmarkField*, Type>> wanted;
    for (const size_t column : request.columns) {
      wanted.emplace_back(&kind_.fields[fields_[column]], request.table.columns[column].type);
    }
    Generator generator{.name = "the " + kind_.name + " generator",
                        .origin = {.time = request.context.task.scheduler().clock().now()}};
    if (events_) generator.rows = kind_.rows_among(*events_);
    generator.rows_per_second = own_pace();
    NexmarkSettings settings = settings_;
    if (const auto& sample = request.context.sample; sample && paced_) {
      settings.events_per_second =
          1 + static_cast<uint64_t>(sample->rows_per_second * kNexmarkRound) / kind_.per_round;
    }
    generator.make_rows = [this, wanted, settings](const GeneratorOrigin&, uint64_t first,
                                                   size_t count) {
      const std::vector<NexmarkEvent> events = kind_.events(settings.seed, first, count);
      Batch batch{.rows = count};
      for (const auto& [field, type] : wanted) {
        batch.columns.push_back(field->make(type, events, settings));
      }
      return batch;
    };
    return make_generated_source(std::move(generator), request.context);
  }

 private:
  const NexmarkKind& kind_;
  std::optional<int64_t> events_;
  bool paced_;
  std::vector<size_t> fields_;  // By column.
  NexmarkSettings settings_;
};

}  // namespace

std::unique_ptr<Connector> make_nexmark(const TableDefinition& table, OptionReader& options) {
  return std::make_unique<Nexmark>(table, options);
}

}  // namespace weir
