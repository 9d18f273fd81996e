// The trade monitor's load: stock trades at a fixed rate of event time.
#include <charconv>
#include <cmath>

#include "connectors/catalog.h"
#include "connectors/generator/draws.h"
#include "connectors/generator/fixed_fields.h"
#include "connectors/generator/generated_source.h"
#include "data/column_ops.h"

namespace weir {
namespace {

struct TradeSettings {
  int64_t rate = 0;
  uint64_t rows = 0;
  uint64_t tickers = 0;
  bool varied = false;
  uint64_t disorder_ms = 0;
  uint64_t seed = 0;
  std::optional<Timestamp> start;
  bool paced = false;
  bool skips_to_now = false;
};

StringView ticker_name(uint64_t number) {
  char text[StringView::kInlineBytes] = "T-";
  return StringView::from_padded(text, std::to_chars(text + 2, std::end(text), number).ptr - text);
}

std::vector<FixedField> trade_fields() {
  const std::vector<Type> integers = {Type::integer(), Type::bigint()};
  return {{"time", time_types()},
          {"ticker", {Type::string()}},
          {"price", integers},
          {"quantity", integers}};
}

// A column for each of trade_fields().
std::vector<ColumnPtr> trade_columns(const TradeSettings& settings, Timestamp start,
                                     const Zipf* popularity, uint64_t first, size_t count) {
  const auto times = Column::make(Type::bigint(), count);
  const auto tickers = Column::make(Type::string(), count);
  const auto prices = Column::make(Type::bigint(), count);
  const auto quantities = Column::make(Type::bigint(), count);
  for (size_t row = 0; row < count; ++row) {
    const uint64_t i = first + row;
    Random draws = draws_for_row(settings.seed, i);
    const bool varied = settings.varied;
    tickers->mutable_values<StringView>()[row] =
        ticker_name(varied ? popularity->pick(draws) - 1 : i % settings.tickers);
    prices->mutable_values<int64_t>()[row] = varied ? 100 + draws.below(99'901) : 10'000;
    quantities->mutable_values<int64_t>()[row] = varied ? 1 + draws.below(1'000) : 100;
    const uint64_t early_ms = settings.disorder_ms > 0 ? draws.below(settings.disorder_ms) : 0;
    times->mutable_values<int64_t>()[row] = start + i * kMillisPerSecond / settings.rate - early_ms;
  }
  return {times, tickers, prices, quantities};
}

class Trades final : public Connector {
 public:
  Trades(TradeSettings settings, std::vector<size_t> parts)
      : settings_(settings), parts_(std::move(parts)) {}

  std::string_view kind() const override { return "trades"; }
  bool is_readable() const override { return true; }
  bool is_writable() const override { return false; }
  bool is_endless() const override { return settings_.rows == UINT64_MAX; }
  bool is_live() const override {
    return is_endless() && settings_.paced && (!settings_.start || settings_.skips_to_now);
  }
  std::optional<double> own_pace() const override {
    return settings_.paced ? std::optional<double>(settings_.rate) : std::nullopt;
  }
  bool is_one_sequence() const override { return true; }
  std::optional<std::vector<std::string>> splits_to_share(const RunEnvironment&) const override {
    if (is_endless() || settings_.paced || !settings_.start) return std::nullopt;
    return std::vector<std::string>();
  }

  std::unique_ptr<Source> open_source(const ReadRequest& request) const override {
    const Timestamp now = request.context.task.scheduler().clock().now();
    const Timestamp this_second = now - floor_mod(now, kMillisPerSecond);
    TradeSettings settings = settings_;
    if (const auto& sample = request.context.sample; sample && settings.paced)
      settings.rate = std::max<int64_t>(std::llround(sample->rows_per_second), 1);
    std::shared_ptr<const Zipf> popularity;
    if (settings.varied) popularity = std::make_shared<const Zipf>(settings.tickers, 1.0);
    std::vector<std::pair<size_t, Type>> wanted;
    for (const size_t column : request.columns) {
      wanted.emplace_back(parts_[column], request.table.columns[column].type);
    }

    Generator generator{.name = "the trade generator",
                        .rows = settings.rows,
                        .origin = {.time = this_second},
                        .catches_up = !settings.start || settings.skips_to_now};
    if (settings.skips_to_now) {
      generator.origin.time = *settings.start;
      generator.first_row = static_cast<uint64_t>(
          std::max<Timestamp>(this_second - *settings.start, 0) / kMillisPerSecond * settings.rate);
    }
    if (settings.paced) generator.rows_per_second = static_cast<double>(settings.rate);
    generator.make_rows = [settings, popularity, wanted](const GeneratorOrigin& origin,
                                                         uint64_t first, size_t count) {
      const std::vector<ColumnPtr> all = trade_columns(
          settings, settings.start.value_or(origin.time), popularity.get(), first, count);
      Batch batch{.rows = count};
      for (const auto& [part, type] : wanted) batch.columns.push_back(retype(all[part], type));
      return batch;
    };
    return make_generated_source(std::move(generator), request.context);
  }

 private:
  TradeSettings settings_;
  std::vector<size_t> parts_;  // By column.
};

}  // namespace

std::unique_ptr<Connector> make_trades(const TableDefinition& table, OptionReader& options) {
  std::vector<size_t> parts = match_fields(table, trade_fields(), "a trade");
  TradeSettings settings;
  settings.rate = options.integer("rows-per-second", 1, 1'000'000'000).value_or(2'000'000);
  settings.rows = options.integer("number-of-rows", 0, INT64_MAX).value_or(UINT64_MAX);
  settings.tickers = options.integer("tickers", 1, 100'000'000).value_or(10'000);
  settings.varied = options.choice("values", {"fixed", "varied"}).value_or(0) == 1;
  settings.disorder_ms = options.duration_ms("disorder").value_or(0);
  settings.seed = options.integer("seed", 0, INT64_MAX).value_or(1);
  settings.start = options.integer("start-time", kEarliestTimestamp, kLatestTimestamp);
  const bool is_latest =
      options.choice("scan.startup.mode", {"earliest-offset", "latest-offset"}) == 1;
  settings.skips_to_now = is_latest && settings.start;
  settings.paced = options.boolean("paced").value_or(is_latest || !settings.start);
  if (is_latest && !settings.paced)
    options.reject("paced", "only a paced stream has a latest offset");
  return std::make_unique<Trades>(settings, std::move(parts));
}

}  // namespace weir
