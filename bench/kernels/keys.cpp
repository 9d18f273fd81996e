#include <fmt/core.h>

#include "data/column_builder.h"
#include "data/key.h"
#include "per_row.h"
#include "state/key_table.h"

namespace weir {
namespace {

constexpr size_t kRows = 4'096;

// That many keys, in a scattered order.
ColumnPtr tickers(size_t count) {
  ColumnBuilder column(Type::bytes(), count);
  for (size_t i = 0; i < count; ++i) column.append_string(fmt::format("T-{}", i * 7'919 % count));
  return column.finish();
}

void look_up_keys(benchmark::State& state) {
  const auto count = static_cast<size_t>(state.range(0));
  const ColumnPtr column = tickers(count);
  std::vector<StringView> keys(column->values<StringView>().begin(),
                               column->values<StringView>().end());
  KeyTable table;
  std::vector<uint32_t> slots;
  table.find_or_add(keys, slots);
  Random random(1);
  for (size_t i = count; i > 1; --i) std::swap(keys[i - 1], keys[random.below(i)]);
  for (size_t first = 0; state.KeepRunning(); first = (first + kRows) % (count - kRows))
    table.find_or_add(std::span(keys).subspan(first, kRows), slots);
  WEIR_ASSERT(table.size() == count);
  report_per_row(state, kRows);
}
BENCHMARK(look_up_keys)->Arg(10'000)->Arg(4'000'000);

void add_and_erase_keys(benchmark::State& state) {
  const auto count = static_cast<size_t>(state.range(0));
  const ColumnPtr keys = tickers(count);
  KeyTable table;
  std::vector<uint32_t> slots;
  while (state.KeepRunning()) {
    table.find_or_add(keys->values<StringView>(), slots);
    table.erase(slots);
  }
  WEIR_ASSERT(table.size() == 0);
  report_per_row(state, count);
}
BENCHMARK(add_and_erase_keys)->Arg(10'000)->Arg(4'000'000);

void encode_a_key_of_two_columns(benchmark::State& state) {
  ColumnBuilder numbers(Type::bigint(), kRows);
  for (size_t row = 0; row < kRows; ++row) numbers.append(static_cast<int64_t>(row * row));
  const ColumnPtr columns[] = {numbers.finish(), tickers(kRows)};
  while (state.KeepRunning()) benchmark::DoNotOptimize(encode_keys(columns, kRows));
  report_per_row(state, kRows);
}
BENCHMARK(encode_a_key_of_two_columns);

}  // namespace
}  // namespace weir
