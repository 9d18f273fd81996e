// The trade monitor's load: stock trades at a fixed rate of event time.
#include <charconv>
#include <cmath>

#include "base/divisor.h"
#include "connectors/catalog.h"
#include "connectors/generator/draws.h"
#include "connectors/generator/fixed_fields.h"
#include "connectors/generator/generated_source.h"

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

// Makes the columns of trade_fields(), each by itself. A varied trade's draws are for its ticker,
// price and quantity, and any trade's next one is for its disorder.
class TradeMaker {
 public:
  explicit TradeMaker(const TradeSettings& settings) : settings_(settings) {
    constexpr uint64_t kMostNamesKept = 100'000;
    if (settings.varied) popularity_.emplace(settings.tickers, 1.0);
    for (uint64_t i = 0; i < settings.tickers && settings.tickers <= kMostNamesKept; ++i)
      names_.push_back(ticker_name(i));
  }

  ColumnPtr column(size_t field, const Type& type, Timestamp start, uint64_t first,
                   size_t count) const {
    const auto column = Column::make(type, count);
    if (field == 0) fill_times(column->mutable_values<int64_t>(), start, first);
    if (field == 1) fill_tickers(column->mutable_values<StringView>(), first);
    if (field == 2) fill_numbers(column->mutable_values<int64_t>(), first, 1, 10'000, 100, 100'000);
    if (field == 3) fill_numbers(column->mutable_values<int64_t>(), first, 2, 100, 1, 1'000);
    return column;
  }

 private:
  Random draws_from(int draw, uint64_t trade) const {
    Random draws = draws_for_row(settings_.seed, trade);
    while (draw-- > 0) draws.next();
    return draws;
  }

  void fill_times(std::span<int64_t> times, Timestamp start, uint64_t first) const {
    const Divisor rate(settings_.rate);
    for (size_t row = 0; row < times.size();) {
      const uint64_t millis = (first + row) * kMillisPerSecond / rate;
      const uint64_t next_first =
          ((millis + 1) * settings_.rate + kMillisPerSecond - 1) / kMillisPerSecond;
      const size_t count = std::clamp<uint64_t>(next_first - first - row, 1, times.size() - row);
      std::ranges::fill(times.subspan(std::exchange(row, row + count), count), start + millis);
    }
    for (size_t row = 0; settings_.disorder_ms > 0 && row < times.size(); ++row)
      times[row] -= static_cast<int64_t>(
          draws_from(settings_.varied ? 3 : 0, first + row).below(settings_.disorder_ms));
  }

  void fill_tickers(std::span<StringView> tickers, uint64_t first) const {
    const auto name_of = [&](uint64_t number) {
      return names_.empty() ? ticker_name(number) : names_[number];
    };
    if (popularity_) {
      for (StringView& ticker : tickers) {
        Random draws = draws_from(0, first++);
        ticker = name_of(popularity_->pick(draws) - 1);
      }
      return;
    }
    for (uint64_t number = first % settings_.tickers; StringView & ticker : tickers) {
      ticker = name_of(number);
      if (++number == settings_.tickers) number = 0;
    }
  }

  void fill_numbers(std::span<int64_t> numbers, uint64_t first, int draw, int64_t fixed,
                    int64_t least, int64_t most) const {
    if (!settings_.varied) return void(std::ranges::fill(numbers, fixed));
    for (int64_t& number : numbers) number = draws_from(draw, first++).between(least, most);
  }

  TradeSettings settings_;
  std::optional<Zipf> popularity_;
  std::vector<StringView> names_;  // Unless there are very many.
};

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
    generator.make_rows = [maker = std::make_shared<const TradeMaker>(settings),
                           start = settings.start,
                           wanted](const GeneratorOrigin& origin, uint64_t first, size_t count) {
      Batch batch{.rows = count};
      for (const auto& [field, type] : wanted)
        batch.columns.push_back(
            maker->column(field, type, start.value_or(origin.time), first, count));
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
